package inference

import (
	"iter"
	"math"

	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/pool"
)

// ChangePoint is a change of state in a decoded path, and what draws from the posterior say of it.
// States that share a name are merged into the first of them, and rows count in all the data.
type ChangePoint struct {
	From, To         int
	Row              int     // the first in the new state
	Probability      float64 // the fraction of the draws that have the change
	Earliest, Latest int     // the interval for Row among those draws, with both ends in it; unset if there are none
}

// changes gives those of a path through the rows [from, to), without what the draws say.
func changes(path, merged []uint16, from, to int) iter.Seq[ChangePoint] {
	return func(yield func(ChangePoint) bool) {
		for row := from + 1; row < to; row++ {
			before, after := merged[path[row-1]], merged[path[row]]
			if before != after && !yield(ChangePoint{From: int(before), To: int(after), Row: row}) {
				return
			}
		}
	}
}

// CountChanges gives the number of change points of a path, so that their cost is known beforehand.
func (in *Inference) CountChanges(path []uint16) (count int) {
	merged := mergedStates(in.Model)
	for _, span := range in.Data.Spans() {
		for range changes(path, merged, span.From, span.To) {
			count++
		}
	}
	return count
}

// mergedStates gives, for each state, the first that has its name.
func mergedStates(m *model.Model) (merged []uint16) {
	namesakes, groupOf := model.Namesakes(m.StateNames())
	for _, group := range groupOf {
		merged = append(merged, uint16(namesakes[group][0]))
	}
	return merged
}

// ChangePoints gives those of each sequence of a decoded path, in the order of time, with equal-tailed intervals.
//
// A decoded change from a to b lies between two segments. A draw has that change if it is in a at some row of the
// first segment, and in b at some row of the second. It then enters b between two such rows, perhaps several times. Its change
// is the entry that best divides the two segments: that with the most rows of a before it and of b from it on, or the last
// of equals. The entry nearest to the decoded one would instead make the interval too narrow.
func (in *Inference) ChangePoints(w *pool.Worker, path []uint16, draws Draws, confidence float64) ([][]ChangePoint, error) {
	merged, points := mergedStates(in.Model), make([][]ChangePoint, len(in.Data.Ends))
	rest := make([]ChangePoint, in.CountChanges(path))
	for sequence, span := range in.Data.Spans() {
		count := 0
		for change := range changes(path, merged, span.From, span.To) {
			rest[count] = change
			count++
		}
		points[sequence], rest = rest[:count], rest[count:]
	}
	tallies := make([][2]int32, in.Data.Len())
	return points, in.withSamplers(w, draws, func(w *pool.Worker, s *pathSampler, first, end int) error {
		m := matcher{merged: merged, tallies: tallies, cursors: make([]cursor, draws.Count)}
		for sequence := first; sequence < end; sequence++ {
			if len(points[sequence]) == 0 {
				continue
			}
			m.changes = points[sequence]
			m.from, m.to = in.Data.Bounds(sequence)
			for draw := range m.cursors {
				m.cursors[draw] = cursor{segment: len(m.changes)}
			}
			if err := s.sample(w, sequence, func(draw int, run Segment) { m.take(w, draw, run) }); err != nil {
				return err
			}
			for i := range m.changes {
				m.summarise(i, confidence)
			}
		}
		return nil
	})
}

// matcher finds the decoded changes of a sequence in draws whose runs arrive from last to first. It keeps none of them.
// Decoded segment i ends at change i.
type matcher struct {
	merged   []uint16
	changes  []ChangePoint
	from, to int // the sequence's rows
	// tallies counts, for each row, the draws that have a change there. The segments around changes i and i+2
	// do not overlap, so one count serves all the even changes, and the other all the odd.
	tallies [][2]int32
	cursors []cursor // one for each draw
	closed  int      // segments so far, which pace the polling
}

// cursor is the decoded segment that a draw has come back to, and its searches for the changes at both ends of that.
type cursor struct {
	segment    int
	start, end search
}

// search looks for one decoded change, from a to b, in one draw. A row of 0 stands for none, since no change is there.
type search struct {
	lead           int  // the rows of b less those of a, so far
	arrived        bool // whether the draw is in b somewhere in the segment after the change
	best, bestLead int  // the best entry into b so far
	match          int  // the best that has a row of a before it, in the segment before the change
}

// take goes back over the rows [from, to), which are in one state and on one side of the change.
func (s *search) take(change *ChangePoint, state, from, to int) {
	switch state {
	case change.To:
		s.lead += to - from
		s.arrived = s.arrived || from >= change.Row
		// If the stay began before from, the rest of it will come next and raise the lead again.
		if s.arrived && (s.best == 0 || s.lead > s.bestLead) {
			s.best, s.bestLead = from, s.lead
		}
	case change.From:
		s.lead -= to - from
		if from < change.Row {
			s.match = s.best
		}
	}
}

// boundary is the row of a change, or that end of the sequence for one before the first or after the last.
func (m *matcher) boundary(change int) int {
	switch change {
	case -1:
		return m.from
	case len(m.changes):
		return m.to
	}
	return m.changes[change].Row
}

// take cuts a run at the decoded changes, and passes each piece to the searches that it bears on.
func (m *matcher) take(w *pool.Worker, draw int, run Segment) {
	c, state := &m.cursors[draw], int(m.merged[run.State])
	for to := run.To; to > run.From; {
		i, start := c.segment, m.boundary(c.segment-1)
		from := max(run.From, start)
		if i > 0 {
			c.start.take(&m.changes[i-1], state, from, to)
		}
		if i < len(m.changes) {
			c.end.take(&m.changes[i], state, from, to)
		}
		if from == start {
			if c.end.match > 0 {
				m.tallies[c.end.match][i%2]++
			}
			*c = cursor{segment: i - 1, end: c.start}
			m.closed++
			w.PollAt(m.closed)
		}
		to = from
	}
}

// summarise turns the tallies of a change into its probability and interval.
func (m *matcher) summarise(i int, confidence float64) {
	from, change, matches := m.boundary(i-1), &m.changes[i], 0
	tallies := m.tallies[from:m.boundary(i+1)]
	for _, tally := range tallies {
		matches += int(tally[i%2])
	}
	change.Probability = float64(matches) / float64(len(m.cursors))
	// One more draw would fall below the draw of rank r with a probability of at most r/(matches+1).
	rank, below := max(1, int(math.Floor(float64(matches+1)*(1-confidence)/2))), 0
	for t, tally := range tallies {
		if tally[i%2] == 0 {
			continue
		}
		if below < rank {
			change.Earliest = from + t
		}
		if below <= matches-rank {
			change.Latest = from + t
		}
		below += int(tally[i%2])
	}
}
