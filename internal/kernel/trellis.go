package kernel

import "math"

// Trellis is the Viterbi recursion over one sequence.
type Trellis struct {
	// Scores holds, for each state, the log-probability of the best path that ends in it.
	Scores []float64

	logTransition *Matrix
	best          []float64
	from          []int
}

// NewTrellis returns a trellis over a matrix of log-probabilities, packed with −∞ as empty.
func NewTrellis(logTransition *Matrix) *Trellis {
	states := logTransition.size
	return &Trellis{make([]float64, states), logTransition, Aligned(nil, Padded(states)), make([]int, Padded(states))}
}

// Advance takes a step for each cell of the log-densities, and writes the best predecessor of
// each state at each step to back, by step. The lowest state wins a tie.
func (v *Trellis) Advance(logDensities Planes, back []uint16) {
	if logDensities.count != len(v.Scores) || len(back) != logDensities.length*len(v.Scores) {
		panic("kernel: the parts of a trellis differ in size")
	}
	if len(back) > 0 {
		active.viterbi(v, logDensities, back)
	}
}

func viterbi(v *Trellis, logDensities Planes, back []uint16) {
	states := len(v.Scores)
	for t := range logDensities.length {
		for b := range v.logTransition.blocks() {
			for j := range b.width {
				best, from := math.Inf(-1), 0
				for term, i := range b.inputs {
					if reached := v.Scores[i] + b.weights[term][j%Lanes]; reached > best {
						best, from = reached, i
					}
				}
				v.best[b.first+j], back[t*states+b.first+j] = best, uint16(from)
			}
		}
		for k := range v.Scores {
			v.Scores[k] = v.best[k] + logDensities.cells[k*logDensities.pitch+t]
		}
	}
}
