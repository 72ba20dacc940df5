package inference

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/pool"
)

// marginsInSpan sets the length of the burn-in and the look-ahead. Longer ones are wrong less often, but every chunk pays for them.
const marginsInSpan = 20

// maxViterbiPointers is about the most that a worker holds, unless there are so many states that a short span has more.
const maxViterbiPointers = 1 << 20

// viterbiSpan is the length of the chunks into which some steps are cut. Longer ones have longer margins, and
// shorter ones occupy more workers.
func viterbiSpan(steps, states int) int {
	const minSpan, minLaneSpan, ampleLaneGroups = 4096, 2560, 4
	if chunksTogether(states) == 1 || steps < lanes*minLaneSpan {
		return max(min(steps/maxViterbiGroups, maxViterbiPointers/states), minSpan)
	}
	groups := max(min(steps/(lanes*minLaneSpan), ampleLaneGroups), ceilDiv(steps, maxViterbiPointers/kernel.PaddedStates(states)))
	return steps / (groups * lanes) // which fills every lane, and leaves a few steps over
}

// chunksTogether is how many a worker takes at a time.
func chunksTogether(states int) int {
	if states > maxLaneStates {
		return 1
	}
	return lanes
}

// viterbiChunk is some rows of a long sequence, decoded on a guess at what lies on either side.
type viterbiChunk struct {
	from         int
	path         []uint16
	entry, exit  []float64 // the scores before its first row and at its last
	gain         float64
	before, last int // the states of the path at those rows
}

// decodeInParallel decodes chunks side by side. Best paths soon merge, so a short burn-in
// usually gives the scores at which a chunk begins, and a short look-ahead the state in which it
// ends. Both are checked against the neighbours, and a chunk is run again where they differ.
func (v *viterbi) decodeInParallel(w *pool.Worker, from int, path []uint16, span int) (total float64, err error) {
	var chunks []viterbiChunk
	for first := 1; first < len(path); first += span {
		chunks = append(chunks, viterbiChunk{from: from + first, path: path[first:min(first+span, len(path))]})
	}
	chunks[0].entry = slices.Clone(v.Scores)
	together, margin, end := chunksTogether(len(v.Scores)), span/marginsInSpan, from+len(path)
	decoders := sync.Pool{New: func() any { return newViterbi(v.model, v.chain, v.densities) }}
	groups := slices.Collect(slices.Chunk(chunks, together))
	err = w.Each(len(groups), func(w *pool.Worker, i int) error {
		own := decoders.Get().(*viterbi)
		defer decoders.Put(own)
		defer own.returnPointers()
		done, err := own.decodeInLanes(w, groups[i], margin, end)
		if done {
			return nil
		}
		for c := 0; c < len(groups[i]) && err == nil; c++ {
			err = own.decodeChunk(w, &groups[i][c], margin, end)
		}
		return err
	})
	for i := 0; i < len(chunks) && err == nil; i++ {
		if s := &chunks[i]; i > 0 && !slices.EqualFunc(s.entry, chunks[i-1].exit, sameScore) {
			s.entry = chunks[i-1].exit
			err = v.decodeChunk(w, s, margin, end)
		}
		total += chunks[i].gain
	}
	if err != nil {
		return 0, err
	}
	exit := chunks[len(chunks)-1].exit
	state := floats.MaxIdx(exit)
	total += exit[state]
	for _, s := range slices.Backward(chunks) {
		if s.last != state {
			copy(v.Scores, s.entry)
			if _, err := v.advance(w, s.from, s.from+len(s.path), 0); err != nil {
				return 0, err
			}
			s.before = v.backtrack(s.path, 0, state)
		}
		state = s.before
	}
	path[0] = uint16(state)
	return total, nil
}

func sameScore(a, b float64) bool { return a == b || math.Abs(a-b) < 1e-10 }

// decodeChunk decodes a chunk from its entry scores, or from a burn-in if it has none. End is that of the sequence.
func (v *viterbi) decodeChunk(w *pool.Worker, s *viterbiChunk, margin, end int) (err error) {
	if s.entry == nil {
		clear(v.Scores)
		if _, err := v.advance(w, s.from-margin, s.from, 0); err != nil {
			return err
		}
		s.entry = slices.Clone(v.Scores)
	}
	copy(v.Scores, s.entry)
	to := s.from + len(s.path)
	v.reservePointers((len(s.path) + margin) * len(v.Scores))
	s.gain, err = v.advance(w, s.from, to, 0)
	if err != nil {
		return err
	}
	s.exit = slices.Clone(v.Scores)
	ahead := make([]uint16, min(margin, end-to))
	if _, err := v.advance(w, to, to+len(ahead), len(s.path)); err != nil {
		return err
	}
	s.last = v.backtrack(ahead, len(s.path), floats.MaxIdx(v.Scores))
	s.before = v.backtrack(s.path, 0, s.last)
	return nil
}
