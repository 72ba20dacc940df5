package inference

import (
	"math"

	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/transition"
)

// Above safeSum, a sum of plain probabilities has lost nothing that matters to underflow.
const safeSum = 1e-280

// forward is the forward recursion one row at a time. Each α has an exponent of its own, so none can underflow.
type forward struct {
	chain  transition.Chain
	owners transition.Owners
	// alpha is proportional to the distribution of the state given the rows so far. Before the first, it is the start.
	alpha, next   []numeric.Extended
	started       bool
	probabilities []float64 // α in plain numbers, if it is normalised
	normalised    bool

	// The densities of the loaded rows are mantissa·2^exponent, times exp(peak) of their row.
	mantissas, exponents kernel.Planes
	peaks, scratch       []float64
}

func (f *forward) reset(chain transition.Chain, owners transition.Owners, logStart []float64) {
	states := chain.States()
	f.chain, f.owners, f.started, f.normalised = chain.Private(f.chain), owners, false, false
	f.alpha, f.next, f.probabilities = resize(f.alpha, states), resize(f.next, states), resize(f.probabilities, states)
	for k, log := range logStart {
		f.alpha[k] = numeric.ExtendedExp(log)
	}
}

// resume goes on from an α that the recursion held earlier.
func (f *forward) resume(alpha []numeric.Extended) {
	copy(f.alpha, alpha)
	f.started, f.normalised = true, false
}

// load takes the log-densities of the rows to come, by states and not phases.
func (f *forward) load(logDensities kernel.Planes) {
	f.mantissas.Resize(logDensities.Count(), logDensities.Len())
	f.exponents.Resize(logDensities.Count(), logDensities.Len())
	f.peaks, f.scratch = resize(f.peaks, logDensities.Len()), resize(f.scratch, logDensities.Len())
	kernel.Peaks(f.peaks, logDensities)
	for k := range logDensities.Count() {
		rests, exponents := f.mantissas.Plane(k), f.exponents.Plane(k)
		for t, log := range logDensities.Plane(k) {
			rests[t], exponents[t] = numeric.SplitLog(log - f.peaks[t])
		}
	}
	kernel.Exponentiate(f.mantissas, f.scratch) // the largest rest of a row is 0
}

// predict gives the probabilities of the state at the next row: Σᵢ α(t−1,i)·A(i,j), or the start.
func (f *forward) predict(row int) []numeric.Extended {
	if !f.started {
		copy(f.next, f.alpha)
		return f.next
	}
	probabilities := f.probabilities
	for to, moves := range f.chain.Into(row).Predecessors.Of {
		sum := 0.0
		for i := 0; f.normalised && i < len(moves); i++ {
			sum += probabilities[moves[i].From] * moves[i].Probability
		}
		if sum > safeSum {
			f.next[to] = numeric.Extended{Mantissa: sum}.Rescaled()
		} else {
			f.next[to] = transition.Inflow(moves, f.alpha)
		}
	}
	return f.next
}

// step takes in the next row, which is loaded at t: α(t,j) = Σᵢ α(t−1,i)·A(i,j) · b(t,j).
// It returns the log of a factor that it took out of α, which is −Inf if the row is impossible.
func (f *forward) step(row, t int) float64 {
	predicted := f.predict(row)
	alpha := f.alpha[:len(predicted)]
	best, ofState, ofDensity := math.Inf(-1), 0.0, 0.0
	for k, x := range predicted {
		owner := f.owners.Of(k)
		density := numeric.Extended{Mantissa: f.mantissas.At(owner, t), Exponent: f.exponents.At(owner, t)}
		alpha[k] = density
		if exponent := x.Exponent + density.Exponent; exponent > best {
			best, ofState, ofDensity = exponent, x.Exponent, density.Exponent
		}
	}
	// The two parts of the leading state's exponent are taken out apart, for the reason that addDensities gives.
	for k, x := range predicted {
		density := alpha[k]
		x.Exponent -= ofState
		density.Exponent -= ofDensity
		alpha[k] = x.Times(density).Rescaled()
	}
	f.started, f.normalised = true, false
	return best*math.Ln2 + f.peaks[t]
}

// normalise makes α sum to 1, and returns the log of its old sum.
func (f *forward) normalise() float64 {
	sum := numeric.Extended{Exponent: math.Inf(-1)}
	for _, x := range f.alpha {
		if x.Exponent > sum.Exponent {
			sum.Exponent = x.Exponent
		}
	}
	alpha, probabilities := f.alpha, f.probabilities[:len(f.alpha)]
	for k, x := range alpha {
		probabilities[k] = x.Over(sum.Exponent)
		sum.Mantissa += probabilities[k]
	}
	for k, x := range alpha {
		probabilities[k] /= sum.Mantissa
		alpha[k] = numeric.Extended{Mantissa: x.Mantissa / sum.Mantissa, Exponent: x.Exponent - sum.Exponent}
	}
	f.normalised = true
	return sum.Log()
}

// writeLogs begins out with the logs of some probabilities.
func writeLogs(out []float64, probabilities []numeric.Extended) {
	for k, x := range probabilities {
		out[k] = x.Log()
	}
}
