package inference

import (
	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/transition"
)

// backward is one step of the backward recursion, in the form that needs α but neither β nor the densities.
// From the posterior γ of a row and the α of the row before, it writes the posterior of the row before:
//
//	ξ(i,j)   = γ(t,j) · α(t−1,i)·A(i,j) / Σₖ α(t−1,k)·A(k,j)
//	γ(t−1,i) = Σⱼ ξ(i,j)
//
// It adds ξ to the transition counts, unless they are nil.
func backward(before, posterior []float64, alpha []numeric.Extended, into *transition.Step, counts []float64) {
	clear(before)
	for to, gamma := range posterior {
		if gamma == 0 {
			continue
		}
		moves := into.Predecessors.Of[to]
		inflow := transition.Inflow(moves, alpha)
		weight := gamma / inflow.Mantissa
		for _, move := range moves {
			xi := weight * alpha[move.From].Times(move.Extended).Over(inflow.Exponent)
			before[move.From] += xi
			if counts != nil {
				counts[move.From*len(posterior)+to] += xi
			}
		}
	}
	numeric.Normalise(before, 0)
}
