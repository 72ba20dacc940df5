package inference

import (
	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/pool"
)

// forecastSymbolChain fills in the symbols' probabilities. They are exact, since a state and a context together are a Markov chain.
func forecastSymbolChain(w *pool.Worker, m *model.Markov, steps []Prediction, probabilities, past []float64) error {
	arriving := m.Emission.Contexts(past)
	if arriving == nil {
		return fault.Errorf(fault.InvalidData, "observations: a forecast needs the last %s to be observed, for ar_order", fault.Count(m.Emission.Order, "symbol"))
	}
	joint, next := make([][]float64, m.States()), make([][]float64, m.States()) // by state and context
	for k, probability := range probabilities {
		joint[k], next[k] = floats.ScaleTo(make([]float64, len(arriving)), probability, arriving), make([]float64, len(arriving))
	}
	for i := range steps {
		symbols := make([]float64, len(m.Emission.Symbols))
		for k, moves := range m.Chain.Into(i).Predecessors.Of {
			if err := w.Yield(); err != nil {
				return err
			}
			clear(arriving)
			for _, move := range moves {
				floats.AddScaled(arriving, move.Probability, joint[move.From])
			}
			m.Emission.AdvanceContexts(k, next[k], symbols, arriving)
		}
		numeric.Normalise(symbols, 0)
		steps[i].SymbolProbabilities = symbols
		joint, next = next, joint
	}
	return nil
}
