package fit

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

// localSearch changes the best optima in ways that EM cannot, and reruns EM from there, for as long
// as that gains. It splits and merges states, redraws mixture components, and tries other first states.
func (s *search) localSearch(w *pool.Worker) error {
	// More rounds and moves escape more local optima, at the cost of a short run for each move.
	const (
		minRounds, maxPatience     = 8, 2
		movesPerState, maxStates   = 14, 8 // states beyond which a round gets no more moves
		minMoves, maxUnscaledMoves = 6, 24 // at any effort, a round tries a move for each state, within these bounds
		movesPerSurvivor           = 12
		redrawsPerState            = 4
	)
	states := s.space.States()
	patience := min(states/8, maxPatience) // rounds without a gain: many states allow more moves than one round tries
	for round := 0; round < max(minRounds, states/2) && len(s.ended) > 0 && len(s.ended[0].history) > 0; round++ {
		best, before := s.ended[0], slices.Clone(s.ended)
		leaders, err := s.leaders(w)
		if err != nil {
			return err
		}
		if states > 2 {
			count := max(minMoves, min(states, maxUnscaledMoves), s.scaled(movesPerState*min(states-2, maxStates)))
			err = s.successiveHalving(w, count, 1+count/movesPerSurvivor, func(w *pool.Worker, number int, random *rand.Rand) *run {
				return s.move(w, leaders[number%len(leaders)], random)
			})
		}
		if states == 2 && s.layout.Skewed() {
			err = s.tryTrimming(w)
		}
		if err == nil && s.estimator.Latent() {
			err = s.successiveHalving(w, max(redrawsPerState, s.scaled(redrawsPerState*states)), finalists, func(w *pool.Worker, number int, random *rand.Rand) *run {
				return s.redrawComponents(w, s.ended[0], number%states, random)
			})
		}
		if err == nil && len(s.chunks.Data.Ends) <= states && s.request.StartType != StationaryStart {
			err = s.tryStartStates(w)
		}
		if err != nil {
			return err
		}
		// Moves from one leader are not independent restarts, and must not count as agreeing. Only the best is kept.
		gains := slices.DeleteFunc(s.ended, func(r *run) bool { return !r.beats(best) })
		s.ended = append(keepFirst(gains, 1), before...)
		if len(gains) > 0 {
			continue
		}
		patience--
		if patience < 0 {
			break
		}
	}
	return nil
}

// distinct gives up to count of the best runs that ended at different optima.
func (s *search) distinct(count int) []*run {
	const hopeless = 10 // nats behind the best, from which one move is unlikely to win
	runs := s.ended[:1:1]
	for _, r := range s.ended[1:] {
		if len(runs) < count && runs[len(runs)-1].beats(r) && r.merit() > runs[0].merit()-hopeless {
			runs = append(runs, r)
		}
	}
	return runs
}

// tryStartStates reruns the best optima from other first states, the most plausible if they are
// many. EM drives the start vector into a corner early, and then never leaves it.
func (s *search) tryStartStates(w *pool.Worker) error {
	const (
		opening            = 64   // rows that rank the first states; later ones say little about them
		minTried, maxTried = 2, 8 // states for each optimum, at a run each
	)
	data := s.chunks.Data
	head, err := s.newChunks(w, data.Select([]series.Span{{To: min(opening, data.Ends[0])}}), nil)
	if err != nil {
		return err
	}
	var starts []*run
	pass := inference.NewPass()
	defer pass.Release()
	for _, from := range s.distinct(finalists) {
		resumed, plausibility := s.resume(w, "", from.current), make([]float64, s.space.States())
		if resumed == nil {
			continue
		}
		err := pass.Smooth(w, resumed.next, head, func(row int, probabilities []float64) {
			if row == 0 {
				copy(plausibility, probabilities)
			}
		})
		if err != nil {
			return err
		}
		for _, state := range descending(plausibility)[:min(len(plausibility), max(minTried, s.scaled(maxTried)))] {
			starts = append(starts, s.restartIn(w, state, from))
		}
	}
	first := s.drawn
	return s.successiveHalving(w, len(starts), finalists, func(_ *pool.Worker, number int, _ *rand.Rand) *run { return starts[number-first] })
}

// finalists is how many runs of a small set of variants go to their end: the best, and a reserve in case it collapses.
const finalists = 2

// restartIn copies the model of a run with another first state. It gives nil if the chain begins there already, or may not.
func (s *search) restartIn(w *pool.Worker, state int, from *run) *run {
	const certain, loosening = 0.99, 0.01 // a little loosening lets the chain leave its new first state
	if from.current.Start[state] > certain {
		return nil
	}
	m := s.space.Copy(from.current)
	clear(m.Start)
	m.Start[state] = 1
	loosen(m, loosening)
	if s.space.Admit(w, m, false) != nil || m.Start[state] < 0.5 {
		return nil
	}
	return s.newRun(w, "start_state", m)
}

// move starts a run from a changed copy of a leader: mostly by split and merge, and now and then by shaking its transitions.
func (s *search) move(w *pool.Worker, l leader, random *rand.Rand) *run {
	states, m := s.space.States(), s.space.Copy(l.run.current)
	for k := range m.Start {
		m.Start[k] = 1
	}
	if random.IntN(max(4, states)) == 0 {
		return s.shake(w, m, random)
	}
	return s.splitAndMerge(w, m, l, random)
}

// shake multiplies each transition of m by log-normal noise.
func (s *search) shake(w *pool.Worker, m *model.Model, random *rand.Rand) *run {
	const noise = 1.5 // on the log scale; with less, EM returns to the same optimum
	loosen(m, random.Float64())
	for i := range m.Transition.Values {
		m.Transition.Values[i] *= math.Exp(noise * random.NormFloat64())
	}
	return s.admit(w, "shaken", m, false)
}

// redrawComponents draws the components of one state anew.
func (s *search) redrawComponents(w *pool.Worker, from *run, state int, random *rand.Rand) *run {
	const softening = 0.3 // wide components can still trade rows
	m := s.space.Copy(from.current)
	s.space.Estimator.Scatter(m.Emission.On(w), state, random)
	s.space.Estimator.Soften(&m.Emission, softening)
	return s.admit(w, "new_components", m, false)
}

// loosen revives transitions that EM has driven to zero, in proportion to how often a state is left.
func loosen(m *model.Model, fraction float64) {
	const minLeaving = 1e-4 // so that an absorbing state is loosened too
	for i := range m.States() {
		old := slices.Clone(m.Transition.Row(i))
		floats.AddConst(fraction*max(1-old[i], minLeaving)/float64(m.States()), m.Transition.Row(i))
		if m.Logit.Varies(i) {
			m.Logit.Follow(m.Transition, i, old)
		}
	}
}
