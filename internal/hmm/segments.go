package hmm

import "iter"

// Segment is a stay in one state, over the rows [From, To).
type Segment struct{ State, From, To int }

// Segments gives the runs of the path of one sequence.
func Segments(states []uint16) iter.Seq[Segment] {
	return func(yield func(Segment) bool) {
		for from := 0; from < len(states); {
			state, to := states[from], from+1
			for to < len(states) && states[to] == state {
				to++
			}
			if !yield(Segment{int(state), from, to}) {
				return
			}
			from = to
		}
	}
}
