package emission

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

// gapStrip is the most cells within which partly missing rows are grouped. A longer one shares each
// factorisation among more rows, and leaves the caches.
const gapStrip = 4 * cachedStrip

// gap is the rows of a window that miss the same columns, and so share one conditional distribution.
type gap struct {
	order    []int // the observed columns, then the missing
	observed int
	cells    []int
	first    int // where its rows begin in the window's columns
}

func (g *gap) missing() []int { return g.order[g.observed:] }

// gapWindow has a copy of the partly missing rows among some adjacent cells, one gap after another, so
// that the vector kernels can fill them in.
type gapWindow struct {
	gaps    []gap
	rows    int
	columns []float64 // end to end
}

// prepare groups the partly missing rows into gaps.
func (f full) prepare(w *pool.Worker, x *input) {
	if f.columns == 1 || !slices.ContainsFunc(x.columns, hasMissing) {
		return
	}
	if x.window == 0 {
		x.window = gapStrip
	}
	var windows []gapWindow
	for from, length := 0, len(x.columns[0]); from < length; from += x.window {
		windows = append(windows, newGapWindow(w, x.columns, findGaps(w, x.columns, from, min(from+x.window, length))))
	}
	if slices.ContainsFunc(windows, func(window gapWindow) bool { return window.rows > 0 }) {
		x.gaps = windows
	}
}

func findGaps(w *pool.Worker, columns [][]float64, from, to int) (gaps []gap) {
	if !slices.ContainsFunc(columns, func(column []float64) bool { return hasMissing(column[from:to]) }) {
		return nil
	}
	pattern, known := make([]byte, len(columns)), map[string]int{}
	for cell := from; cell < to; cell++ {
		w.PollAt(cell)
		missing := 0
		for d, column := range columns {
			pattern[d] = 0
			if math.IsNaN(column[cell]) {
				pattern[d] = 1
				missing++
			}
		}
		if missing == 0 || missing == len(columns) {
			continue
		}
		if _, ok := known[string(pattern)]; !ok {
			known[string(pattern)], gaps = len(gaps), append(gaps, newGap(pattern, missing))
		}
		g := &gaps[known[string(pattern)]]
		g.cells = append(g.cells, cell)
	}
	return gaps
}

func newGapWindow(w *pool.Worker, columns [][]float64, gaps []gap) gapWindow {
	// Gaps of one size follow each other, so that the processor can predict the short loops over their cells.
	slices.SortStableFunc(gaps, func(a, b gap) int { return cmp.Or(b.observed-a.observed, len(b.cells)-len(a.cells)) })
	window := gapWindow{gaps: gaps}
	for i := range gaps {
		gaps[i].first = window.rows
		window.rows += len(gaps[i].cells)
	}
	window.columns = make([]float64, 0, len(columns)*window.rows)
	for _, column := range columns {
		w.Poll()
		for i := range gaps {
			for _, cell := range gaps[i].cells {
				window.columns = append(window.columns, column[cell])
			}
		}
	}
	return window
}

// hasMissing goes by the sum, which is many times faster than a search.
func hasMissing(column []float64) bool { return math.IsNaN(floats.Sum(column)) }

func newGap(pattern []byte, missing int) gap {
	g := gap{order: make([]int, len(pattern)), observed: len(pattern) - missing}
	next := [2]int{0, g.observed} // the places of the next observed column, and of the next missing one
	for d, isMissing := range pattern {
		g.order[next[isMissing]] = d
		next[isMissing]++
	}
	return g
}

// within gives the range of the gap's cells that lie in [from, to).
func (g *gap) within(from, to int) (first, end int) {
	first, end = 0, len(g.cells)
	if g.cells[0] < from {
		first, _ = slices.BinarySearch(g.cells, from)
	}
	if g.cells[end-1] >= to {
		end, _ = slices.BinarySearch(g.cells, to)
	}
	return first, end
}

// countGaps bounds the partly missing rows, as if each missing cell had a row to itself, and the gaps that they fall into.
func countGaps(columns []series.Column, rows int) (missing, partial, gaps int) {
	for _, column := range columns {
		if hasMissing(column.Values) {
			missing += floats.Count(math.IsNaN, column.Values)
		}
	}
	partial = min(missing, rows)
	return missing, partial, min(partial, (rows/gapStrip+2)*min(1<<min(len(columns), 30), gapStrip))
}

// gapFootprint bounds the bytes of what full.prepare makes, and of a worker's scratch with further planes beside the columns.
func gapFootprint(columns []series.Column, further, rows int) (prepared, scratch int) {
	_, partial, gaps := countGaps(columns, rows)
	prepared = partial*(16+9*len(columns)) + gaps*(8*len(columns)+192) // large allocations are rounded up by an eighth
	return prepared, stripBytes(len(columns), further, rows) + 96*min(partial, gapStrip)
}

// GapCost is about the multiply-adds that partly missing rows add to one state's pass over some data.
func (l *Layout) GapCost(data *series.Data) float64 {
	if l.Covariance != Full && l.Covariance != Tied || l.Order > 0 || l.Columns == 1 {
		return 0
	}
	const (
		scalar   = 16  // what an operation outside the vector kernels costs, beside one within them
		overhead = 100 // such operations for each gap
	)
	missing, partial, gaps := countGaps(data.Columns, data.Len())
	columns, perRow := float64(l.Columns), float64(missing)/float64(max(partial, 1))
	perGap := 2 * (scalar*(overhead+perRow*perRow*perRow) + perRow*perRow*columns) // for the densities, and again for the statistics
	return float64(max(1, l.Components)) * (float64(gaps)*min(perGap, columns*columns*columns/3) + float64(partial)*columns*(columns/2+2*perRow))
}

// stripBytes bounds what a worker needs for a strip of some columns, with further planes beside them.
// Distributions that wrap each other borrow a scratch each.
func stripBytes(columns, further, rows int) int {
	return 8 * (columns + further) * (3*min(rows, 4*gapStrip) + 8*columns)
}

func (f full) footprint(columns []series.Column, rows int) (int, int) {
	return gapFootprint(columns, 1, rows)
}
