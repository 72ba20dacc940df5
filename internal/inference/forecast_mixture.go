package inference

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

// ForecastMixture is Forecast for an equal mixture of models of one shape, each with the state in which its own filter ended.
func ForecastMixture(w *pool.Worker, models []*model.Model, states [][]float64, horizon int, covariates []series.Covariate, levels []float64) ([]Prediction, error) {
	if err := checkLevels(levels); err != nil {
		return nil, err
	}
	members := make(ensemble, len(models))
	err := w.Each(len(models), func(w *pool.Worker, i int) (err error) {
		one := &members[i]
		one.model, one.past = models[i], states[i][models[i].Markov().States():]
		one.course, err = newCourse(w, one.model, &series.Data{Ends: []int{horizon}, Covariates: covariates})
		if err != nil {
			return err
		}
		share := simulation{paths: 1 + simulatedPaths/len(models), stream: uint64(i), keep: true}
		one.steps, err = forecast(w, one.model, states[i], horizon, covariates, nil, share)
		return err
	})
	if err != nil {
		return nil, err
	}
	steps := make([]Prediction, horizon)
	return steps, w.Each(horizon, func(w *pool.Worker, i int) error {
		steps[i] = members.mix(w, i, levels)
		return nil
	})
}

// ensemble is the members of a mixture, each with its own forecast.
type ensemble []struct {
	model  *model.Model
	course course
	past   []float64
	steps  []Prediction
}

// mix gives the distribution of one row ahead.
func (e ensemble) mix(w *pool.Worker, row int, levels []float64) (mixed Prediction) {
	layout := e[0].model.Emission.Layout
	mixed.StateProbabilities = e.average(row, func(p *Prediction) []float64 { return p.StateProbabilities })
	if e[0].steps[row].SymbolProbabilities != nil {
		mixed.SymbolProbabilities = e.average(row, func(p *Prediction) []float64 { return p.SymbolProbabilities })
		return mixed
	}
	for d := range e[0].steps[row].ColumnProbabilities {
		mixed.ColumnProbabilities = append(mixed.ColumnProbabilities, e.average(row, func(p *Prediction) []float64 { return p.ColumnProbabilities[d] }))
	}
	marginals, weights := e.marginals(w, row)
	for d, marginal := range marginals {
		mean, variance := marginal.Moments(weights)
		quantile := func(level float64) float64 { return marginal.Quantile(weights, level) }
		switch {
		case layout.Family(d).Support.Categorical:
			quantile = func(float64) float64 { return math.NaN() }
		case layout.Order > 0 && row > 0:
			sorted := e.simulated(row, d)
			quantile = func(level float64) float64 { return sorted[int(level*float64(len(sorted)))] }
		}
		if layout.Order > 0 { // whose marginals have the moments of the noise alone
			mean, variance = e.moments(row, d)
		}
		quantiles := make([]float64, len(levels))
		for i, level := range levels {
			w.Poll()
			quantiles[i] = quantile(level)
		}
		mixed.Means, mixed.Variances, mixed.Quantiles = append(mixed.Means, mean), append(mixed.Variances, variance), append(mixed.Quantiles, quantiles)
	}
	return mixed
}

// average returns nil if the members have no such numbers.
func (e ensemble) average(row int, numbers func(*Prediction) []float64) []float64 {
	mean := slices.Clone(numbers(&e[0].steps[row]))
	for _, one := range e[1:] {
		floats.Add(mean, numbers(&one.steps[row]))
	}
	floats.Scale(1/float64(len(e)), mean)
	return mean
}

// marginals gives each column in the states of all the members, and the probabilities of those states.
func (e ensemble) marginals(w *pool.Worker, row int) (marginals []emission.Marginal, weights []float64) {
	for _, one := range e {
		at := one.course.emissionAt(w, &one.model.Emission, new(emission.Emission), row)
		own := at.Marginals()
		if at.Order > 0 && row == 0 {
			at.Shift(own, one.past)
		}
		weights = append(weights, one.steps[row].StateProbabilities...)
		if marginals == nil {
			marginals = own
			continue
		}
		for d := range marginals {
			marginals[d].Append(own[d])
		}
	}
	floats.Scale(1/float64(len(e)), weights)
	return marginals, weights
}

// moments applies the law of total variance to one column.
func (e ensemble) moments(row, column int) (mean, variance float64) {
	means, within := make([]float64, len(e)), 0.0
	for i, one := range e {
		means[i] = one.steps[row].Means[column]
		within += one.steps[row].Variances[column] / float64(len(e))
	}
	mean, between := stat.PopMeanVariance(means, nil)
	return mean, within + between
}

// simulated sorts the values of one column in the futures of all the members.
func (e ensemble) simulated(row, column int) (values []float64) {
	for _, one := range e {
		values = append(values, one.steps[row].simulated[column]...)
	}
	slices.Sort(values)
	return values
}

// MixtureBytes estimates, from above, what ForecastMixture takes for so many steps of so many models, beside its result.
func MixtureBytes(m *model.Model, models, steps, width, workers int) int {
	marginals := 160 * m.States() * m.Emission.Columns * max(1, m.Emission.Components) // of one model, at the row that a worker mixes
	each := ForecastBytes(m, steps, width, 0) + courseBytes(m, steps) + workers*(marginals+32*len(m.Emission.Values))
	bytes := models*each + ForecastBytes(m, steps, width, workers)
	if m.Emission.Order > 0 {
		bytes += 8 * m.Emission.Columns * (simulatedPaths + 4*models) * (steps + 2*workers)
	}
	return bytes
}
