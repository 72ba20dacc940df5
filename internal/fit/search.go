package fit

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/pool"
)

// search looks for the best optimum with one number of states. It works in rounds, and decides
// only between them, so its course does not depend on the number of workers.
type search struct {
	*problem // shared with the searches of other numbers of states

	space       *model.Space
	progress    *searchProgress
	delegate    Delegate
	restarts    int
	hint        *model.Model // a model of related data, or nil
	pseudocount float64      // on the emissions, in place of the request's; or 0

	firstRound int    // passes before the first halving
	drawn      int    // starts so far; each has its own random stream
	ended      []*run // best first
	agreeing   int    // restarts that reached the best optimum
	repeated   bool   // a second restart reached it, or came near
	explored   *run   // the best before its variances were refined

	screening *screening // during a screen
	cutShort  bool       // the screen showed that this number of states cannot win a selection

	model         *model.Model // the best, with its states in their final order
	logLikelihood float64      // of the data alone under it
	separated     separations  // of the model, once it has a result
}

// newSearch prepares a search with a number of states, and announces it to the fit's progress.
func (p *problem) newSearch(w *pool.Worker, states int, progress *Progress, delegate Delegate) (*search, error) {
	const passesPerRestart = 40 // about half of what a search takes whose first attempt agrees
	space, _, err := p.newSpace(w, states)
	if err != nil {
		return nil, err
	}
	s := &search{problem: p, space: space, delegate: delegate, restarts: p.restarts}
	switch {
	case (states == 1 || p.fullyLabelled()) && !p.estimator.Latent(), s.restarts == 0 && space.Complete():
		s.restarts = 1
	case s.restarts == 0:
		s.restarts = defaultRestarts
	}
	work := float64(s.restarts*passesPerRestart) * s.passCost(states)
	s.progress = progress.add(&searchProgress{states: states, refit: p.refit, restarts: s.restarts, expectedWork: work})
	return s, nil
}

// find runs the search, and sets its model.
func (s *search) find(w *pool.Worker) error {
	defer s.progress.finish()
	if !s.cutShort {
		if err := s.exploreInFull(w); err != nil {
			return err
		}
	}
	s.agreeing, s.repeated = s.countAgreeing(), s.confirmed()
	if len(s.ended) > 0 {
		s.explored = s.ended[0]
	}
	if err := s.refine(w); err != nil {
		return err
	}
	if err := s.tryPrevious(w); err != nil {
		return err
	}
	return s.conclude(w)
}

// findFrom takes one run to its end from a model of other data, in place of a search. It does not conclude.
func (s *search) findFrom(w *pool.Worker, m *model.Model) error {
	s.firstRound = longestFirstRound
	err := s.successiveHalving(w, 1, 1, func(w *pool.Worker, _ int, _ *rand.Rand) *run { return s.resume(w, "", m) })
	if err != nil {
		return err
	}
	return s.refine(w)
}

// refine settles what the runs of a search leave open in the best one.
func (s *search) refine(w *pool.Worker) error {
	if err := s.searchDwellSizes(w); err != nil {
		return err
	}
	return s.refineVariances(w)
}

// enter reports a stage, unless it is part of the search of a sample.
func (s *search) enter(stage Stage) {
	if s.subsampleRows > 0 {
		stage = SearchingSample
	}
	s.progress.enter(stage)
}

// The passes before the first halving. Longer rounds are fairer to slow starters.
const shortRound, longestFirstRound = 6, 24

