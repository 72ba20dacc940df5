// Package transition holds how the hidden state moves from row to row.
//
// Every model has a K×K Matrix, and a Process that says how the matrix governs the states. The process turns it
// into a first-order Chain, which is all that the recursions of package inference see. With covariates, a Logit
// bends the matrix at each row.
package transition

import "github.com/hmmd/hmmd/internal/kernel"

// Process is a kind of dynamics, with whatever parameters it has beside the matrix. Its values never change.
type Process interface {
	// Sizes gives the size of each state's dwell distribution, or nil if stays are geometric by definition.
	Sizes() []int
	// Chain returns the first-order chain for a matrix, and the state that each of its own states belongs to.
	// It reuses the memory of an earlier result, which may be nil.
	Chain(a Matrix, old Chain, owners Owners) (Chain, Owners)
	// FoldCounts turns the expected moves of a chain that has Owners into counts for the matrix, whose
	// proportions are then its M-step. Entries counts the sequences that began a stay in each of the chain's states.
	FoldCounts(a Matrix, owners Owners, counts, chainCounts, entries []float64)
	// Permuted returns the process whose state k is this one's state order[k].
	Permuted(order []int) Process
	// Export returns a copy of the parameters as callers write them.
	Export(a Matrix) (rows [][]float64, dwell *DwellTimes)
}

// Chain is a first-order Markov chain over the rows of some data. Rows count in the order of the data, and
// cells in that of kernel.Interleave. Once it is prepared, it is safe for concurrent use.
type Chain interface {
	States() int
	// Private returns the chain for one goroutine's use. Where the matrix varies, that keeps its buffers from call
	// to call, and a result of its Into lasts only until the next. It reuses the memory of old, which may be nil.
	Private(old Chain) Chain
	// LeastProbability is that of the least likely move, at any row.
	LeastProbability() float64

	// Forward and Backward run the scaled recursions over the cells of a sweep, from a first one. Like AddCounts and
	// Viterbi, they need a private chain.
	Forward(sweep *kernel.Sweep, cell int) (exponents [kernel.Lanes]int64)
	Backward(sweep *kernel.Sweep, cell int) (exposure kernel.Row)
	// AddCounts gathers the moves of a finished sweep, and FinishCounts turns their sum into expected counts.
	// A chain that has a Logit gathers the Values of its LogitStatistics instead.
	AddCounts(counts []float64, sweep *kernel.Sweep, cell int)
	FinishCounts(counts []float64)

	// PrepareLogs must precede the methods below. A scaled pass, which is most of a fit, does without it.
	PrepareLogs()
	// Into gives the matrix of the move into a row.
	Into(row int) *Step
	// NewTrellis and Viterbi run the Viterbi recursion over a block of log-densities that begins at a row.
	NewTrellis() *kernel.Trellis
	Viterbi(trellis *kernel.Trellis, logDensities kernel.Planes, row int, back []uint16)
	// NewLaneTrellis returns nil if the matrix differs from row to row.
	NewLaneTrellis() *kernel.LaneTrellis
}

// Owners gives the model's state for each state of its chain, ascending. It is nil if the two are the same.
type Owners []int

// Of is the owner of one of the chain's states.
func (o Owners) Of(phase int) int {
	if o == nil {
		return phase
	}
	return o[phase]
}

// Fold sums numbers of the chain's states by their owners into out, which may be the same memory, and returns that part of it.
func (o Owners) Fold(out, values []float64) []float64 {
	if o == nil {
		return out[:copy(out, values)]
	}
	for phase, k := range o {
		if phase == 0 || o[phase-1] != k {
			out[k] = values[phase]
		} else {
			out[k] += values[phase]
		}
	}
	return out[:o[len(o)-1]+1]
}
