package emission

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// marginal is the distribution of one column in one state.
type marginal interface {
	moments() (mean, variance float64)
	// tails gives P(X ≤ x) and P(X > x), the smaller to full relative precision. Only a
	// support with Trials heeds the total of the row.
	tails(x, trials float64) (lower, upper float64)
	// density is the density or the probability of a value in the support.
	density(x, trials float64) float64
}

// Marginal is one column in each state. Weighted by a probability for each state, it is that column's distribution.
type Marginal struct {
	states   []marginal
	discrete bool // its values are integers
	circular bool // its values are angles
	trials   float64
	shifts   []float64 // of each state, for tails and quantiles
}

// Marginals gives that of each column.
func (e *Emission) Marginals() []Marginal {
	marginals := make([]Marginal, e.Columns)
	for d := range marginals {
		e.worker.Poll()
		marginals[d] = e.marginal(d)
	}
	return marginals
}

func (e *Emission) marginal(column int) Marginal {
	p := e.partOf(column)
	m := Marginal{states: make([]marginal, e.States()), discrete: !p.family.Support.Continuous, shifts: make([]float64, e.States())}
	m.circular = p.family.Support.Circular
	for k := range m.states {
		m.states[k] = p.marginal(e.state(k, p), column-p.column)
	}
	return m
}

// Append adds the states of the same column in another model, so that probabilities for all of them mix the models.
func (m *Marginal) Append(other Marginal) {
	m.states, m.shifts = append(m.states, other.states...), append(m.shifts, other.shifts...)
}

// locationScale is moments, but for Student's t, whose variance may be infinite, its scale, and for an angle the square of its width.
func locationScale(of marginal) (mean, variance float64) {
	switch m := of.(type) {
	case studentMarginal:
		return m.mean, m.scale
	case *circularMarginal:
		return wrap(m.mean), m.width * m.width
	}
	return of.moments()
}

// Moments gives the mean and the variance, measured from the likeliest state so that a large
// offset cancels nothing.
func (m Marginal) Moments(probabilities []float64) (mean, variance float64) {
	if m.circular {
		return m.circularMoments(probabilities)
	}
	centre, _ := m.states[floats.MaxIdx(probabilities)].moments()
	shift := 0.0
	for k, weight := range probabilities {
		own, _ := m.states[k].moments()
		shift += weight * (own - centre)
	}
	for k, weight := range probabilities {
		if own, spread := m.states[k].moments(); weight > 0 {
			variance += weight * (spread + (own-centre-shift)*(own-centre-shift))
		}
	}
	return centre + shift, variance
}

func (m Marginal) tails(probabilities []float64, x float64) (lower, upper float64) {
	if m.circular {
		return m.circularTails(probabilities, x)
	}
	for k, weight := range probabilities {
		if weight > 0 {
			below, above := m.states[k].tails(x-m.shifts[k], m.trials)
			lower, upper = lower+weight*below, upper+weight*above
		}
	}
	return lower, upper
}

func (m Marginal) density(probabilities []float64, x float64) (sum float64) {
	for k, weight := range probabilities {
		sum += weight * m.states[k].density(x-m.shifts[k], m.trials)
	}
	return sum
}

// Quantile is the least x with P(X ≤ x) ≥ level. It bisects the float64s by rank, which needs no
// bracket and at most 64 steps at any scale. The quantiles of an angle lie within π of its mean direction.
func (m Marginal) Quantile(probabilities []float64, level float64) float64 {
	at := func(rank int64) float64 {
		x := math.Copysign(math.Float64frombits(uint64(max(rank, -rank))), float64(rank))
		if m.discrete {
			return math.Floor(x)
		}
		return x
	}
	high := int64(math.Float64bits(math.MaxFloat64))
	for low := -high; low+1 < high && (!m.discrete || at(high)-at(low) > 1); {
		middle := (low & high) + (low^high)>>1 // their mean, without overflow
		lower, upper := m.tails(probabilities, at(middle))
		if (level <= 0.5 && lower >= level) || (level > 0.5 && upper <= 1-level) {
			high = middle
		} else {
			low = middle
		}
	}
	return at(high)
}
