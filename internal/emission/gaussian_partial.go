package emission

import (
	"math"
	"slices"

	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/pool"
)

// partialRows is the partly missing rows of a strip, under one state of a full Gaussian. The kernels
// first take the whole strip as it lies, and what they make of these rows is replaced or given no weight.
type partialRows struct {
	columns [][]float64 // the deviations from the state's means, with 0 for a missing cell until complete
	values  []float64   // a number for each row: its log-density so far, or its weight
	runs    []gapRun

	from        int
	planes      kernel.Planes
	spare       []float64
	conditional conditional
}

// gapRun is the rows of one gap that lie in a strip.
type gapRun struct {
	gap        *gap
	cells      []int
	first, end int // among the partial rows
}

// gather finds the partial rows of the strip that begins at a cell, and takes their values from those of the strip.
func (p *partialRows) gather(s state, x *input, from int, values []float64) *partialRows {
	from += x.first
	p.from, p.values, p.runs, p.columns = from, p.values[:0], p.runs[:0], p.columns[:0]
	if x.gaps == nil {
		return p
	}
	to := from + len(values)
	p.planes.Resize(len(x.columns), len(values)+kernel.Lanes)
	p.values, p.spare = slices.Grow(p.values, len(values)), kernel.Aligned(p.spare, len(values))
	for d := range x.columns {
		p.columns = append(p.columns, p.planes.Plane(d))
	}
	for _, window := range x.gaps[from/x.window : (to-1)/x.window+1] {
		pendingFrom, pendingTo := 0, 0 // rows of the window that adjoin, and so are centred in one go
		for i := range window.gaps {
			g := &window.gaps[i]
			first, end := g.within(from, to)
			if first == end {
				continue
			}
			if g.first+first != pendingTo {
				p.centreLast(s, &window, pendingFrom, pendingTo)
				pendingFrom = g.first + first
			}
			pendingTo = g.first + end
			p.add(g, g.cells[first:end], values)
		}
		p.centreLast(s, &window, pendingFrom, pendingTo)
	}
	if x.shifted {
		p.recentre(s, x)
	}
	return p
}

// recentre takes the observed cells from shifted columns, since the windows have them as they were.
func (p *partialRows) recentre(s state, x *input) {
	for _, r := range p.runs {
		for _, d := range r.gap.order[:r.gap.observed] {
			for i, cell := range r.cells {
				p.columns[d][r.first+i] = x.columns[d][cell-x.first] - s.params[d]
			}
		}
	}
}

func (p *partialRows) add(g *gap, cells []int, values []float64) {
	first, from := len(p.values), p.from
	p.runs, p.values = append(p.runs, gapRun{g, cells, first, first + len(cells)}), p.values[:first+len(cells)]
	taken := p.values[first:]
	for i, cell := range cells {
		taken[i] = values[cell-from]
	}
}

// centreLast fills in the columns of the rows that were added last, which are [from, to) of a window's.
func (p *partialRows) centreLast(s state, window *gapWindow, from, to int) {
	at := len(p.values) - (to - from)
	if to-from >= kernel.Lanes {
		for d, column := range p.columns {
			kernel.Centre(column[at:len(p.values)], window.columns[d*window.rows+from:], s.params[d])
		}
		return
	}
	for row := from; row < to; row++ { // too few for the calls of a kernel
		for d, column := range p.columns {
			deviation := window.columns[d*window.rows+row] - s.params[d]
			if math.IsNaN(deviation) {
				deviation = 0
			}
			column[at+row-from] = deviation
		}
	}
}

// complete sets the missing cells to their conditional means, and visits each run.
func (p *partialRows) complete(f full, s state, visit func(c *conditional, first, end int)) {
	if len(p.runs) == 0 {
		return
	}
	c := &p.conditional
	c.reset(f, s)
	for _, r := range p.runs {
		c.condition(s.worker, r.gap)
		c.impute(s.worker, p.columns, r.first, r.end)
		visit(c, r.first, r.end)
	}
}

// addMoments adds the moments of the completed rows about the state's means, weighted by their values.
func (p *partialRows) addMoments(f full, w *pool.Worker, stats []float64) {
	for first := 0; first < len(p.values); first += cachedStrip {
		weights := p.values[first:min(first+cachedStrip, len(p.values))]
		f.addStripMoments(w, p.planes.Slice(first, first+kernel.Padded(len(weights))), p.columns, first, nil, weights, stats)
	}
}

// scatter puts the rows' values back among those of the strip.
func (p *partialRows) scatter(values []float64) {
	from := p.from
	for _, r := range p.runs {
		taken := p.values[r.first:r.end]
		for i, cell := range r.cells {
			values[cell-from] = taken[i]
		}
	}
}

// ofWholeRows gives the weights of the strip, with 0 for these rows.
func (p *partialRows) ofWholeRows(weights []float64) []float64 {
	if len(p.runs) == 0 {
		return weights
	}
	whole, from := p.spare[:copy(p.spare, weights)], p.from
	for _, r := range p.runs {
		for _, cell := range r.cells {
			whole[cell-from] = 0
		}
	}
	return whole
}

// forget drops what refers to a model or to data, so that pooled scratch keeps neither alive.
func (p *partialRows) forget() {
	clear(p.runs)
	p.runs, p.conditional.gap, p.conditional.sigma.Cells = p.runs[:0], nil, nil
}
