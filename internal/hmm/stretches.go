package hmm

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/pool"
)

// stretch is some rows of a long sequence, decoded on a guess at what lies on either side.
type stretch struct {
	from         int
	path         []uint16
	entry, exit  []float64 // the scores before its first row and at its last
	gain         float64
	before, last int // the states of the path at those rows
}

// decodeInStretches decodes stretches side by side. Best paths soon merge, so a short run-up
// usually gives the scores at which a stretch begins, and a short run-out the state in which it
// ends. Both are checked against the neighbours, and a stretch is run again where they differ.
func (v *viterbi) decodeInStretches(w *pool.Worker, from int, path []uint16, span int) (total float64, err error) {
	var stretches []stretch
	for first := 1; first < len(path); first += span {
		stretches = append(stretches, stretch{from: from + first, path: path[first:min(first+span, len(path))]})
	}
	stretches[0].entry = slices.Clone(v.Scores)
	spare := sync.Pool{New: func() any { return newViterbi(v.model, v.densities) }}
	err = w.Each(len(stretches), func(w *pool.Worker, i int) error {
		own := spare.Get().(*viterbi)
		defer spare.Put(own)
		return own.guess(w, &stretches[i], span/32, from+len(path))
	})
	for i := 0; i < len(stretches) && err == nil; i++ {
		if s := &stretches[i]; i > 0 && !slices.EqualFunc(s.entry, stretches[i-1].exit, sameScore) {
			s.entry = stretches[i-1].exit
			err = v.guess(w, s, span/32, from+len(path))
		}
		total += stretches[i].gain
	}
	if err != nil {
		return 0, err
	}
	exit := stretches[len(stretches)-1].exit
	state := floats.MaxIdx(exit)
	total += exit[state]
	for _, s := range slices.Backward(stretches) {
		if s.last != state {
			copy(v.Scores, s.entry)
			if _, err := v.advance(w, s.from, s.from+len(s.path), 0); err != nil {
				return 0, err
			}
			s.before = v.trace(s.path, 0, state)
		}
		state = s.before
	}
	path[0] = uint16(state)
	return total, nil
}

func sameScore(a, b float64) bool { return a == b || math.Abs(a-b) < 1e-10 }

// guess decodes a stretch from its entry scores, or from a run-up if it has none. End is that of the sequence.
func (v *viterbi) guess(w *pool.Worker, s *stretch, margin, end int) (err error) {
	if s.entry == nil {
		clear(v.Scores)
		if _, err := v.advance(w, s.from-margin, s.from, 0); err != nil {
			return err
		}
		s.entry = slices.Clone(v.Scores)
	}
	copy(v.Scores, s.entry)
	to := s.from + len(s.path)
	if s.gain, err = v.advance(w, s.from, to, 0); err != nil {
		return err
	}
	s.exit = slices.Clone(v.Scores)
	runOut := make([]uint16, min(margin, end-to))
	if _, err := v.advance(w, to, to+len(runOut), len(s.path)); err != nil {
		return err
	}
	s.last = v.trace(runOut, len(s.path), floats.MaxIdx(v.Scores))
	s.before = v.trace(s.path, 0, s.last)
	return nil
}
