package inference

import (
	"iter"
	"math"
	"slices"

	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/series"
)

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

// A segment bridges a gap that its stay is expected to outlast, within these bounds on the gap's rows. The
// first keeps brief dropouts from cutting up brief stays; the second holds for a state that is hardly ever left.
const alwaysBridged, neverBridged = 10, 100

// FileSegment is a segment whose bounds count its sequence's series.FileRows, with what the file says of its ends.
type FileSegment struct {
	Segment
	Labels      []string // the index cells of its first and last rows, or nil
	Coordinates []int    // the start and end of its bins, or nil
}

// Segmenter divides a path through all the data into the segments that a caller sees. States that share a name are
// merged into the first of them. No segment crosses a gap between bins, or a long run of missing rows: the path
// crosses those too, but nothing was seen there to call a segment.
type Segmenter struct {
	model  *model.Model
	data   *series.Dataset
	path   []uint16
	merged []uint16 // what each state is merged into
	slack  int      // the most by which a bin may start after the last one's end, and still adjoin it
}

func NewSegmenter(m *model.Model, data *series.Dataset, path []uint16) *Segmenter {
	return &Segmenter{model: m, data: data, path: path, merged: mergedStates(m), slack: binSlack(data.Bins)}
}

// binSlack is 1 for a track whose bins include their ends, as 1–200 and 201–400 do, and otherwise 0.
func binSlack(bins []series.Bin) int {
	for row, bin := range bins {
		if bin.End-bin.Start == 1 || row > 0 && bin.Start == bins[row-1].End {
			return 0
		}
	}
	return 1
}

// Segments gives those of one sequence. A stay whose rows are apart in the file has several.
func (s *Segmenter) Segments(sequence int) iter.Seq[FileSegment] {
	rows, times, bins := s.data.Responses.FileRows(sequence), s.data.Times, s.data.Bins
	return func(yield func(FileSegment) bool) {
		for segment := range s.inFileOrder(sequence) {
			described, first, last := FileSegment{Segment: segment}, rows.At(segment.From), rows.At(segment.To-1)
			if times != nil {
				described.Labels = []string{times[first], times[last]}
			}
			if bins != nil {
				described.Coordinates = []int{min(bins[first].Start, bins[last].Start), max(bins[first].End, bins[last].End)}
			}
			if !yield(described) {
				return
			}
		}
	}
}

func (s *Segmenter) inFileOrder(sequence int) iter.Seq[Segment] {
	data := s.data.Responses
	if !data.Moved() {
		return s.inTimeOrder(sequence)
	}
	first, end := data.Bounds(sequence)
	stays, count := make([]int32, end-first), int32(0) // numbered from 1
	for segment := range s.inTimeOrder(sequence) {
		count++
		for row := segment.From; row < segment.To; row++ {
			stays[row] = count
		}
	}
	rows := data.FileRows(sequence)
	return func(yield func(Segment) bool) {
		for from, to := 0, 1; from < rows.Len; from, to = to, to+1 {
			stay := stays[rows.At(from)-first]
			for to < rows.Len && stays[rows.At(to)-first] == stay {
				to++
			}
			if stay > 0 && !yield(Segment{int(s.merged[s.path[rows.At(from)]]), from, to}) {
				return
			}
		}
	}
}

func (s *Segmenter) inTimeOrder(sequence int) iter.Seq[Segment] {
	first, end := s.data.Responses.Bounds(sequence)
	plain := s.data.Bins == nil // so that most rows need only a look at their state
	return func(yield func(Segment) bool) {
		for next := first; next < end; {
			gap := nextLongGap(s.model, s.data.Responses, s.path, next, end)
			for from, to := next, next+1; from < gap.From; from, to = to, to+1 {
				for to < gap.From && (plain && s.path[to] == s.path[from] || s.continues(to)) {
					to++
				}
				if !yield(Segment{int(s.merged[s.path[from]]), from - first, to - first}) {
					return
				}
			}
			next = gap.To
		}
	}
}

// continues reports whether a row belongs to the segment of the row before.
func (s *Segmenter) continues(row int) bool {
	bins := s.data.Bins
	return s.merged[s.path[row]] == s.merged[s.path[row-1]] &&
		(bins == nil || bins[row].Start >= bins[row-1].Start && bins[row].Start-bins[row-1].End <= s.slack)
}

// nextLongGap finds the first run of missing rows in [from, end) that no segment bridges, or an empty one at the end.
func nextLongGap(m *model.Model, data *series.Data, path []uint16, from, end int) series.Span {
	for ; from < end; from++ {
		if len(data.Columns) > 0 {
			skipped := slices.IndexFunc(data.Columns[0].Values[from:end], math.IsNaN)
			if skipped < 0 {
				break
			}
			from += skipped
		}
		to := from
		for to < end && data.Missing(to) {
			to++
		}
		if rows := to - from; rows >= neverBridged || rows > alwaysBridged && float64(rows)*m.Transition.Leaving(int(path[from])) > 1 {
			return series.Span{From: from, To: to}
		}
		from = to
	}
	return series.Span{From: end, To: end}
}
