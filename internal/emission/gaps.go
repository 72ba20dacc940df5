package emission

import (
	"math"
	"slices"
)

// gapWindow is the number of cells within which partly missing rows are grouped.
const gapWindow = 2048

// gap is the rows of a window that miss the same columns, and so share one factorisation.
type gap struct {
	order    []int // the observed columns, then the missing
	observed int
	cells    []int
	values   []float64 // the observed values of each row
}

// prepare moves partly missing rows into gaps, and blanks them for the vector path.
func (f full) prepare(x *input) {
	whole := x.columns
	pattern, length := make([]byte, f.columns), len(whole[0])
	for first := 0; first < length; first += gapWindow {
		var gaps []gap
		known := map[string]int{}
		for cell := first; cell < min(first+gapWindow, length); cell++ {
			missing := 0
			for d, column := range whole {
				if pattern[d] = 0; math.IsNaN(column[cell]) {
					pattern[d] = 1
					missing++
				}
			}
			if missing == 0 || missing == f.columns {
				continue
			}
			if x.gaps == nil {
				x.gaps, x.columns = make([][]gap, (length+gapWindow-1)/gapWindow), nil
				for _, column := range whole {
					x.columns = append(x.columns, slices.Clone(column))
				}
			}
			if _, ok := known[string(pattern)]; !ok {
				known[string(pattern)], gaps = len(gaps), append(gaps, newGap(pattern, missing))
			}
			g := &gaps[known[string(pattern)]]
			g.cells = append(g.cells, cell)
			for _, d := range g.order[:g.observed] {
				g.values, x.columns[d][cell] = append(g.values, whole[d][cell]), math.NaN()
			}
		}
		if gaps != nil {
			x.gaps[first/gapWindow] = gaps
		}
	}
}

func newGap(pattern []byte, missing int) gap {
	g := gap{order: make([]int, len(pattern)), observed: len(pattern) - missing}
	for d := range g.order {
		g.order[d] = d
	}
	slices.SortStableFunc(g.order, func(a, b int) int { return int(pattern[a]) - int(pattern[b]) })
	return g
}

// marginal is a state seen through a gap. With the observed columns first, the top left of the
// Cholesky factor is that of the sub-covariance, the bottom left gives the conditional means,
// and the bottom right is the factor of the conditional covariance.
type marginal struct {
	*gap
	lower              square
	deviations, whited []float64 // in the gap's order
}

// eachGap visits the gaps that have rows among the cells [from, to), with the range of those rows.
func (f full) eachGap(s state, x *input, from, to int, visit func(m marginal, first, end int)) {
	if x.gaps == nil {
		return
	}
	n := f.columns
	work := borrow(n*n + 2*n)
	defer work.release()
	m := marginal{nil, square{work.cells[:n*n], n}, work.cells[n*n:][:n], work.cells[n*n+n:]}
	_, sigma := f.split(s.params)
	for _, gaps := range x.gaps[from/gapWindow : (to-1)/gapWindow+1] {
		for i := range gaps {
			m.gap = &gaps[i]
			first, _ := slices.BinarySearch(m.cells, from)
			end, _ := slices.BinarySearch(m.cells, to)
			if first == end {
				continue
			}
			for a, row := range m.order {
				for b, column := range m.order[:a+1] {
					m.lower.row(a)[b] = sigma.row(row)[column]
				}
			}
			m.lower.cholesky()
			visit(m, first, end)
		}
	}
}

// whiten sets the deviations of a row's observed cells and their whitened form, and returns the latter.
func (m *marginal) whiten(row int, means []float64) []float64 {
	for a, value := range m.values[row*m.observed:][:m.observed] {
		m.deviations[a] = value - means[m.order[a]]
		m.whited[a] = (m.deviations[a] - dot(m.whited[:a], m.lower.row(a))) / m.lower.row(a)[a]
	}
	return m.whited[:m.observed]
}

func (f full) addGapDensities(s state, x *input, from int, out []float64) {
	f.eachGap(s, x, from, from+len(out), func(m marginal, first, end int) {
		constant := m.lower.logNormaliser(m.observed)
		for row := first; row < end; row++ {
			whited := m.whiten(row, s.params)
			distance := dot(whited, whited)
			if math.IsNaN(distance) { // one cell overflowed, and met a zero of the factor
				distance = math.Inf(1)
			}
			out[m.cells[row]-from] += constant - 0.5*distance
		}
	})
}

func (f full) accumulateGaps(s state, x *input, from int, weights, stats []float64) {
	firsts, seconds := f.split(stats[1:])
	f.eachGap(s, x, from, from+len(weights), func(m marginal, first, end int) {
		mass := 0.0
		for row := first; row < end; row++ {
			weight, whited := weights[m.cells[row]-from], m.whiten(row, s.params)
			mass += weight
			for a := m.observed; a < f.columns; a++ {
				m.deviations[a] = dot(whited, m.lower.row(a))
			}
			for a, column := range m.order {
				m.whited[column] = m.deviations[a] // reused, now in the columns' own order
			}
			for i, deviation := range m.whited {
				firsts[i] += weight * deviation
				for j, other := range m.whited[:i+1] {
					seconds.cells[i*f.columns+j] += weight * deviation * other
				}
			}
		}
		stats[0] += mass
		for a := m.observed; a < f.columns; a++ {
			for b := m.observed; b <= a; b++ {
				seconds.row(m.order[a])[m.order[b]] += mass * dot(m.lower.row(b)[m.observed:b+1], m.lower.row(a)[m.observed:])
			}
		}
	})
}
