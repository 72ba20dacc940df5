package emission

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/numeric"
)

// Contrasts gathers, during an E-step, the differences in log-density between pairs of emissions on either side of the
// E-step's own. By Fisher's identity their weighted sums are differences of the log-likelihood, so any family has a
// gradient with no code of its own. Only the parts in which a pair differs are evaluated: a tabulated one at its levels,
// a full Gaussian from its moments, and any other at each row.
type Contrasts struct {
	pairs  int
	terms  []contrast
	memory []float64
}

// contrast is one part of one state in which a pair differs.
type contrast struct {
	pair, state, part int
	below, above      state
}

// ContrastSums is how many sums a pair has: the weight of the rows, and the weighted sums of their differences and of the squares of those.
const ContrastSums = 3

// Reset empties the list of pairs, and keeps its memory.
func (c *Contrasts) Reset() { c.pairs, c.terms, c.memory = 0, c.terms[:0], c.memory[:0] }

// Size is the room that the sums of all the pairs need. Nil contrasts need none.
func (c *Contrasts) Size() int {
	if c == nil {
		return 0
	}
	return ContrastSums * c.pairs
}

// Append adds a pair, given as values for an emission like e. It fills in their shared entries, and keeps neither.
func (c *Contrasts) Append(e *Emission, below, above []float64) error {
	Mirror(e.Layout, below)
	Mirror(e.Layout, above)
	for k := range e.States() {
		for i := range e.parts {
			p := &e.parts[i]
			low, high := below[k*e.size+p.params:][:p.size], above[k*e.size+p.params:][:p.size]
			if slices.Equal(low, high) {
				continue
			}
			term := contrast{c.pairs, k, i, c.keep(low, p), c.keep(high, p)}
			if err := p.precompute(term.below); err != nil {
				return err
			}
			if err := p.precompute(term.above); err != nil {
				return err
			}
			c.terms = append(c.terms, term)
		}
	}
	c.pairs++
	return nil
}

// keep copies a part's parameters. Earlier states stay valid if the memory grows, since they keep the old array.
func (c *Contrasts) keep(params []float64, p *part) state {
	at := len(c.memory)
	c.memory = append(append(c.memory, params...), make([]float64, p.derived)...)
	return state{params: c.memory[at:][:p.size], derived: c.memory[at+p.size:][:p.derived]}
}

// AddContrasts is AddStatistics, for statistics that are followed by the sums of some contrasts, which may be nil.
func (e *Emission) AddContrasts(c *Contrasts, rows *Rows, from int, weights kernel.Planes, stats []float64) {
	e.AddStatistics(rows, from, weights, stats)
	if c.Size() > 0 && rows.whole.codes == nil {
		e.contrastRows(c, rows, from, weights, stats[e.States()*rows.stats:])
	}
}

// FinishContrasts is FinishStatistics for those.
func (e *Emission) FinishContrasts(c *Contrasts, rows *Rows, stats []float64) {
	if c.Size() == 0 {
		e.FinishStatistics(rows, stats)
		return
	}
	sums := stats[e.States()*rows.stats:]
	if rows.distinct != nil {
		e.contrastRows(c, rows.distinct, 0, kernel.PlanesOver(stats[rows.whole.stats:], e.States(), rows.whole.size, rows.stats), sums)
	}
	e.FinishStatistics(rows, stats)
	for i := range c.terms {
		term := &c.terms[i]
		own, ownStats := &rows.parts[term.part], rows.statsOf(stats, term.state, term.part)
		if f, isFull := e.parts[term.part].distribution.(full); isFull {
			f.addContrast(term, e.state(term.state, &e.parts[term.part]), ownStats, sums[ContrastSums*term.pair:])
		} else if own.codes != nil {
			e.addContrast(term, &own.input, 0, ownStats[:own.size-1], sums)
		}
	}
}

// contrastRows adds the terms that the statistics cannot give.
func (e *Emission) contrastRows(c *Contrasts, rows *Rows, from int, weights kernel.Planes, sums []float64) {
	for first, strip := 0, rows.strip(); first < weights.Len(); first += strip {
		for i := range c.terms {
			term := &c.terms[i]
			_, isFull := e.parts[term.part].distribution.(full)
			if own := &rows.parts[term.part]; own.codes == nil && !isFull {
				e.addContrast(term, &own.input, from+first, weights.Plane(term.state)[first:min(first+strip, weights.Len())], sums)
			}
		}
	}
}

// addContrast leaves out a row that is impossible on both sides, since its difference is NaN.
func (e *Emission) addContrast(term *contrast, x *input, from int, weights, sums []float64) {
	e.worker.Poll()
	work := borrow(0)
	defer work.release()
	work.plain.Resize(1, kernel.Padded(len(weights)))
	differences, p := work.plain.Plane(0)[:len(weights)], &e.parts[term.part]
	below, above := term.below, term.above
	below.worker, above.worker = e.worker, e.worker
	clear(differences)
	p.addLogDensity(below, x, from, differences)
	floats.Scale(-1, differences)
	p.addLogDensity(above, x, from, differences)
	mass, first, second := kernel.Moments(weights, differences, 0)
	sums = sums[ContrastSums*term.pair:]
	sums[0] += mass
	sums[1] += first
	sums[2] += second
}

// addContrast uses the moments about a centre. A full Gaussian has many parameters and costly rows, so this saves most of the work.
func (f full) addContrast(term *contrast, centre state, stats, sums []float64) {
	centre.worker.Poll()
	distance, _ := f.distance(term.below, term.above, nil)
	sums[0] += stats[0]
	sums[1] += f.expectedLogDensity(term.above, centre.params, stats) - f.expectedLogDensity(term.below, centre.params, stats)
	sums[2] += 8 * distance * stats[0] // for states so close, the mean square of the differences
}

// expectedLogDensity is the weighted sum of a state's log-densities over the rows that have some moments about a centre.
func (f full) expectedLogDensity(s state, centre, stats []float64) float64 {
	firsts, seconds := f.split(stats[1:])
	mass, n := stats[0], f.columns
	sum := mass * s.derived[n*n]
	for r := range n {
		whitening := s.derived[r*n:][:r+1]
		var shift, squares float64
		for i, x := range whitening {
			shift += x * (s.params[i] - centre[i])
			squares += x * (x*seconds.Row(i)[i] + 2*numeric.Dot(whitening[:i], seconds.Row(i)))
		}
		sum -= squares + shift*(mass*shift-2*numeric.Dot(whitening, firsts))
	}
	return sum
}
