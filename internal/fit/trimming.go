package fit

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/pool"
)

// tryTrimming reruns the best optimum of two states with each state in turn cut down to its surest rows. A skewed state can
// stretch over much of its neighbour's tail, and few starts lead to the optimum in which it is small and leaves that tail alone.
// With more states, split and merge makes such moves.
func (s *search) tryTrimming(w *pool.Worker) error {
	l, err := s.newLeader(w, s.ended[0])
	if err != nil {
		return err
	}
	return s.successiveHalving(w, 2, 2, func(w *pool.Worker, number int, random *rand.Rand) *run {
		return s.trim(w, l, number%2, random)
	})
}

// trim gives the rows that are least surely in a state to the other one.
func (s *search) trim(w *pool.Worker, l leader, state int, random *rand.Rand) *run {
	const (
		kept      = 0.33 // of the state's weight; with more, EM returns to the same optimum
		loosening = 0.3
	)
	m, weights := s.space.Copy(l.run.current), l.weights(2)
	own, other := weights.Plane(state), weights.Plane(1-state)
	left := kept * floats.Sum(own)
	for _, row := range descending(own) {
		left -= own[row]
		if left < 0 {
			own[row], other[row] = 0, 1
		}
	}
	m.Start[0], m.Start[1] = 1, 1
	loosen(m, loosening)
	s.fitToSample(w, m, weights, random)
	return s.admit(w, "trimmed", m, false)
}