// explore repeats an attempt, which is successive halving of new starts and then local search, until
// enough runs agree on the best optimum. Where few find it, a better one is likely to be hiding too.
func (s *search) explore(w *pool.Worker) error {
	const (
		maxExtraAttempts = 7 // at full effort; more find rarer optima, but only where runs disagree
		enoughRepeats    = 3 // attempts that end at one optimum, after which more are unlikely to beat it
	)
	s.firstRound = shortRound
	s.enter(Searching)
	if s.restarts == 1 {
		return s.successiveHalving(w, 1, 1, s.newStart)
	}
	if s.subsampleRows == 0 {
		if enough, err := s.searchSubsample(w); enough || err != nil {
			return err
		}
	}
	if s.guided() {
		if err := s.searchGuided(w); err != nil || !s.thorough() || s.settled() {
			return err
		}
	}
	effort := s.effort()
	starts := max(2*s.restarts, s.scaled(fullStarts(s.space.States())))
	repeats := 0 // attempts that ended at the best optimum
	for range 1 + int(math.Round(maxExtraAttempts*effort*effort)) {
		earlier := s.ended
		s.ended = nil
		s.enter(Searching)
		if err := s.successiveHalving(w, starts, s.restarts, s.newStart); err != nil {
			return err
		}
		if s.hurried() {
			return nil
		}
		s.enter(Improving)
		if err := s.localSearch(w); err != nil {
			return err
		}
		switch {
		case len(s.ended) == 0:
		case len(earlier) == 0 || s.ended[0].beats(earlier[0]):
			repeats = 1
		case !earlier[0].beats(s.ended[0]):
			repeats++
		}
		s.ended = append(earlier, s.ended...)
		slices.SortStableFunc(s.ended, byMerit)
		s.ended = keepFirst(s.ended, s.restarts)
		if s.settled() || repeats == enoughRepeats {
			break
		}
		// Early screening favours starts that climb fast, so each attempt is more patient than the last.
		s.firstRound = min(s.firstRound+shortRound, longestFirstRound)
	}
	return nil
}

// hurried reports whether restarts are cut so short that comparing optima makes no sense.
func (s *search) hurried() bool {
	const minIterations = 20 // with fewer, most runs stop far from any optimum
	return s.request.MaxIterations < minIterations
}

// settled reports whether enough runs reached the best optimum.
func (s *search) settled() bool {
	const enoughRuns = 6 // more are surer of the optimum, and take more attempts
	if s.guided() && !s.thorough() {
		return s.confirmed()
	}
	return s.countAgreeing() >= min(enoughRuns, s.restarts/2+1)
}

// confirmed reports whether a second restart ended at or near the best optimum. A large model has many optima that differ
// only in a rare move or symbol, so its restarts seldom agree exactly, and the margin grows with its parameters.
func (s *search) confirmed() bool {
	const fraction = 0.2 // of the standard deviation of what so many parameters gain by chance; more confirms worse optima
	margin := sameOptimum
	if s.guided() {
		margin = fraction * math.Sqrt(float64(s.space.Free)/2)
	}
	return len(s.ended) > 1 && s.ended[1].merit() >= s.ended[0].merit()-margin
}

// conclude takes the best run's model, orders and names its states, and scores it on the data without labels.
func (s *search) conclude(w *pool.Worker) (err error) {
	if len(s.ended) == 0 {
		return fault.Errorf(fault.Unfittable, "observations: the data is too degenerate for %s", fault.Count(s.space.States(), "state"))
	}
	best := s.ended[0]
	if len(best.history) == 0 {
		return fault.Errorf(fault.Impossible, "initial_params, labels or topology give probability zero to the data at %s",
			s.nameRow(max(best.impossibleAt, 0)))
	}
	s.ended, s.logLikelihood = keepFirst(s.ended, s.restarts), best.logLikelihood
	if s.request.Initial.Emission.Fields == nil {
		best.current.Emission.On(w).SortComponents()
	}
	s.model, err = best.current.Reordered(w, s.order(best.current))
	if err != nil {
		return err
	}
	s.model.Names, s.model.Recipe = s.request.StateNames, s.request.Recipe
	if s.data.Labels == nil {
		return nil
	}
	bound, err := s.bind(w, s.model)
	if err != nil {
		return err
	}
	scores, err := bound.Score(w)
	s.logLikelihood = floats.Sum(scores)
	return err
}

// countAgreeing counts the restarts that reached the best optimum.
func (s *search) countAgreeing() (count int) {
	for _, r := range s.ended[:min(s.restarts, len(s.ended))] {
		if len(r.history) > 0 && !s.ended[0].beats(r) {
			count++
		}
	}
	return count
}
