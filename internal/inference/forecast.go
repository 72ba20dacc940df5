package inference

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

// Prediction is the distribution of one row ahead.
type Prediction struct {
	StateProbabilities []float64
	Means, Variances   []float64   // for each column
	Quantiles          [][]float64 // column × level
	// SymbolProbabilities takes the place of the three above where the support is Categorical.
	SymbolProbabilities []float64
	// ColumnProbabilities has those of each categorical one among mixed columns, whose numbers above are NaN, and nil for the others.
	ColumnProbabilities [][]float64

	simulated [][]float64 // each column's values in the futures of an autoregression, if they are kept
}

// Forecast looks 1 to horizon rows past the state in which a filter ended. The covariates are those of the rows ahead.
func Forecast(w *pool.Worker, m *model.Model, state []float64, horizon int, covariates []series.Covariate, levels []float64) ([]Prediction, error) {
	return forecast(w, m, state, horizon, covariates, levels, simulation{paths: simulatedPaths})
}

func checkLevels(levels []float64) error {
	for i, level := range levels {
		if !(level > 0 && level < 1) {
			return fault.Errorf(fault.InvalidField, "quantiles[%d] is %v, which is not strictly between 0 and 1", i, level)
		}
	}
	return nil
}

func forecast(w *pool.Worker, m *model.Model, state []float64, horizon int, covariates []series.Covariate, levels []float64, sim simulation) ([]Prediction, error) {
	if err := checkFilterState(m, state); err != nil {
		return nil, err
	}
	if horizon < 1 {
		return nil, fault.Errorf(fault.InvalidField, "horizon must be at least 1, not %d", horizon)
	}
	if err := checkLevels(levels); err != nil {
		return nil, err
	}
	chain, err := newCourse(w, m, &series.Data{Ends: []int{horizon}, Covariates: covariates})
	if err != nil {
		return nil, err
	}
	now, steps := make([]float64, chain.States()), make([]Prediction, horizon)
	for k := range now {
		now[k] = math.Exp(state[k])
	}
	for i, probabilities := 0, now; i < horizon; i++ {
		if err := w.Yield(); err != nil {
			return nil, err
		}
		steps[i].StateProbabilities = make([]float64, len(now))
		chain.Chain.Into(i).Advance(steps[i].StateProbabilities, probabilities)
		probabilities = steps[i].StateProbabilities
		numeric.Normalise(probabilities, 0)
	}
	switch past := state[len(now):]; {
	case m.Emission.IsSymbolChain():
		err = forecastSymbolChain(w, chain.Markov, steps, now, past)
	case m.Emission.Order > 0:
		err = forecastAutoregression(w, &chain, steps, now, past, levels, sim)
	}
	if err != nil {
		return nil, err
	}
	marginals := m.Emission.On(w).Marginals()
	err = w.Each(len(steps), func(w *pool.Worker, i int) error {
		step := &steps[i]
		step.StateProbabilities = chain.Owners.Fold(step.StateProbabilities, step.StateProbabilities)
		if m.Emission.IsSymbolChain() {
			return nil
		}
		if m.Emission.Type.Family().Support.Categorical {
			step.SymbolProbabilities = step.mixSymbols(&m.Emission, 0)
			return nil
		}
		if !chain.emissionsVary() {
			return step.mixNumbers(w, &m.Emission, marginals, levels)
		}
		e := chain.emissionAt(w, &m.Emission, new(emission.Emission), i)
		return step.mixNumbers(w, e, e.Marginals(), levels)
	})
	if err != nil {
		return nil, err
	}
	return steps, nil
}

func (f *Prediction) mixSymbols(e *emission.Emission, column int) []float64 {
	mixed := make([]float64, len(e.CategoryProbabilities(0, column)))
	for k, probability := range f.StateProbabilities {
		floats.AddScaled(mixed, probability, e.CategoryProbabilities(k, column))
	}
	return mixed
}

func (f *Prediction) mixNumbers(w *pool.Worker, e *emission.Emission, marginals []emission.Marginal, levels []float64) error {
	if e.Type == emission.Mixed {
		f.ColumnProbabilities = make([][]float64, e.Columns)
	}
	for d := len(f.Means); d < len(marginals); d++ { // an autoregression has its own already
		w.Poll()
		marginal, categorical := marginals[d], e.Family(d).Support.Categorical
		mean, variance := marginal.Moments(f.StateProbabilities)
		quantiles := make([]float64, len(levels))
		for i, level := range levels {
			if err := w.Yield(); err != nil {
				return err
			}
			quantiles[i] = math.NaN()
			if !categorical {
				quantiles[i] = marginal.Quantile(f.StateProbabilities, level)
			}
		}
		if categorical {
			f.ColumnProbabilities[d] = f.mixSymbols(e, d)
		}
		f.Means, f.Variances, f.Quantiles = append(f.Means, mean), append(f.Variances, variance), append(f.Quantiles, quantiles)
	}
	return nil
}
