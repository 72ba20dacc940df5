package hmm

import (
	"math"
	"sort"

	"github.com/hmmd/hmmd/internal/pool"
)

// opening is a row at which a stay could have begun, with the score of the best path that begins
// it there, less the decoder's total before that row.
type opening struct {
	row   int
	score float64
	from  int // the row from which it is the best opening
}

// stayDecoder is one state's part in the Viterbi recursion over stays. The likeliest path of
// phases would not do, since many of those make one path of states.
type stayDecoder struct {
	stayLaw
	logLeaving float64
	lengths    []float64 // exactly, for each
	total      float64   // of the log-densities that the openings' scores lack
	openings   []opening // that are or will be the best, in that order

	entries   []float64 // for each row, the score of the best path up to a stay that begins with it
	densities []float64 // of each row
	closings  []int32   // for each row, where the best stay that ends with it began
	preceding []uint16  // for each row, the state before the best stay that begins with it
}

func (d *stayDecoder) value(o opening, row int) float64 {
	return o.score + d.lengths[row-o.row+1]
}

// open adds an opening. The law is log-concave, so once a later opening is ahead of an earlier one it stays ahead.
func (d *stayDecoder) open(o opening, end int) {
	for n := len(d.openings); n > 0; n-- {
		rival := d.openings[n-1]
		from := max(rival.from, o.row)
		ahead := func(row int) bool {
			return d.value(o, row) > d.value(rival, row) || math.IsInf(d.value(rival, row), -1)
		}
		if !ahead(end - 1) {
			return
		}
		if !ahead(from) {
			step := 1
			for ; from+step < end && !ahead(from+step); step *= 4 {
				continue
			}
			o.from = from + sort.Search(min(step, end-from), func(i int) bool { return ahead(from + i) })
			break
		}
		d.openings = d.openings[:n-1]
	}
	if o.from < end {
		d.openings = append(d.openings, o)
	}
}

// emit takes in a row. It moves a large total into the openings, where it cannot swamp the scores of later ones.
func (d *stayDecoder) emit(row int, logDensity float64) {
	const large = 1e5
	d.densities[row] = logDensity
	if d.total += logDensity; math.IsInf(d.total, -1) {
		d.total, d.openings = 0, d.openings[:0]
	} else if math.Abs(d.total) > large {
		for i := range d.openings {
			d.openings[i].score += d.total
		}
		d.total = 0
	}
}

// close gives the score of the best path whose stay in the state ends with a row.
func (d *stayDecoder) close(row int) float64 {
	for len(d.openings) > 1 && d.openings[1].from <= row {
		d.openings = d.openings[1:]
	}
	if len(d.openings) == 0 {
		return math.Inf(-1)
	}
	d.closings[row] = int32(d.openings[0].row)
	return d.value(d.openings[0], row) + d.total
}

// decodeStays is viterbi.decode for a semi-Markov model.
func (v *viterbi) decodeStays(w *pool.Worker, from int, path []uint16) (float64, error) {
	m, end := v.model, len(path)
	decoders, closed := m.newStayDecoders(end), make([]float64, m.States())
	for row := 0; row < end; {
		block, err := v.densities.from(w, from+row, from+end)
		if err != nil {
			return 0, err
		}
		for t := range block.Len() {
			for k := range decoders {
				d, entry := &decoders[k], math.Inf(-1)
				if row == 0 {
					entry = math.Log(m.Start[k])
				} else {
					for _, in := range m.chain.arrivals.into[k] {
						if score := closed[in.from] + in.log; in.from != k && score > entry {
							entry, d.preceding[row] = score, uint16(in.from)
						}
					}
				}
				if d.entries[row] = entry; !math.IsInf(entry, -1) {
					d.open(opening{row, entry - d.total, row}, end)
				}
				d.emit(row, block.Plane(k)[t])
			}
			for k := range decoders { // the plain chain's moves include its chance of leaving
				closed[k] = decoders[k].close(row) - decoders[k].logLeaving
			}
			row++
		}
	}
	return traceStays(decoders, path), nil
}

func (m *Model) newStayDecoders(rows int) []stayDecoder {
	decoders := make([]stayDecoder, m.States())
	for k := range decoders {
		d := &decoders[k]
		d.stayLaw, d.logLeaving, d.closings, d.preceding = m.stayLaw(k), math.Log(m.Leaving(k)), make([]int32, rows), make([]uint16, rows)
		d.entries, d.densities, d.lengths = make([]float64, rows), make([]float64, rows), make([]float64, 1+rows)
		for length := 1; length < len(d.lengths); length++ {
			d.lengths[length] = d.exactly(length)
		}
	}
	return decoders
}

// traceStays finds the best unfinished stay at the end, and follows the stays back from it.
func traceStays(decoders []stayDecoder, path []uint16) float64 {
	best, state, begin, end := math.Inf(-1), 0, 0, len(path)
	for k := range decoders {
		d, rows, survival := &decoders[k], 0.0, 0.0 // which only falls as the stay grows
		for row := end - 1; row >= 0; row-- {
			rows += d.densities[row]
			if score := d.entries[row] + rows; score+survival > best {
				if survival = d.atLeast(end - row); score+survival > best {
					best, state, begin = score+survival, k, row
				}
			}
		}
	}
	for !math.IsInf(best, -1) {
		for row := begin; row < end; row++ {
			path[row] = uint16(state)
		}
		if begin == 0 {
			break
		}
		state, end = int(decoders[state].preceding[begin]), begin
		begin = int(decoders[state].closings[end-1])
	}
	return best
}

// logPrior is the log-probability of a path, without its rows.
func (m *Model) logPrior(path []uint16) float64 {
	sum := math.Log(m.Start[path[0]])
	for s := range Segments(path) {
		row, length := m.chain.logTransition[s.State*m.States():], s.To-s.From
		switch {
		case m.phases == nil && length > 1:
			sum += float64(length-1) * row[s.State]
		case m.phases != nil && s.To == len(path):
			sum += m.stayLaw(s.State).atLeast(length)
		case m.phases != nil:
			sum += m.stayLaw(s.State).exactly(length) - math.Log(m.Leaving(s.State))
		}
		if s.To < len(path) {
			sum += row[path[s.To]]
		}
	}
	return sum
}
