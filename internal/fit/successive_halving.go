package fit

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/hmmd/hmmd/internal/pool"
)

// starter makes the run with a given number from its own random stream, or returns nil if that start is degenerate.
type starter func(w *pool.Worker, number int, random *rand.Rand) *run

// successiveHalving (Karnin, Koren and Somekh, 2013; Jamieson and Talwalkar, 2016) starts count runs,
// and drops the worse half after each round of passes until keep are left. It takes those to their
// end, and adds every run that ended to s.ended.
func (s *search) successiveHalving(w *pool.Worker, count, keep int, newRun starter) error {
	// In passes. Longer rounds judge the runs better, but spend more on those that lose.
	const roundGrowth, longestRound = 3, 24
	active, err := s.startRuns(w, count, newRun)
	var reserve []*run // the best of the eliminated, to replace runs that collapse
	for passes := s.firstRound; len(active) > 0 && err == nil; passes = min(passes+roundGrowth, longestRound) {
		best := bestMerit(s.ended, active)
		for _, r := range active {
			r.rival = best
		}
		err = s.advance(w, active, passes)
		slices.SortStableFunc(active, byMerit)
		screening := len(active) > keep
		var survivors []*run
		for i, r := range active {
			switch {
			case r.stop != "":
				s.ended = append(s.ended, r)
				if !screening && !r.sound() && len(reserve) > 0 && reserve[0].sound() {
					survivors, reserve = append(survivors, reserve[0]), reserve[1:]
				}
			case screening && i > 0 && r.objective() == active[i-1].objective(): // the same start twice
			default:
				survivors = append(survivors, r)
			}
		}
		if stay := max(keep, len(active)/2); len(survivors) > stay {
			reserve = slices.Concat(survivors[stay:], reserve)
			slices.SortStableFunc(reserve, byMerit)
			survivors, reserve = keepFirst(survivors, stay), keepFirst(reserve, 2*keep)
		}
		active = survivors
		if !screening || len(survivors) == 0 {
			active = s.dropOutpaced(survivors)
		}
	}
	slices.SortStableFunc(s.ended, byMerit)
	return err
}

func bestMerit(groups ...[]*run) float64 {
	best := math.Inf(-1)
	for _, runs := range groups {
		for _, r := range runs {
			best = max(best, r.merit())
		}
	}
	return best
}

// keepFirst drops all but some runs. A plain reslice would keep the others in memory.
func keepFirst(runs []*run, count int) []*run {
	return slices.Delete(runs, min(count, len(runs)), len(runs))
}

// dropOutpaced stops the runs that cannot catch up with the best, and returns the others. The best
// may yet collapse, so it also resumes any run that was stopped for a rival that has since fallen back.
func (s *search) dropOutpaced(survivors []*run) (active []*run) {
	all := slices.Concat(s.ended, survivors)
	best := s.screening.goal(bestMerit(all))
	s.ended = nil
	for _, r := range all {
		if r.stop == "" || r.stop == Outpaced {
			r.stop = ""
			if r.outpacedBy(best, stoppingHorizon) {
				r.stop = Outpaced
			}
		}
		if r.stop == "" {
			active = append(active, r)
		} else {
			s.ended = append(s.ended, r)
		}
	}
	return active
}

// startRuns makes the next count runs. Each has a random stream of its own, so workers may make them in any order.
func (s *search) startRuns(w *pool.Worker, count int, newRun starter) ([]*run, error) {
	runs, first := make([]*run, count), s.drawn
	s.drawn += count
	err := w.Each(count, func(w *pool.Worker, i int) error {
		runs[i] = newRun(w, first+i, s.stream(first+i))
		return nil
	})
	return slices.DeleteFunc(runs, func(r *run) bool { return r == nil }), err
}

// stream is the random stream of the run with a given number.
func (s *search) stream(number int) *rand.Rand {
	return rand.New(rand.NewPCG(uint64(s.request.Seed), uint64(s.space.States())<<32|uint64(number)))
}

// Horizons, in updates. Shorter ones spend less on losers, but also give up on runs that are crossing a plateau. A run
// may pause at any pass, and so at the slowest point of its crossing, which calls for the longer horizon.
const stoppingHorizon, pausingHorizon = 150, 1000

// outpacedBy reports whether so many more updates as good as its latest would leave r short of best.
func (r *run) outpacedBy(best, horizon float64) bool {
	const minWindow, maxWindow = 3, 12 // updates over which the pace is averaged
	if r.iterations() < minWindow {
		return false
	}
	latest := max(minWindow, min(r.iterations()/4, maxWindow))
	pace := (r.objective() - r.history[r.iterations()-latest]) / float64(latest)
	return r.search.request.Tolerance > 0 && r.merit()+horizon*pace < best-sameOptimum
}
