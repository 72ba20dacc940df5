package emission

import (
	"math"
	"slices"
)

// Peak is a state, or one component of it, in a column of real numbers.
type Peak struct {
	State  int
	Weight float64 // within the state
	// Vanishing means that its variance is under 1/10,000 of another's in the column.
	Vanishing bool
	// Narrow means that it is narrow beside the others, or the distance between them. All may be, as when the column holds only 0 and 1.
	Narrow bool
	// Rows counts the state's rows that lie within it. It may stop short once they plainly vary.
	Rows int
	// Repeats means that nearly all those rows have one Value, at its centre. The Value is NaN in a
	// regression whose rows follow exactly from their regressors, without being equal.
	Repeats bool
	Value   float64

	marginal
	zero              float64 // the probability of an exact zero, which the marginal includes and the peak does not
	support           *Support
	centre, deviation float64
	central, equal    int // rows at the centre, and those of them that have the Value
}

// holds reports whether a number is at the centre, where a twelfth of a Gaussian's draws fall.
func (p *Peak) holds(x float64) bool {
	return math.Abs(p.support.offset(x, p.centre)) <= p.deviation/10
}

// Peaks gives the peaks of each column, with what the rows of each state on a path show of them.
// Counts and symbols have none.
func (e *Emission) Peaks(rows *Rows, path []uint16) [][]Peak {
	peaks := make([][]Peak, e.Columns)
	for d, m := range e.Marginals() {
		if !m.discrete {
			e.worker.Poll()
			peaks[d] = m.peaks(&e.Family(d).Support)
			byState := comparePeaks(peaks[d], e.States(), &e.Family(d).Support)
			if e.partOf(d).glm() == nil { // whose peaks move from row to row
				e.tally(byState, rows, d, path)
			}
		}
	}
	return peaks
}

func (m Marginal) peaks(support *Support) (peaks []Peak) {
	for k, own := range m.states {
		components, weights := []marginal{own}, []float64{1}
		if b, ok := own.(mixtureMarginal); ok {
			components, weights = b.of.states, b.weights
		}
		for c, component := range components {
			continuous, zero := splitZeros(component)
			centre, variance := locationScale(continuous)
			if m, ok := continuous.(scalarMarginal); ok {
				centre = m.location()
			}
			peaks = append(peaks, Peak{State: k, Weight: weights[c], marginal: component, zero: zero, support: support, centre: centre, deviation: math.Sqrt(variance)})
		}
	}
	return peaks
}

// comparePeaks marks the vanishing and the narrow peaks, and lists those of each state.
func comparePeaks(peaks []Peak, states int, support *Support) [][]*Peak {
	const vanishing, narrow = 0.01, 0.1 // as fractions of a standard deviation
	widest, lowest, highest := 0.0, math.Inf(1), math.Inf(-1)
	for _, p := range peaks {
		centre, deviation := support.linked(p.centre), support.linkedWidth(p.centre, p.deviation)
		widest, lowest, highest = max(widest, deviation), min(lowest, centre), max(highest, centre)
	}
	span := max(widest, highest-lowest)
	switch {
	case support.Circular:
		span = linkUnit
	case support.link != nil: // on whose scale even a lone peak can be narrow
		span = max(span, linkUnit)
	}
	byState := make([][]*Peak, states)
	for i := range peaks {
		p := &peaks[i]
		deviation := support.linkedWidth(p.centre, p.deviation)
		p.Vanishing = deviation < vanishing*widest
		p.Narrow = deviation < narrow*span
		byState[p.State] = append(byState[p.State], p)
	}
	return byState
}

// tally counts the rows of the peaks, and drops each as soon as its rows plainly vary.
func (e *Emission) tally(byState [][]*Peak, rows *Rows, column int, path []uint16) {
	const reach, enough, nearlyAll = 5, 32, 0.9 // standard deviations, rows, and a fraction of them
	values, open := rows.numbers(column), len(slices.Concat(byState...))
	hasZeros := e.hasZeros(column)
	for row := 0; row < len(path) && open > 0; row++ {
		k, x := path[row], values[row]
		if len(byState[k]) == 0 || hasZeros && x == 0 {
			continue
		}
		e.worker.PollAt(row)
		innovation := x - e.regressedMeanAt(rows, int(k), column, row)
		for i, p := range byState[k] {
			if !(math.Abs(p.support.offset(innovation, p.centre)) < reach*p.deviation) {
				continue
			}
			p.Rows++
			if p.holds(innovation) {
				p.addCentral(x)
			} else if p.Rows > enough && 2*p.central < p.Rows {
				byState[k], open = slices.Delete(byState[k], i, i+1), open-1
				break
			}
		}
	}
	for _, p := range slices.Concat(byState...) {
		needed := nearlyAll * float64(p.Rows)
		p.Repeats = float64(p.equal) > needed && (p.Narrow || p.equal == p.Rows)
		if !p.Repeats && p.Narrow && (e.Order > 0 || e.partOf(column).regression != nil) && float64(p.central) > needed {
			p.Repeats, p.Value = true, math.NaN()
		}
	}
}

// addCentral takes a new Value whenever the old one loses its majority.
func (p *Peak) addCentral(x float64) {
	p.central++
	switch {
	case p.support.same(x, p.Value):
		p.equal++
	case 2*p.equal <= p.central:
		p.Value, p.equal = x, 1
	}
}
