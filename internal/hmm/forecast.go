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
	// ColumnProbabilities has those of each discrete one among mixed columns, whose numbers above are NaN, and nil for the others.
	ColumnProbabilities [][]float64
}

// Forecast looks 1 to horizon rows past a row at which a filter ended.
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
	chain := m.markov()
	now, steps := make([]float64, chain.States()), make([]Forecast, horizon)
	for k := range now {
		now[k] = math.Exp(logShares[k])
	}
	for i, shares := 0, now; i < horizon; i++ {
		if err := w.Yield(); err != nil {
			return nil, err
		}
		steps[i].StateProbabilities = make([]float64, len(now))
		chain.advance(steps[i].StateProbabilities, shares)
		shares = steps[i].StateProbabilities
		normalise(shares, 0)
	}
	if m.Emission.Order > 0 {
		if err := chain.forecastAutoregression(w, steps, now, logShares[len(now):], levels); err != nil {
			return nil, err
		}
	}
	symbols, mixtures := m.Emission.Field("probabilities"), m.Emission.Mixtures()
	for i := range steps {
		step := &steps[i]
		if step.StateProbabilities = chain.fold(step.StateProbabilities, step.StateProbabilities); symbols != nil {
			step.SymbolProbabilities = step.mixSymbols(&m.Emission, symbols)
		} else if err := step.mixNumbers(w, &m.Emission, mixtures, levels); err != nil {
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

func (f *Forecast) mixSymbols(e *emission.Emission, symbols *emission.Field) []float64 {
	mixed := make([]float64, len(symbols.Positions))
	for k, share := range f.StateProbabilities {
		floats.AddScaled(mixed, share, e.Block(k)[symbols.Positions[0]:][:len(symbols.Positions)])
	}
	return mixed
}

func (f *Forecast) mixNumbers(w *pool.Worker, e *emission.Emission, mixtures []emission.Mixture, levels []float64) error {
	if e.Type == emission.Mixed {
		f.ColumnProbabilities = make([][]float64, e.Columns)
	}
	for d := len(f.Means); d < len(mixtures); d++ { // an autoregression has its own already
		mixture := mixtures[d]
		mean, variance := mixture.Moments(f.StateProbabilities)
		quantiles := make([]float64, len(levels))
		for i, level := range levels {
			if err := w.Yield(); err != nil {
				return err
			}
			if quantiles[i] = math.NaN(); e.SymbolsOf(d) == nil {
				quantiles[i] = mixture.Quantile(f.StateProbabilities, level)
			}
		}
		if e.SymbolsOf(d) != nil {
			f.ColumnProbabilities[d] = f.mixSymbols(e, e.Field(emission.ColumnField(d, "probabilities")))
		}
		f.Means, f.Variances, f.Quantiles = append(f.Means, mean), append(f.Variances, variance), append(f.Quantiles, quantiles)
	}
	return nil
}
