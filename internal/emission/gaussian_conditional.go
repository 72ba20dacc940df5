package emission

import (
	"math"
	"slices"

	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/pool"
)

// conditional is the distribution of a gap's missing cells m given its observed cells o, under one state of a full Gaussian.
// With the covariance Σ and the precision P = Σ⁻¹,
//
//	covariance = P(m,m)⁻¹           = Σ(m,m) − Σ(m,o)·Σ(o,o)⁻¹·Σ(o,m)
//	slopes     = −P(m,m)⁻¹·P(m,o)   = Σ(m,o)·Σ(o,o)⁻¹
//
// So it takes a factorisation of the size of either m or o.
type conditional struct {
	gap        *gap
	covariance numeric.Matrix // of which the lower triangle counts
	// The log normaliser of the observed cells is offset − ½ log determinant. Statistics need no logs.
	offset      float64
	determinant numeric.Product

	sigma, precision numeric.Matrix
	precisionFinite  bool
	wholeNormaliser  float64 // the log normaliser of a complete row
	slopes, room     []float64
	rows             [][]float64
}

// logNormaliser is that of the observed cells.
func (c *conditional) logNormaliser() float64 { return c.offset - c.determinant.Log()/2 }

// slopesOf gives the slopes of a missing cell on the observed ones, and then some spare room.
func (c *conditional) slopesOf(a int) []float64 { return c.slopes[a*c.sigma.Size:][:c.sigma.Size] }

// reset turns to a state, and finds its precision from its whitening W = L⁻¹/√2, as 2·Wᵀ·W.
func (c *conditional) reset(f full, s state) {
	n := f.columns
	_, c.sigma = f.split(s.params)
	c.wholeNormaliser = s.derived[n*n]
	c.precision = numeric.NewMatrix(kernel.Aligned(c.precision.Cells, n*n), n)
	c.slopes, c.room = kernel.Aligned(c.slopes, n*n), kernel.Aligned(c.room, n*n)
	c.rows = slices.AppendSeq(c.rows[:0], slices.Chunk(s.derived[:n*n], n))
	clear(c.precision.Cells)
	trace := 0.0
	for d := range n {
		s.worker.Poll()
		for k, row := range c.rows[d:] {
			c.room[k] = 2 * row[d]
		}
		kernel.AddLinear(c.precision.Row(d), c.rows[d:], 0, c.room)
		trace += c.precision.Row(d)[d]
	}
	clear(c.rows) // so that the pool keeps no model alive
	c.precisionFinite = !math.IsInf(trace, 0)
}

// condition turns to a gap, by the smaller factorisation unless that would lose digits.
func (c *conditional) condition(w *pool.Worker, g *gap) {
	w.Poll()
	c.gap = g
	missing := len(g.missing())
	c.covariance = numeric.NewMatrix(c.room[:missing*missing], missing)
	if missing > g.observed || !c.precisionFinite || !c.byPrecision() {
		c.byCovariance(w)
	}
}

// byPrecision reports false if P(m,m) is ill conditioned, as it is when the missing columns nearly determine each other.
func (c *conditional) byPrecision() bool {
	const maxInflation = 1e3 // of a variance by the other missing cells, and so of rounding errors; less sends more gaps the slow way
	missing := c.gap.missing()
	rows, covariance := c.rows[:len(missing)], c.covariance
	for a, d := range missing {
		precisions, block := c.precision.Row(d), covariance.Row(a)
		rows[a] = precisions
		for b, column := range missing {
			block[b] = precisions[column]
		}
	}
	determinant, ok := covariance.Invert()
	if !ok {
		return false
	}
	c.offset, c.determinant = c.wholeNormaliser+float64(len(missing))*numeric.LogTwoPi/2, determinant
	negated := c.room[len(covariance.Cells):][:len(missing)]
	for a, d := range missing {
		if !(covariance.Row(a)[a]*rows[a][d] < maxInflation) {
			return false
		}
		for b, entry := range covariance.Row(a) {
			negated[b] = -entry
		}
		slopes := c.slopesOf(a)
		clear(slopes)
		kernel.AddLinear(slopes, rows, 0, negated)
		for b, column := range c.gap.order[:c.gap.observed] {
			slopes[b] = slopes[column]
		}
	}
	return true
}

// byCovariance goes through the Cholesky factor of Σ(o,o).
func (c *conditional) byCovariance(w *pool.Worker) {
	observed, missing := c.gap.order[:c.gap.observed], c.gap.missing()
	lower := numeric.NewMatrix(c.room[len(c.covariance.Cells):], len(observed))
	for a, d := range observed {
		for b, column := range observed[:a+1] {
			lower.Row(a)[b] = c.sigma.Row(d)[column]
		}
	}
	w.Poll()
	lower.Cholesky()
	c.offset, c.determinant = lower.LogNormaliser(len(observed)), numeric.EmptyProduct()
	for a, d := range missing {
		w.Poll()
		whitened := c.slopesOf(a)[:len(observed)]
		for b, column := range observed {
			whitened[b] = (c.sigma.Row(d)[column] - numeric.Dot(whitened[:b], lower.Row(b))) / lower.Row(b)[b]
		}
		for b, column := range missing[:a+1] {
			c.covariance.Row(a)[b] = c.sigma.Row(d)[column] - numeric.Dot(whitened, c.slopesOf(b))
		}
	}
	for a := range missing {
		w.Poll()
		slopes := c.slopesOf(a)
		for b := len(observed) - 1; b >= 0; b-- {
			slope := slopes[b] / lower.Row(b)[b]
			for i, entry := range lower.Row(b)[:b] {
				slopes[i] -= slope * entry
			}
			slopes[b] = slope
		}
	}
}

// impute sets the missing cells of the rows [first, end) to their conditional means. The columns hold deviations from
// the means, and a row of lanes to spare. A cell whose sum is NaN stays 0, which can only put its row further from the state.
func (c *conditional) impute(w *pool.Worker, columns [][]float64, first, end int) {
	observed := c.rows[:c.gap.observed]
	for b := range observed {
		observed[b] = columns[c.gap.order[b]]
	}
	padded := kernel.Padded(end - first) // so that a few rows take the vector path too
	for a, d := range c.gap.missing() {
		w.PollAt(16 * (a + 1)) // every 16 columns
		beyond := (*kernel.Row)(columns[d][end:])
		kept := *beyond
		kernel.AddLinear(columns[d][first:][:padded], observed, first, c.slopesOf(a))
		*beyond = kept
	}
}
