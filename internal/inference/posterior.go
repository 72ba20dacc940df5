package inference

import (
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/transition"
)

// Posterior is the result of decoding each row on its own.
type Posterior struct {
	Path
	LogLikelihoods []float64 // for each sequence
	Occupancy      []float64 // for each state, the expected number of rows
	Probabilities  []float64 // rows × states, if they were asked for
}

// Posterior gives the likeliest state of each row. The lowest state wins a tie.
func (in *Inference) Posterior(w *pool.Worker, keepProbabilities bool) (Posterior, error) {
	result, err := in.Marginals(w, keepProbabilities)
	if err == nil {
		result.LogProbabilities, err = in.pathLogProbabilities(w, result.States)
	}
	return result, err
}

// Marginals is Posterior without the log-probability of the path.
func (in *Inference) Marginals(w *pool.Worker, keepProbabilities bool) (Posterior, error) {
	states := in.Model.States()
	result := Posterior{Path: Path{States: make([]uint16, in.Data.Len())}, Occupancy: make([]float64, states)}
	wanted := outputs{path: result.States, occupancy: result.Occupancy}
	if keepProbabilities {
		result.Probabilities = in.perRow(states)
		wanted.posteriors = result.Probabilities
	}
	var err error
	result.LogLikelihoods, err = in.smooth(w, wanted)
	return result, err
}

// Probabilities is the part of Posterior that has that name, alone.
func (in *Inference) Probabilities(w *pool.Worker) ([]float64, error) {
	probabilities := in.perRow(in.Model.States())
	_, err := in.smooth(w, outputs{posteriors: probabilities})
	return probabilities, err
}

// smooth is a pass that refuses impossible data, which has no posterior.
func (in *Inference) smooth(w *pool.Worker, wanted outputs) (logLikelihoods []float64, err error) {
	scores, impossibleAt, err := in.pass(w, wanted)
	if err == nil && impossibleAt >= 0 {
		err = in.impossible(impossibleAt)
	}
	return scores, err
}

func (in *Inference) pathLogProbabilities(w *pool.Worker, path []uint16) ([]float64, error) {
	sums, m := make([]float64, len(in.Data.Ends)), in.Model
	densities, chain := in.newDensities(w, &m.Emission), in.markov().Chain.Private(nil)
	for sequence := range sums {
		from, to := in.Data.Bounds(sequence)
		sum := logPrior(m, chain, path, from, to, in.Start.logsOf(m.Markov(), sequence))
		for row := from; row < to; {
			block, err := densities.from(w, row, to)
			if err != nil {
				return nil, err
			}
			for t := range block.Len() {
				sum += block.Plane(int(path[row]))[t]
				row++
			}
		}
		sums[sequence] = sum
	}
	return sums, nil
}

// logPrior is the log-probability of the rows [from, to) of a path, which are a sequence, without their observations.
func logPrior(m *model.Model, chain transition.Chain, path []uint16, from, to int, logStart []float64) float64 {
	if m.Markov().Owners != nil {
		return semiMarkovLogPrior(m, path[from:to], logStart)
	}
	sum := logStart[path[from]]
	for row := from + 1; row < to; row++ {
		sum += chain.Into(row).Logs.Row(int(path[row-1]))[path[row]]
	}
	return sum
}
