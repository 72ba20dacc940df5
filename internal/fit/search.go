package fit

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/hmmd/hmmd/internal/hmm"
	"github.com/hmmd/hmmd/internal/pool"
)

// search looks for the best optimum with one number of states. It works in rounds, and decides
// only between them, so its course does not depend on the number of workers.
type search struct {
	*problem
	space    *hmm.Space
	progress *Progress
	restarts int
	hint     *hmm.Model // a model of related data, or nil

	drawn int    // starts so far; each has its own random stream
	ended []*run // best first

	model         *hmm.Model // the best, with its states in their final order
	logLikelihood float64    // of the data alone under it
}

// find searches with a number of states.
func (p *problem) find(w *pool.Worker, states int, progress *Progress, hint *hmm.Model) (*search, error) {
	space, _, err := p.newSpace(states)
	if err != nil {
		return nil, err
	}
	s := &search{problem: p, space: space, progress: progress, restarts: p.options.Restarts, hint: hint}
	switch {
	case states == 1, p.fullyLabelled(), s.restarts == 0 && space.Whole():
		s.restarts = 1
	case s.restarts == 0:
		s.restarts = defaultRestarts
	}
	progress.addRestarts(0, s.restarts)
	if err := s.explore(w); err != nil {
		return nil, err
	}
	progress.addRestarts(s.restarts, 0)
	return s, s.conclude(w)
}

func (s *search) explore(w *pool.Worker) error {
	if s.restarts == 1 {
		_, err := s.contest(w, 1, 1, s.newStart)
		return err
	}
	for attempt := 0; attempt < 3 && s.soundEnds() < (s.restarts+1)/2; attempt++ {
		if _, err := s.contest(w, s.poolSize(), s.restarts, s.newStart); err != nil {
			return err
		}
	}
	return s.improve(w)
}

func (s *search) soundEnds() (count int) {
	for _, r := range s.ended {
		if r.sound() {
			count++
		}
	}
	return count
}

// effort is the share of a full search that the size of the problem allows. Long data has few
// optima that matter, and tells them apart early.
func (s *search) effort() float64 {
	const affordable = 4e5 // multiplications in a pass
	states := float64(s.space.States())
	cost := float64(s.stream.Data.Len()) * states * (states + 8 + float64(len(s.stream.Data.Columns)))
	return min(1, math.Sqrt(affordable/cost)) * float64(s.restarts) / defaultRestarts
}

func (s *search) poolSize() int {
	full := min(max(64, 48*(s.space.States()-1)), 320)
	return max(2*s.restarts, int(float64(full)*s.effort()))
}

// maker makes the run with a number, or returns nil.
type maker func(number int, random *rand.Rand) *run

// contest makes some runs, halves them after ever longer rounds down to keep, and takes those
// to the end. It adds what ended to s.ended, and returns it too.
func (s *search) contest(w *pool.Worker, count, keep int, newRun maker) ([]*run, error) {
	const firstRound, roundGrowth, longestRound = 6, 3, 18
	active, err := s.draw(w, count, newRun)
	var ended, reserve []*run
	for passes := firstRound; len(active) > 0 && err == nil; passes = min(passes+roundGrowth, longestRound) {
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
	return ended, err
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
