package hmmtest

import (
	"maps"
	"math"
	"slices"

	"github.com/hmmd/hmmd/internal/covariate"
	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/series"
)

// The references of regressions take each row as a plain emission of its own. Their terms are plain numeric variables.

// Regressions lists the variants that take covariates on the emissions.
func Regressions() []Family {
	return slices.DeleteFunc(Variants(), func(f Family) bool { return !f.Type.Family().TakesCovariates() || f.Components > 0 })
}

// location gives the field that covariates move, and how a shift of the linear predictor moves it.
func location(p emission.Params) (field string, move func(value, shift float64) float64) {
	add := func(value, shift float64) float64 { return value + shift }
	scale := func(value, shift float64) float64 { return value * math.Exp(shift) }
	scaleOdds := func(value, shift float64) float64 { return 1 / (1 + (1-value)/value*math.Exp(-shift)) }
	switch p.Type {
	case emission.Gaussian, emission.StudentT:
		if p.Order > 0 {
			return "intercepts", add
		}
		return "means", add
	case emission.LogNormal:
		return "log_means", add
	case emission.Poisson, emission.ZeroInflatedPoisson:
		return "rates", scale
	case emission.Weibull:
		return "scales", scale
	case emission.Beta:
		return "means", scaleOdds
	case emission.Bernoulli:
		return "probabilities", scaleOdds
	default:
		return "means", scale
	}
}

// AddSlopes regresses an emission that is not mixed on x, which lies from 8 to 12, and on the flag z.
func (s Source) AddSlopes(p *emission.Params) {
	p.Covariates = &covariate.Formula{Terms: []string{"x", "z"}, Variables: []covariate.Variable{
		{Name: "x", Typical: 10, Min: 8, Max: 12}, {Name: "z", Typical: 0.5, Max: 1},
	}}
	field, _ := location(*p)
	slopes := emission.Tensor{Shape: append(slices.Clone(p.Fields[field].Shape), 2)}
	for range 2 * len(p.Fields[field].Values) {
		slopes.Values = append(slopes.Values, math.Copysign(s.Between(0.3, 0.6), s.NormFloat64()))
	}
	p.Fields[emission.Slopes] = slopes
}

// AtRow is the plain emission that holds at the covariates of a row.
func AtRow(p emission.Params, data *series.Data, row int) emission.Params {
	field, move := location(p)
	variables, slopes, moved := p.Covariates.Variables, p.Fields[emission.Slopes].Values, slices.Clone(p.Fields[field].Values)
	for i := range moved {
		shift := 0.0
		for f, v := range variables {
			shift += slopes[i*len(variables)+f] * (data.Covariate(v.Name).Values[row] - v.Typical)
		}
		moved[i] = move(moved[i], shift)
	}
	p.Covariates, p.Fields = nil, maps.Clone(p.Fields)
	p.Fields[field] = emission.Tensor{Shape: p.Fields[field].Shape, Values: moved}
	delete(p.Fields, emission.Slopes)
	return p
}

func regressionLogDensities(p emission.Params, k int, data *series.Data) (logs []float64) {
	for _, span := range data.Spans() {
		for row := span.From; row < span.To; row++ {
			recent := data.Select([]series.Span{{From: max(span.From, row-p.Order), To: row + 1}})
			logs = append(logs, LogDensities(AtRow(p, data, row), k, recent)[recent.Len()-1])
		}
	}
	return logs
}

// Regression draws one sequence from a model with the covariates of AddSlopes.
func (s Source) Regression(p model.Params, rows int) *series.Data {
	data := &series.Data{Ends: []int{rows}, Covariates: []series.Covariate{{Name: "x"}, {Name: "z"}}}
	x, z, next := &data.Covariates[0], &data.Covariates[1], p.Start
	for row := range rows {
		k := s.pick(next)
		next = p.Transition[k]
		x.Values, z.Values = append(x.Values, s.Between(8, 12)), append(z.Values, float64(s.IntN(2)))
		for d, value := range s.emit(AtRow(p.Emission, data, row), k) {
			if row == 0 {
				data.Columns = append(data.Columns, series.Column{})
			} else if p.Emission.Order > 0 {
				value += autoregressiveMean(p.Emission, k, d, data, 0, row)
			}
			data.Columns[d].Values = append(data.Columns[d].Values, value)
		}
	}
	return data
}

// Puncture makes a fraction of the cells missing.
func (s Source) Puncture(data *series.Data, fraction float64) {
	for _, column := range data.Columns {
		for row := range column.Values {
			if s.Float64() < fraction {
				column.Values[row] = math.NaN()
			}
		}
	}
}
