package fit

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/hmmd/hmmd/internal/pool"
)

// maker makes the run with a number, or returns nil.
type maker func(number int, random *rand.Rand) *run

// contest makes some runs, halves them after ever longer rounds down to keep, and takes those
// to the end. It adds what ended to s.ended.
func (s *search) contest(w *pool.Worker, count, keep int, newRun maker) error {
	const roundGrowth, longestRound = 3, 24
	active, err := s.draw(w, count, newRun)
	var ended, reserve []*run
	for passes := s.firstRound; len(active) > 0 && err == nil; passes = min(passes+roundGrowth, longestRound) {
		err = w.Each(len(active), func(w *pool.Worker, i int) error { return active[i].advance(w, passes) })
		slices.SortStableFunc(active, byMerit)
		best, screening, entered := s.bestObjective(active, ended), len(active) > keep, len(active)
		var going []*run
		for i, r := range active {
			if r.stop == "" && !screening && r.outpacedBy(best, passes) {
				r.stop = Outpaced
			}
			switch {
			case r.stop != "":
				ended = append(ended, r)
			case screening && i > 0 && r.objective() == active[i-1].objective(): // the same start twice
			default:
				going = append(going, r)
			}
			if !screening && r.stop != "" && !r.sound() && len(reserve) > 0 && reserve[0].sound() {
				going, reserve = append(going, reserve[0]), reserve[1:]
			}
		}
		active = going
		if stay := max(keep, entered/2); len(going) > stay {
			active, reserve = going[:stay], slices.Concat(going[stay:], reserve)
			slices.SortStableFunc(reserve, byMerit)
			reserve = reserve[:min(len(reserve), 2*keep)]
		}
	}
	s.ended = append(s.ended, ended...)
	slices.SortStableFunc(s.ended, byMerit)
	return err
}

func (s *search) draw(w *pool.Worker, count int, newRun maker) ([]*run, error) {
	runs, first := make([]*run, count), s.drawn
	s.drawn += count
	err := w.Each(count, func(_ *pool.Worker, i int) error {
		random := rand.New(rand.NewPCG(uint64(s.options.Seed), uint64(s.space.States())<<32|uint64(first+i)))
		runs[i] = newRun(first+i, random)
		return nil
	})
	return slices.DeleteFunc(runs, func(r *run) bool { return r == nil }), err
}

// bestObjective is that of the best sound run that has ended: one still going may yet collapse.
func (s *search) bestObjective(groups ...[]*run) float64 {
	best := math.Inf(-1)
	for _, r := range slices.Concat(append(groups, s.ended)...) {
		if r.sound() && r.stop != "" {
			best = max(best, r.objective())
		}
	}
	return best
}

// outpacedBy reports whether many more rounds as good as its last would leave r short of best.
func (r *run) outpacedBy(best float64, passes int) bool {
	const rounds = 20
	lately := r.objective() - r.history[max(0, len(r.history)-1-passes/2)]
	return r.options.Tolerance > 0 && r.objective()+rounds*lately < best-sameOptimum
}

// sameOptimum is the difference in the objective within which two runs agree.
const sameOptimum = 0.01
