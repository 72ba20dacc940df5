package inference

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/pool"
)

// marginsInSpan sets the length of the burn-in and the look-ahead. Longer ones are wrong less often, but every chunk pays for them.
const marginsInSpan = 32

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
	copies, margin, end := copiesToDecode(len(v.Scores)), span/marginsInSpan, from+len(path)
	alone := sync.Pool{New: func() any { return newViterbi(v.model, v.densities) }}
	together := sync.Pool{New: func() any { return newSideBySide(v, copies) }}
	groups := slices.Collect(slices.Chunk(chunks, copies))
	err = w.Each(len(groups), func(w *pool.Worker, i int) error {
		wide := together.Get().(*sideBySide)
		defer together.Put(wide)
		done, err := wide.decodeChunks(w, groups[i], margin, end)
		if done || err != nil {
			return err
		}
		own := alone.Get().(*viterbi)
		defer alone.Put(own)
		defer own.returnPointers()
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
			s.before = v.backtrack(s.path, 0, 0, state)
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
	v.reservePointers(len(s.path) + margin)
	s.gain, err = v.advance(w, s.from, to, 0)
	if err != nil {
		return err
	}
	s.exit = slices.Clone(v.Scores)
	ahead := make([]uint16, min(margin, end-to))
	if _, err := v.advance(w, to, to+len(ahead), len(s.path)); err != nil {
		return err
	}
	s.last = v.backtrack(ahead, len(s.path), 0, floats.MaxIdx(v.Scores))
	s.before = v.backtrack(s.path, 0, 0, s.last)
	return nil
}
