package model

import (
	"slices"

	"github.com/hmmd/hmmd/internal/covariate"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/simplex"
	"github.com/hmmd/hmmd/internal/transition"
)

// LogitParams is the covariates of the transitions as plain data.
type LogitParams struct {
	Formula *covariate.Formula `cbor:"Formula"` // initial parameters may leave out either part
	Slopes  [][][]float64      `cbor:"Slopes"`  // from, to, feature
}

// logitDesign validates the formula of the transitions for some number of states. It returns nil if there is none.
func (p *Params) logitDesign(states int) (*covariate.Design, error) {
	if p.Logit == nil {
		return nil, nil
	}
	if p.Dwell != nil {
		return nil, fault.Errorf(fault.InvalidModel, "dwell cannot go with %s", covariate.OfTransitions)
	}
	design, err := covariate.NewDesign(covariate.OfTransitions, p.Logit.Formula)
	if err != nil {
		return nil, err
	}
	return design, transition.CheckLogitSize(states, design.Len())
}

// logitFormula is nil if the transitions have no covariates.
func (m *Model) logitFormula() *covariate.Formula {
	if m.Logit.Design == nil {
		return nil
	}
	return m.Logit.Design.Formula
}

// cutSlopes divides what is laid out like a model's values into the slopes of its transitions, which come last, and all the rest.
func cutSlopes[T any](m *Model, values []T) (rest, slopes []T) {
	at := len(values) - len(m.Logit.Slopes)
	return values[:at], values[at:]
}

// ExpandOver is Expand for data with some features of the transitions, which a model without such covariates ignores.
func (m *Model) ExpandOver(x *Markov, features transition.Features) *Markov {
	if m.Logit.Design == nil {
		return m.Expand(x)
	}
	x.Chain, x.Owners, x.Start = m.Logit.Chain(m.Transition, features, x.Chain), nil, m.Start
	return x
}

// OverFeatures gives the first-order form of a finished model over rows with some features of the transitions, as Design.Features gives them.
func (m *Model) OverFeatures(features [][]float64) *Markov {
	if m.Logit.Design == nil {
		return m.markov
	}
	x := *m.markov
	x.Chain = m.Logit.Chain(m.Transition, transition.Features{Rows: features}, nil)
	return &x
}

func (s *Space) fixedLogit() transition.Fixed {
	rest, slopes := cutSlopes(s.initial, s.fixed)
	_, moves, _ := Split(rest, s.States())
	return transition.Fixed{Moves: moves, Slopes: slopes}
}

// checkFixedLogit refuses a row of the transitions that is held in part, which is no linear constraint on a logit.
func (s *Space) checkFixedLogit() error {
	for k := 0; s.initial.Logit.Design != nil && k < s.States(); k++ {
		fixed := s.fixedLogit().Moves[k*s.States():][:s.States()]
		for to, probability := range s.initial.Transition.Row(k) {
			if fixed[to] && probability > 0 && simplex.Free(fixed) > 0 {
				return fault.Errorf(fault.InvalidField, "fixed: transition[%d][%d] cannot be held alone with %s; hold all of transition[%[1]d], or give it a zero",
					k, to, covariate.OfTransitions)
			}
		}
	}
	return nil
}

// improveLogit is the M-step of transitions that have covariates. The priors count as moves at the typical ones.
func (s *Space) improveLogit(w *pool.Worker, next *Model, e Expectation) {
	fixed, statistics := s.fixedLogit(), e.Logit
	if s.Prior.Transition+s.Prior.Stickiness > 0 {
		counts := slices.Repeat([]float64{s.Prior.Transition}, len(fixed.Moves))
		for k := range s.States() {
			counts[k*s.States()+k] += s.Prior.Stickiness
		}
		statistics.AddMoves(counts, next.Transition, nil, 0)
	}
	if next.StationaryStart {
		e.Starts.AddGradient(w, statistics)
		e.Starts.Anticipate(w, statistics, fixed)
	}
	next.Logit.Improve(w, next.Transition, statistics, fixed)
}

// Separations lists the moves that a covariate decides, from the expectation under a fitted model.
func (s *Space) Separations(w *pool.Worker, e Expectation) []transition.Separation {
	return e.Model.Logit.Separations(w, e.Model.Transition, e.Logit, s.fixedLogit())
}
