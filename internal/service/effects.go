package service

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/covariate"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
	"github.com/hmmd/hmmd/internal/uncertainty"
)

const defaultGridPoints, maxGridPoints = 50, 10_000

// Effects shows a model along a grid of one covariate, with the others held.
func (c *Call) Effects(stored job.Model, request *api.EffectsRequest) (*api.Effects, error) {
	m := stored.HMM
	grid, reply, err := effectsGrid(m, request)
	if err != nil {
		return nil, err
	}
	report, confidence, err := effectsUncertainty(stored, request)
	if err != nil {
		return nil, err
	}
	width := m.States() * (m.States() + 1 + m.Emission.Columns)
	if report != nil {
		width *= 4 // each number has a standard error and two ends
	}
	if err := c.Limits.checkReplySize("the grid", grid.Len(), width); err != nil {
		return nil, err
	}
	if err := c.memory.Grow(inference.EffectsBytes(m, grid.Len(), width) + report.Bytes()); err != nil {
		return nil, err
	}
	return reply, c.Compute(func(w *pool.Worker) error {
		effects, err := inference.Effects(w, m, grid)
		for _, effect := range effects {
			reply.Transition, reply.LongRun = append(reply.Transition, effect.Transition), append(reply.LongRun, effect.LongRun)
			reply.Means = append(reply.Means, convertAll(effect.Means, func(means []float64) []*float64 { return convertAll(means, finite) }))
		}
		if err != nil || report == nil {
			return err
		}
		intervals, err := report.Effects(w, m, grid, confidence)
		if err == nil {
			reply.Uncertainty = wireIntervals(intervals)
		}
		return err
	})
}

// effectsUncertainty gives the fit's report and the level of the intervals, or nil if none were asked for.
func effectsUncertainty(stored job.Model, request *api.EffectsRequest) (*uncertainty.Report, float64, error) {
	asked, err := includesUncertainty(request.Include)
	confidence, confidenceErr := parseConfidenceIf(asked, request.Confidence)
	if err := cmp.Or(err, confidenceErr); err != nil || !asked {
		return nil, 0, err
	}
	if storedUncertainty(stored) == nil {
		return nil, 0, errNoCovariance
	}
	return storedUncertainty(stored), confidence, nil
}

// effectsGrid gives a row of covariates for each point, and the part of the reply that describes them.
func effectsGrid(m *model.Model, request *api.EffectsRequest) (*series.Data, *api.Effects, error) {
	variables := m.Variables()
	names := convertAll(variables, func(v covariate.Variable) string { return v.Name })
	reply := &api.Effects{Covariate: valueOf(request.Covariate), Held: map[string]any{}}
	if len(names) == 1 {
		reply.Covariate = cmp.Or(reply.Covariate, names[0])
	}
	varied := slices.Index(names, reply.Covariate)
	switch {
	case names == nil:
		return nil, nil, fault.Errorf(fault.InvalidField, "the model has no covariates; fit one with transition_covariates or emission_covariates")
	case reply.Covariate == "":
		return nil, nil, fault.Errorf(fault.InvalidField, "covariate is needed, and must be one of the model's: %s", fault.Names(names))
	case varied < 0:
		return nil, nil, fault.Errorf(fault.InvalidField, "covariate is %.40q, and must be one of the model's: %s", reply.Covariate, fault.Names(names))
	}
	for _, name := range slices.Sorted(maps.Keys(request.Held)) {
		if name == reply.Covariate || !slices.Contains(names, name) {
			return nil, nil, fault.Errorf(fault.InvalidField, "held has %.40q, which is not one of the model's other covariates", name)
		}
	}
	points, err := gridPoints(variables[varied], max(m.Logit.Design.Period(reply.Covariate), m.Emission.Design.Period(reply.Covariate)), request)
	if err != nil {
		return nil, nil, err
	}
	for i := range variables {
		v := &variables[i]
		if given, ok := request.Held[v.Name]; ok {
			v.Typical, err = parseValue("held", *v, given)
		}
		if err != nil {
			return nil, nil, err
		}
		if i != varied {
			reply.Held[v.Name] = wireValue(*v, v.Typical)
		}
	}
	grid := &series.Data{Ends: []int{len(points)}, Covariates: covariate.AtTypical(variables, len(points))}
	grid.Covariates[varied].Values = points
	reply.Values = convertAll(points, func(x float64) any { return wireValue(variables[varied], x) })
	return grid, reply, nil
}

// gridPoints gives the values that were asked for, or else all those of text, or evenly spaced numbers.
// By default those span no more than one period, since a grid over many would miss the cycle.
func gridPoints(v covariate.Variable, period float64, request *api.EffectsRequest) (points []float64, err error) {
	spaced := request.From != nil || request.To != nil || request.NPoints != nil
	switch {
	case spaced && (request.Values != nil || v.Values != nil):
		return nil, fault.Errorf(fault.InvalidField, "from, to and n_points cannot go with values, or with a covariate of text")
	case request.Values != nil:
		err = checkCount("the length of values", len(request.Values), maxGridPoints)
		for i := 0; i < len(request.Values) && err == nil; i++ {
			points = append(points, 0)
			points[i], err = parseValue("values", v, request.Values[i])
		}
		return points, err
	case v.Values != nil:
		return floats.Span(make([]float64, len(v.Values)), 0, float64(len(v.Values)-1)), nil
	}
	from, to, count := v.Min, v.Max, defaultGridPoints
	override(&from, request.From)
	if v.Max-v.Min > period {
		to = from + period
	}
	override(&to, request.To)
	override(&count, request.NPoints)
	if count < 2 {
		return nil, fault.Errorf(fault.InvalidField, "n_points is %d, and must be at least 2; for one point, send values", count)
	}
	if err := checkLimit("n_points", count, maxGridPoints); err != nil {
		return nil, err
	}
	points = floats.Span(make([]float64, count), from, to)
	points[count-1] = to // exactly
	return points, nil
}

// parseValue reads one value of a variable, with text as its place among the variable's values.
func parseValue(field string, v covariate.Variable, given any) (float64, error) {
	if truth, ok := given.(bool); ok {
		given = map[bool]float64{true: 1}[truth]
	}
	number, isNumber := given.(float64)
	if v.Values == nil && isNumber {
		return number, nil
	}
	if v.Values == nil {
		return 0, fault.Errorf(fault.InvalidField, "%s: the covariate %.40q takes numbers", field, v.Name)
	}
	text, _ := given.(string)
	if isNumber {
		text = strconv.FormatFloat(number, 'f', -1, 64)
	}
	if place := slices.Index(v.Values, text); place >= 0 {
		return float64(place), nil
	}
	return 0, fault.Errorf(fault.InvalidField, "%s: %.40q is not a value of %.40q that the model has seen; it knows %.40q", field, text, v.Name, v.Values)
}

func wireValue(v covariate.Variable, x float64) any {
	if v.Values != nil {
		return v.Values[int(x)]
	}
	return x
}
