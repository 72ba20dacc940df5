package hmm

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/pool"
)

// Forecast is the distribution of one row ahead.
type Forecast struct {
	StateProbabilities []float64
	Means, Variances   []float64   // for each column
	Quantiles          [][]float64 // column × level
	// SymbolProbabilities takes the place of the three above in a discrete or multinomial model.
	SymbolProbabilities []float64
}

// Forecast looks 1 to horizon rows past a row at which the states' shares have some logs.
func (m *Model) Forecast(w *pool.Worker, logShares []float64, horizon int, levels []float64) ([]Forecast, error) {
	if err := m.checkLogShares(logShares); err != nil {
		return nil, err
	}
	if horizon < 1 {
		return nil, fault.Errorf(fault.InvalidField, "horizon must be at least 1, not %d", horizon)
	}
	for i, level := range levels {
		if !(level > 0 && level < 1) {
			return nil, fault.Errorf(fault.InvalidField, "quantiles[%d] is %v, which is not strictly between 0 and 1", i, level)
		}
	}
	shares, steps := make([]float64, m.States()), make([]Forecast, horizon)
	for k, log := range logShares {
		shares[k] = math.Exp(log)
	}
	symbols, mixtures := m.Emission.Field("probabilities"), m.Emission.Mixtures()
	for i := range steps {
		if err := w.Yield(); err != nil {
			return nil, err
		}
		step := &steps[i]
		step.StateProbabilities = make([]float64, m.States())
		m.advance(step.StateProbabilities, shares)
		shares = step.StateProbabilities
		normalise(shares, 0)
		if symbols != nil {
			step.mixSymbols(&m.Emission, symbols)
		} else if err := step.mixNumbers(w, mixtures, levels); err != nil {
			return nil, err
		}
	}
	return steps, nil
}

// advance sets next to the distribution of the state one row after it was shares.
func (m *Model) advance(next, shares []float64) {
	clear(next)
	for from, share := range shares {
		floats.AddScaled(next, share, m.Row(from))
	}
}

func (f *Forecast) mixSymbols(e *emission.Emission, symbols *emission.Field) {
	f.SymbolProbabilities = make([]float64, len(symbols.Positions))
	for k, share := range f.StateProbabilities {
		floats.AddScaled(f.SymbolProbabilities, share, e.Block(k)[symbols.Positions[0]:][:len(symbols.Positions)])
	}
}

func (f *Forecast) mixNumbers(w *pool.Worker, mixtures []emission.Mixture, levels []float64) error {
	for _, mixture := range mixtures {
		mean, variance := mixture.Moments(f.StateProbabilities)
		quantiles := make([]float64, len(levels))
		for i, level := range levels {
			if err := w.Yield(); err != nil {
				return err
			}
			quantiles[i] = mixture.Quantile(f.StateProbabilities, level)
		}
		f.Means, f.Variances, f.Quantiles = append(f.Means, mean), append(f.Variances, variance), append(f.Quantiles, quantiles)
	}
	return nil
}
