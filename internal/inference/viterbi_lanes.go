package inference

import (
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/pool"
)

// A step of Viterbi must wait for the one before, and a few states do not fill the processor meanwhile.
// So the chunks of a long sequence advance together, one in each lane.
const (
	maxLaneStates = 32  // with more, the pointers of all the lanes leave room only for short chunks
	laneSteps     = 256 // at a time; more would push their log-densities out of the cache
)

// laneViterbi decodes adjacent chunks of one length, one in each lane.
type laneViterbi struct {
	*kernel.LaneTrellis
	*laneBlocks
	densities        *densities
	first, span, end int // the first row of the first chunk, the rows of each, and the end of their sequence
	back             []uint16
}

// laneBlocks is the log-densities of some steps: of one lane after another, and interleaved.
type laneBlocks struct{ byLane, byStep kernel.Planes }

var laneBlockBuffers = sync.Pool{New: func() any { return new(laneBlocks) }}

// decodeInLanes is decodeChunk for each of some chunks. It declines unless they are one to a lane and of one length,
// and gives up at an outlier or an impossible row, which need the care of advanceBlock.
func (v *viterbi) decodeInLanes(w *pool.Worker, chunks []viterbiChunk, margin, end int) (done bool, err error) {
	span, states := len(chunks[0].path), len(v.Scores)
	if len(chunks) != lanes || len(chunks[lanes-1].path) != span {
		return false, nil
	}
	s := laneViterbi{LaneTrellis: v.chain.NewLaneTrellis(), densities: v.densities, first: chunks[0].from, span: span, end: end}
	if s.LaneTrellis == nil {
		return false, nil
	}
	s.laneBlocks = laneBlockBuffers.Get().(*laneBlocks)
	defer laneBlockBuffers.Put(s.laneBlocks)
	v.reservePointers((span + margin) * lanes * kernel.PaddedStates(states))
	s.back = v.back
	return s.decode(w, chunks, margin)
}

func (s *laneViterbi) decode(w *pool.Worker, chunks []viterbiChunk, margin int) (done bool, err error) {
	if _, ok, err := s.advance(w, -margin, 0); !ok {
		return false, err
	}
	for l := range chunks {
		if chunks[l].entry == nil {
			chunks[l].entry = s.scoresOf(l)
		}
		for k, score := range chunks[l].entry {
			s.Scores[k][l] = score
		}
	}
	gains, ok, err := s.advance(w, 0, s.span)
	if !ok {
		return false, err
	}
	for l := range chunks {
		chunks[l].gain, chunks[l].exit = gains[l], s.scoresOf(l)
	}
	if _, ok, err := s.advance(w, s.span, s.span+margin); !ok {
		return false, err
	}
	var last [lanes]uint16
	for l := range last {
		last[l] = uint16(floats.MaxIdx(s.scoresOf(l)))
	}
	last = s.Backtrack(make([]uint16, lanes*margin), s.pointersFrom(s.span), last)
	before := s.Backtrack(chunks[0].path[:lanes*s.span], s.back, last)
	for l := range chunks {
		chunks[l].before, chunks[l].last = int(before[l]), int(last[l])
	}
	return true, nil
}

func (s *laneViterbi) scoresOf(lane int) []float64 {
	scores := make([]float64, len(s.Scores))
	for k := range scores {
		scores[k] = s.Scores[k][lane]
	}
	return scores
}

func (s *laneViterbi) pointersFrom(step int) []uint16 {
	return s.back[step*lanes*kernel.PaddedStates(len(s.Scores)):]
}

// advance runs the steps [from, to), which count from each chunk's first row. It keeps the pointers of
// those from 0 on, and returns what it took out of each lane's scores.
func (s *laneViterbi) advance(w *pool.Worker, from, to int) (gains kernel.Row, ok bool, err error) {
	for step := from; step < to; step += laneSteps {
		if err := w.Yield(); err != nil {
			return gains, false, err
		}
		block := s.load(w, step, min(laneSteps, to-step))
		s.Advance(block, s.pointersFrom(max(step, 0))[:block.Len()*block.Count()])
		for l := range gains {
			peak := s.Scores[0][l]
			for k := range s.Scores {
				peak = max(peak, s.Scores[k][l])
			}
			if !(peak > -steepestFall) {
				return gains, false, nil
			}
			for k := range s.Scores {
				s.Scores[k][l] -= peak
			}
			gains[l] += peak
		}
	}
	return gains, true, nil
}

// load gives the log-densities of some steps. A margin may reach before the data or past the sequence's end, and has 0 there.
func (s *laneViterbi) load(w *pool.Worker, step, steps int) kernel.Planes {
	states, apart := len(s.Scores), kernel.Padded(steps)
	s.byLane.Resize(states, lanes*apart)
	s.byStep.Resize(kernel.PaddedStates(states), lanes*apart)
	for l := range lanes {
		block, first := s.byLane.Slice(l*apart, l*apart+steps), s.first+l*s.span+step
		from, to := max(first, 0), min(first+steps, s.end)
		for k := 0; to-from < steps && k < states; k++ {
			clear(block.Plane(k))
		}
		if from < to {
			s.densities.evaluator.LogDensities(w, s.densities.rows, from, block.Slice(from-first, to-first))
		}
	}
	kernel.InterleavePlanes(s.byStep, s.byLane)
	return s.byStep.Slice(0, lanes*steps)
}
