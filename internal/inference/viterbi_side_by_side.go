package inference

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/pool"
)

// A step of Viterbi must wait for the one before, and with few states the processor is idle for most of that time.
// So several chunks advance together, as copies of the chain in one trellis, with no moves between them.
const sideBySideStates = 2 * lanes // in all the copies; with more, the arithmetic takes longer than the wait

// blockSteps is few enough that the log-densities or pointers of all the copies stay in the nearest cache.
const blockSteps = 256

// copiesToDecode is how many chunks advance together. It divides maxViterbiGroups.
func copiesToDecode(states int) int {
	copies := 4
	for copies > 1 && copies*states > sideBySideStates {
		copies /= 2
	}
	return copies
}

// sideBySide is the memory in which one worker decodes some chunks of one length together.
type sideBySide struct {
	viterbi                // over the states of all the copies
	states  int            // of one copy
	readers []*densities   // for each copy
	block   kernel.Planes  // their log-densities
	chunks  []viterbiChunk // one to a copy
}

// newSideBySide returns nil if the chain has no copies to decode.
func newSideBySide(v *viterbi, copies int) *sideBySide {
	if copies == 1 {
		return nil
	}
	s := &sideBySide{viterbi: viterbi{Trellis: v.chain.NewTrellisOfCopies(copies)}, states: len(v.Scores)}
	if s.Trellis == nil {
		return nil
	}
	for range copies {
		s.readers = append(s.readers, v.densities.fork())
	}
	return s
}

// decodeChunks is decodeChunk for each of some chunks. It declines unless they are one to a copy and of one length,
// and gives up at an outlier or an impossible row, which need the care of advanceBlock.
func (s *sideBySide) decodeChunks(w *pool.Worker, chunks []viterbiChunk, margin, end int) (done bool, err error) {
	span := len(chunks[0].path)
	if s == nil || len(chunks) != len(s.readers) || len(chunks[len(chunks)-1].path) != span {
		return false, nil
	}
	s.chunks = chunks
	s.reservePointers(span + margin)
	defer s.returnPointers()
	clear(s.Scores)
	if _, ok, err := s.advanceCopies(w, -margin, 0, end); !ok {
		return false, err
	}
	for c := range chunks {
		if chunks[c].entry == nil {
			chunks[c].entry = slices.Clone(s.scoresOf(c))
		}
		copy(s.scoresOf(c), chunks[c].entry)
	}
	gains, ok, err := s.advanceCopies(w, 0, span, end)
	if !ok {
		return false, err
	}
	for c := range chunks {
		chunks[c].gain, chunks[c].exit = gains[c], slices.Clone(s.scoresOf(c))
	}
	if _, ok, err := s.advanceCopies(w, span, span+margin, end); !ok {
		return false, err
	}
	ahead := make([]uint16, margin)
	for c := range chunks {
		chunks[c].last = s.backtrack(ahead, span, c*s.states, floats.MaxIdx(s.scoresOf(c)))
		chunks[c].before = chunks[c].last
	}
	for to := span; to > 0; to -= blockSteps {
		from := max(to-blockSteps, 0)
		for c := range chunks {
			chunks[c].before = s.backtrack(chunks[c].path[from:to], from, c*s.states, chunks[c].before)
		}
	}
	return true, nil
}

func (s *sideBySide) scoresOf(c int) []float64 { return s.Scores[c*s.states:][:s.states] }

// advanceCopies runs the steps [from, to), which count from each chunk's first row. It keeps the pointers of
// those from 0 on, and returns what it took out of each copy's scores.
func (s *sideBySide) advanceCopies(w *pool.Worker, from, to, end int) (gains []float64, ok bool, err error) {
	gains = make([]float64, len(s.chunks))
	for step := from; step < to; step += blockSteps {
		s.block.Resize(len(s.Scores), min(blockSteps, to-step))
		for c := range s.chunks {
			if err := s.fill(w, c, s.chunks[c].from+step, end); err != nil {
				return nil, false, err
			}
		}
		s.Advance(s.block, s.back[max(step, 0)*len(s.Scores):][:s.block.Len()*len(s.Scores)])
		for c := range s.chunks {
			peak := slices.Max(s.scoresOf(c))
			if !(peak > -steepestFall) {
				return nil, false, nil
			}
			floats.AddConst(-peak, s.scoresOf(c))
			gains[c] += peak
		}
	}
	return gains, true, nil
}

// fill gives a copy the log-densities from a row on. A margin may reach before the data or past the sequence's end,
// and then has 0 there.
func (s *sideBySide) fill(w *pool.Worker, c, first, end int) error {
	last := first + s.block.Len()
	for k := 0; (first < 0 || last > end) && k < s.states; k++ {
		clear(s.block.Plane(c*s.states + k))
	}
	for row := max(first, 0); row < min(last, end); {
		block, err := s.readers[c].from(w, row, min(last, end))
		if err != nil {
			return err
		}
		for k := range s.states {
			copy(s.block.Plane(c*s.states + k)[row-first:], block.Plane(k))
		}
		row += block.Len()
	}
	return nil
}
