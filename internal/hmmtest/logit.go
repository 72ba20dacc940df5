package hmmtest

import (
	"math"

	"github.com/hmmd/hmmd/internal/covariate"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/series"
	"github.com/hmmd/hmmd/internal/transition"
)

// WithLogit gives a model's transitions some numeric covariates, each a term of its own, with random slopes.
func (s Source) WithLogit(p model.Params, names ...string) model.Params {
	p.Logit = &model.LogitParams{Formula: &covariate.Formula{Terms: names}}
	for _, name := range names {
		typical := s.Between(-3, 3)
		p.Logit.Formula.Variables = append(p.Logit.Formula.Variables, covariate.Variable{Name: name, Typical: typical, Min: typical - 2, Max: typical + 2})
	}
	for from, row := range p.Transition {
		slopes := make([][]float64, len(row))
		for to, probability := range row {
			slopes[to] = make([]float64, len(names))
			for f := 0; to != from && probability > 0 && f < len(names); f++ {
				slopes[to][f] = s.Between(-1, 1)
			}
		}
		p.Logit.Slopes = append(p.Logit.Slopes, slopes)
	}
	return p
}

// drawTransitionCovariates gives data so many rows of those that a model's transitions need, evenly over their ranges.
func (s Source) drawTransitionCovariates(p model.Params, data *series.Data, rows int) {
	for i := 0; p.Logit != nil && i < len(p.Logit.Formula.Variables); i++ {
		v, values := p.Logit.Formula.Variables[i], make([]float64, rows)
		for row := range values {
			values[row] = s.Between(v.Min, v.Max)
		}
		data.Covariates = append(data.Covariates, series.Covariate{Name: v.Name, Column: series.Column{Values: values}})
	}
}

// MovesInto gives the probabilities of the moves from a state into a row. Each term of a logit must be a numeric variable.
func MovesInto(p model.Params, data *series.Data, from, row int) []float64 {
	if p.Logit == nil {
		return p.Transition[from]
	}
	var odds []float64
	for to, typical := range p.Transition[from] {
		predictor := 0.0
		for f, v := range p.Logit.Formula.Variables {
			predictor += p.Logit.Slopes[from][to][f] * (data.Covariate(v.Name).Values[row] - v.Typical)
		}
		odds = append(odds, math.Log(typical)+predictor)
	}
	total := logSum(odds)
	for to, log := range odds {
		odds[to] = 0
		if p.Transition[from][to] > 0 {
			odds[to] = max(math.Exp(log-total), transition.MinProbability)
		}
	}
	return odds
}
