package fit

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/hmmd/hmmd/internal/diagnose"
	"github.com/hmmd/hmmd/internal/pool"
)

// On large data, a selection would spend nearly all its time on numbers of states that lose. Their likelihood is a flat
// ridge, along which runs crawl and never agree. So it takes the numbers in ascending order, and screens each with a short
// search from splits of the one before. Only a number that comes near to winning is then searched in full.

// screens reports whether the selection is of that kind. Where the states are tied to the caller's numbering, or dwell
// sizes are still to be found, a split says little of what a full search would reach. Nor does it for a column of
// symbols, which often hides a cycle, such as a gene's codons, that no split leads to and few fresh starts find.
func (s *selector) screens() bool {
	r, training := &s.plan.request, s.plan.training
	return training.observations > smallRows && r.Criterion != HeldOut && !r.ordered() && r.Dwell != NegativeBinomial &&
		r.Accelerate && r.Tolerance > 0 && training.restarts > 1 && !training.layout.Type.Family().Support.Symbolic
}

// screenAndFit fits candidates in ascending order, and adds them to the selection.
func (s *selector) screenAndFit(w *pool.Worker, candidates []*candidate) error {
	for _, c := range candidates {
		fewer := s.withStates(c.search.space.States() - 1)
		if err := s.screenAfter(w, c, fewer); err != nil {
			return err
		}
		if err := s.fit(w, c); err != nil {
			return err
		}
		s.add(c)
		// What a contender has gained may have been within reach of a smaller number, whose screen missed it.
		for below := fewer; !c.search.cutShort && below != nil && below.search.cutShort; below = s.withStates(below.summary.States - 1) {
			below.search.cutShort = false
			if err := s.fit(w, below); err != nil {
				return err
			}
		}
	}
	return nil
}

// screenAfter screens a candidate from the one with a state fewer, unless it is near enough to the best so far for a
// screen to be unsafe: that is so if the best's restarts disagree, or if its residuals show dynamics that it lacks.
func (s *selector) screenAfter(w *pool.Worker, c, fewer *candidate) error {
	const (
		near      = 2    // states beyond the best; a hidden cycle can need several before it gains anything
		agreement = 0.8  // of the restarts
		level     = 1e-3 // how often a true model costs those full searches in vain
	)
	if fewer == nil {
		return nil
	}
	best := s.ranked(s.plan.request.Criterion)[0]
	if c.search.space.States() <= best.summary.States+near {
		if float64(best.search.agreeing) < agreement*float64(len(best.search.ended)) {
			return nil
		}
		if p, err := best.testResiduals(w); err != nil || p < level {
			return err
		}
	}
	return c.search.screen(w, fewer.search, s.contention(c))
}

// testResiduals gives the p-value of the portmanteau test of the candidate's model, which it computes once.
func (c *candidate) testResiduals(w *pool.Worker) (float64, error) {
	if c.tested == c.search.model {
		return c.portmanteau, nil
	}
	bound, err := c.search.bind(w, c.search.model)
	if err != nil {
		return 0, err
	}
	c.tested = c.search.model
	c.portmanteau, err = diagnose.Portmanteau(w, bound, c.search.request.Seed)
	return c.portmanteau, err
}

func (s *selector) withStates(states int) *candidate {
	if i := slices.IndexFunc(s.candidates, func(c *candidate) bool { return c.summary.States == states }); i >= 0 {
		return s.candidates[i]
	}
	return nil
}

// contention is the merit at which a candidate deserves a full search: part of the way from the best candidate's to a win.
func (s *selector) contention(c *candidate) float64 {
	const share = 0.6 // less searches more numbers in vain; chance alone goes about a quarter of the way
	by := s.plan.request.Criterion
	best := s.ranked(by)[0]
	unfitted := candidate{summary: Candidate{Criteria: c.search.criteria(best.search.logLikelihood)}}
	return best.search.explored.merit() + share*(unfitted.plainCost(by)-best.plainCost(by))/2
}

// screen runs a short search from splits of the best model with one state fewer, and from a few fresh starts.
// The search is cut short there, unless a run reaches the merit of contention.
func (s *search) screen(w *pool.Worker, fewer *search, contention float64) error {
	const fresh = 4 // at the default number of restarts
	if math.IsNaN(contention) || s.hurried() {
		return nil
	}
	s.enter(Searching)
	s.screening = &screening{fewer.explored.merit(), contention}
	err := s.trySplits(w, fewer)
	if err == nil { // fresh starts begin far below the splits, and so have a race of their own
		err = s.successiveHalving(w, fresh, finalists, s.newStart)
	}
	s.cutShort = len(s.ended) > 0 && len(s.ended[0].history) > 0 && s.ended[0].merit() < contention
	s.screening = nil
	return err
}

// trySplits races starts that each split a state of the best model with one state fewer.
func (s *search) trySplits(w *pool.Worker, fewer *search) error {
	const minSplits = 8 // at the default number of restarts
	l, err := fewer.newLeader(w, fewer.explored)
	if err != nil {
		return err
	}
	s.firstRound = shortRound
	splits := max(minSplits, len(l.toSplit)) * max(1, s.restarts/defaultRestarts)
	return s.successiveHalving(w, splits, finalists, func(w *pool.Worker, number int, random *rand.Rand) *run {
		return s.splitOnly(w, l, l.toSplit[number%len(l.toSplit)], random)
	})
}

// screening holds the merits by which the runs of a screen are judged.
type screening struct{ fewer, contention float64 }

// goal gives the merit that runs must be able to reach, given that of the best so far. Until one has matched the model with a
// state fewer, they only race each other, so that a candidate's likelihood is not reported below that one's.
func (g *screening) goal(best float64) float64 {
	switch {
	case g == nil || best < g.fewer:
		return best
	case best < g.contention:
		return g.contention
	}
	return math.Inf(1) // the question is settled, and the full search takes over
}

// exploreInFull searches as if there had been no screen, so that a number of states gets the same fit in a selection as
// on its own. The screen's best run goes on only if it is ahead of all that this finds.
func (s *search) exploreInFull(w *pool.Worker) error {
	screened := s.ended
	s.ended, s.drawn = nil, 0
	if err := s.explore(w); err != nil || len(screened) == 0 || len(s.ended) > 0 && !screened[0].beats(s.ended[0]) {
		return err
	}
	err := s.successiveHalving(w, 1, 1, func(w *pool.Worker, _ int, _ *rand.Rand) *run {
		return s.resume(w, screened[0].start, screened[0].current)
	})
	if err != nil {
		return err
	}
	return s.localSearch(w)
}
