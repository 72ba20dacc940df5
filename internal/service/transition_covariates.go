package service

import (
	"math"
	"slices"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/covariate"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/model"
)

// parseLogit returns nil for nil. Only initial parameters may do without a formula.
func parseLogit(asked *api.TransitionCovariates, initial bool) (_ *model.LogitParams, err error) {
	if asked == nil {
		return nil, nil
	}
	if err := require(covariate.OfTransitions+".slopes", asked.Slopes != nil); err != nil {
		return nil, err
	}
	p := &model.LogitParams{Slopes: asked.Slopes}
	if !initial || asked.Terms != nil || asked.Variables != nil {
		p.Formula, err = parseFormula(covariate.OfTransitions, asked.Terms, asked.Variables)
	}
	return p, err
}

func wireLogit(m *model.Model) *api.TransitionCovariates {
	design := m.Logit.Design
	if design == nil {
		return nil
	}
	wire := &api.TransitionCovariates{Terms: design.Terms, Variables: convertAll(design.Variables, wireVariable), Features: design.Names, Slopes: m.Logit.Export()}
	for from := range m.States() {
		row := make([]*float64, m.States())
		for to := range row {
			row[to] = finite(m.Logit.Intercept(m.Transition, from, to))
		}
		wire.Intercepts = append(wire.Intercepts, row)
	}
	return wire
}

// checkDerivedLogit refuses features and intercepts that disagree with the model that they came with.
func checkDerivedLogit(asked *api.TransitionCovariates, m *model.Model) error {
	const rounding = 0.01 // in log-odds, as much as a row of probabilities is allowed
	if asked == nil {
		return nil
	}
	if names := m.Logit.Design.Names; asked.Features != nil && !slices.Equal(asked.Features, names) {
		return fault.Errorf(fault.InvalidModel, "%s: features must be %.80q, as the terms imply, or be left out", covariate.OfTransitions, names)
	}
	if asked.Intercepts == nil {
		return nil
	}
	if len(asked.Intercepts) != m.States() || slices.ContainsFunc(asked.Intercepts, func(row []*float64) bool { return len(row) != m.States() }) {
		return fault.Errorf(fault.InvalidModel, "%s: intercepts must be %d×%[2]d, or be left out", covariate.OfTransitions, m.States())
	}
	for from, row := range asked.Intercepts {
		for to, given := range row {
			implied := valueOf(finite(m.Logit.Intercept(m.Transition, from, to)))
			if !(math.Abs(valueOf(given)-implied) <= rounding+1e-9*math.Abs(implied)) {
				return fault.Errorf(fault.InvalidModel, "%s: intercepts[%d][%d] disagrees with transition and slopes, which imply %.6g; "+
					"those two define the model, so change them and leave out intercepts", covariate.OfTransitions, from, to, implied)
			}
		}
	}
	return nil
}
