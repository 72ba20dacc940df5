package kernel

import (
	"sync"
	"unsafe"

	"gonum.org/v1/gonum/floats"
)

// quad is one level's entries for four states.
type quad = [4]float64

// tableFunc works on four planes, where the last may repeat to fill the four, and on a table of
// their states. Cell i uses the copy of the table that begins (i mod 4)·apart rows on.
type tableFunc = func(planes [4][]float64, table []quad, apart int, codes []int32)

// Table holds a number for each state and level. The codes that name levels must be in range.
type Table struct {
	cells          []float64
	levels, states int
}

func (t *Table) resize(states, levels int) {
	*t = Table{Aligned(t.cells, (states+3)/4*4*levels), levels, states}
	clear(t.cells)
}

func (t *Table) quads(firstState int) []quad {
	return unsafe.Slice((*quad)(t.cells[firstState*t.levels:]), t.levels)
}

// Set copies planes that have a cell for each level.
func (t *Table) Set(entries Planes) {
	t.resize(entries.count, entries.length)
	for k := range entries.count {
		rows := t.quads(k &^ 3)
		for level, entry := range entries.Plane(k) {
			rows[level][k&3] = entry
		}
	}
}

// four gives the cells [from, to) of the planes from one on, with the last repeated if they run out.
func (p Planes) four(first, from, to int) [4][]float64 {
	plane := func(k int) []float64 { return p.cells[min(k, p.count-1)*p.pitch:][from:to] }
	return [4][]float64{plane(first), plane(first + 1), plane(first + 2), plane(first + 3)}
}

func (t *Table) apply(vector, rest tableFunc, planes Planes, apart int, codes []int32) {
	n := vectorLength(planes.length)
	for k := 0; k < t.states; k += 4 {
		if n > 0 {
			vector(planes.four(k, 0, n), t.quads(k), apart, codes[:n])
		}
		if n < planes.length {
			rest(planes.four(k, n, planes.length), t.quads(k), apart, codes[n:planes.length])
		}
	}
}

// Lookup sets each cell i of out to its state's entry for the level codes[i].
func (t *Table) Lookup(out Planes, codes []int32) { t.apply(active.lookup, lookup, out, 0, codes) }

// AddLookup is Lookup that adds to out.
func (t *Table) AddLookup(out Planes, codes []int32) {
	t.apply(active.addLookup, addLookup, out, 0, codes)
}

func lookup(planes [4][]float64, table []quad, _ int, codes []int32) {
	for i, code := range codes {
		row := &table[code]
		planes[3][i], planes[2][i], planes[1][i], planes[0][i] = row[3], row[2], row[1], row[0]
	}
}

func addLookup(planes [4][]float64, table []quad, _ int, codes []int32) {
	for i, code := range codes {
		for k, entry := range &table[code] {
			planes[k][i] += entry
		}
	}
}

var tallies = sync.Pool{New: func() any { return new(Table) }}

// AddHistograms adds weights.Plane(k)[i] to out[k*stride+codes[i]]. Codes are under levels.
func AddHistograms(out []float64, stride, levels int, weights Planes, codes []int32) {
	const copies = 4 // so that neighbouring cells of one level do not wait for each other
	if weights.length < copies*levels {
		addFewToHistograms(out, stride, weights, codes[:weights.length])
		return
	}
	t := tallies.Get().(*Table)
	defer tallies.Put(t)
	t.resize(weights.count, copies*levels)
	t.apply(active.tally, tally, weights, levels, codes)
	for first := 0; first < weights.count; first += 4 {
		cells, size := t.cells[first*t.levels:], 4*levels
		floats.Add(cells[:2*size], cells[2*size:4*size])
		floats.Add(cells[:size], cells[size:2*size])
		for k := first; k < min(first+4, weights.count); k++ {
			histogram := out[k*stride:][:levels]
			for level := range histogram {
				histogram[level] += cells[4*level+k&3]
			}
		}
	}
}

// addFewToHistograms is AddHistograms for too few cells to repay a table. It takes four states at a time
// where it can, so that the additions to a frequent level overlap.
func addFewToHistograms(out []float64, stride int, weights Planes, codes []int32) {
	k := 0
	for ; k+4 <= weights.count; k += 4 {
		planes, histograms := weights.four(k, 0, len(codes)), out[k*stride:]
		w0, w1, w2, w3 := planes[0][:len(codes)], planes[1][:len(codes)], planes[2][:len(codes)], planes[3][:len(codes)]
		for i, code := range codes {
			histograms[code] += w0[i]
			histograms[int(code)+stride] += w1[i]
			histograms[int(code)+2*stride] += w2[i]
			histograms[int(code)+3*stride] += w3[i]
		}
	}
	for ; k < weights.count; k++ {
		histogram := out[k*stride:]
		for i, weight := range weights.Plane(k) {
			histogram[codes[i]] += weight
		}
	}
}

func tally(planes [4][]float64, table []quad, apart int, codes []int32) {
	for i, code := range codes {
		row := &table[i%4*apart+int(code)]
		row[0], row[1], row[2], row[3] = row[0]+planes[0][i], row[1]+planes[1][i], row[2]+planes[2][i], row[3]+planes[3][i]
	}
}
