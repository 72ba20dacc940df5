package fit

import (
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/pool"
)

// With many states no fresh start is right in all of them, and a move drawn at random hardly ever mends the few that are
// wrong. So a large model is searched from a few starts, each of which climbs by the moves that are estimated to gain most.

const minGuidedStates = 10 // with fewer, random moves cover most of the possible ones

// guided reports whether the search is of that kind. It needs states that are free to trade places.
func (s *search) guided() bool {
	r := &s.request
	return (s.space.States() >= minGuidedStates || s.sparse()) && s.restarts > 1 && !s.hurried() &&
		!r.ordered() && r.Dwell != NegativeBinomial && r.Accelerate && r.Tolerance > 0
}

// thorough reports whether attempts follow a guided search, unless its restarts agree. On small data the estimates of moves
// rest on few rows, and many random starts and moves find more. They do not with a large alphabet, which traps them all.
func (s *search) thorough() bool { return s.observations <= smallRows && !s.sparse() }

// searchGuided ranks the restarts after a few passes. They then climb, two at a time, until two end close together.
func (s *search) searchGuided(w *pool.Worker) error {
	const restartsPerClimb = 5  // at least one in so many restarts climbs, and all of them on small data
	const smallDataEffort = 0.7 // above it, estimates rest on few rows and passes are cheap, so random moves follow
	climber := s
	if s.sparse() {
		climber = s.withPseudocount(s.climbingPseudocount())
	}
	waiting, err := climber.startRuns(w, s.restarts, climber.newStart)
	if err == nil {
		err = climber.advance(w, waiting, stride)
	}
	if err != nil {
		return err
	}
	s.drawn = climber.drawn
	slices.SortStableFunc(waiting, byMerit)
	s.enter(Improving)
	effort := s.effort()
	minClimbs := max(finalists, s.restarts/restartsPerClimb, int(effort*effort*float64(s.restarts)))
	for climbs := 0; len(waiting) > 0 && (climbs < minClimbs || climbs < 3*minClimbs && !s.settled()); climbs += finalists {
		runs, first := waiting[:min(finalists, len(waiting))], s.drawn
		waiting = waiting[len(runs):]
		err := w.Each(len(runs), func(w *pool.Worker, i int) (err error) {
			runs[i], err = climber.climb(w, runs[i], s.stream(first+i))
			if err == nil && climber != s {
				runs[i], err = s.anneal(w, runs[i])
			}
			return err
		})
		if err != nil {
			return err
		}
		err = s.successiveHalving(w, len(runs), len(runs), func(_ *pool.Worker, number int, _ *rand.Rand) *run { return runs[number-first] })
		if err != nil {
			return err
		}
	}
	if effort > smallDataEffort && len(s.ended) > 0 {
		others := slices.Clone(s.ended[1:])
		if err := s.localSearch(w); err != nil {
			return err
		}
		s.ended = append(s.ended[:1], others...) // the runs that led to the best are not further restarts
	}
	return s.abandon(w, waiting)
}

// abandon ends restarts that did not climb, as outpaced. One goes on only if it is ahead of all that did.
func (s *search) abandon(w *pool.Worker, runs []*run) error {
	var resumed []*run
	for i, r := range runs {
		if r.search != s { // its objective has a prior that was not asked for
			runs[i] = s.resume(w, r.start, r.current)
			resumed = append(resumed, runs[i])
		}
	}
	missing := func(r *run) bool { return r == nil }
	if err := s.advance(w, slices.DeleteFunc(resumed, missing), 2); err != nil {
		return err
	}
	var ahead, behind []*run
	for _, r := range slices.DeleteFunc(runs, missing) {
		switch {
		case r.stop != "":
		case len(s.ended) == 0 || r.merit() >= s.ended[0].merit():
			ahead = append(ahead, r)
			continue
		default:
			r.stop = Outpaced
		}
		behind = append(behind, r)
	}
	first := s.drawn
	err := s.successiveHalving(w, len(ahead), len(ahead), func(_ *pool.Worker, number int, _ *rand.Rand) *run { return ahead[number-first] })
	s.ended = append(s.ended, behind...)
	slices.SortStableFunc(s.ended, byMerit)
	return err
}

// leastGain is the nats that a move must gain. Less would have a climb chase what further updates gain anyway.
const leastGain = 1

// climb makes moves from a run for as long as they gain, and gives the last run, which need not have ended.
func (s *search) climb(w *pool.Worker, r *run, random *rand.Rand) (*run, error) {
	const slowGain = 3 // nats a stride, below which the states have settled enough for moves to be estimated
	for range 2 * s.space.States() {
		if err := s.advanceUntil(w, r, func(gain float64) bool { return gain < slowGain }); err != nil || len(r.history) == 0 {
			return r, err
		}
		d, err := s.decode(w, r.current)
		if err != nil {
			return nil, err
		}
		moves, err := s.estimateMoves(w, d, random.Uint64())
		if err != nil {
			return nil, err
		}
		better, err := s.tryMoves(w, d, moves, r.merit()+leastGain)
		if better == nil {
			return r, err
		}
		r = better
	}
	return r, nil
}

// tryMoves gives the first run that passes a goal, or nil. It makes all the promising moves at once, then fewer, and then single ones.
func (s *search) tryMoves(w *pool.Worker, d *decoding, moves []estimatedMove, goal float64) (*run, error) {
	const singleTrials = 3 // moves that are tried alone, whatever their estimates; each takes some passes
	var trials [][]estimatedMove
	promising := 0
	for promising < len(moves) && moves[promising].gain() > leastGain {
		promising++
	}
	for ; promising > 1; promising /= 2 {
		trials = append(trials, moves[:promising])
	}
	for _, moves := range slices.AppendSeq(trials, slices.Chunk(moves[:min(singleTrials, len(moves))], 1)) {
		trial := s.applyMoves(w, d, moves)
		if trial == nil {
			continue
		}
		// EM slows down, so a few more strides as good as the last are about all that it has left to gain.
		const horizon = 3
		err := s.advanceUntil(w, trial, func(gain float64) bool { return trial.merit() > goal || trial.merit()+horizon*gain < goal })
		if err != nil {
			return nil, err
		}
		if trial.merit() > goal {
			return trial, nil
		}
	}
	return nil, nil
}

// stride is the passes between two looks at a run: one cycle of SQUAREM.
const stride = 3

// advanceUntil advances a run by strides, until it ends or the gain of its last stride is enough to judge it by.
func (s *search) advanceUntil(w *pool.Worker, r *run, enough func(gain float64) bool) error {
	const maxStrides = 10 // after which a run that still gains is judged as it stands
	for range maxStrides {
		if n := len(r.history); r.stop != "" || n >= stride && enough(r.objective()-r.history[n-stride]) {
			break
		}
		if err := s.advance(w, []*run{r}, stride); err != nil {
			return err
		}
	}
	return nil
}

// applyMoves starts a run from a decoded model, changed by moves that share no state.
func (s *search) applyMoves(w *pool.Worker, d *decoding, moves []estimatedMove) *run {
	const loosening, softening = 0.05, 1e-3 // more gives EM room to rearrange the states, but takes passes to undo
	m := s.space.Copy(d.model)
	for k := range m.States() {
		m.Start[k] = 1
		copy(m.Transition.Row(k), d.flows[k])
	}
	sources := numeric.Indices(m.States()) // of each state's slopes
	for _, move := range moves {
		into, freed := move.split.a, move.split.b
		if move.merge != nil {
			into, freed = move.merge.a, move.merge.b
			m.Emission.CopyState(into, &move.merge.model.Emission, 0)
		}
		mergeFlows(m, into, freed)
		splitState(m, move.split.a, freed, move.split.model)
		sources[freed] = move.split.a
	}
	m.Logit.CopyStates(d.model.Logit, sources)
	for k := range m.States() {
		floats.Scale(1/floats.Sum(m.Transition.Row(k)), m.Transition.Row(k))
		for _, field := range s.layout.Fields {
			for i := 0; field.Shared && i < len(field.Positions); i++ { // a tied covariance is not for two states to set
				m.Emission.Block(k)[field.Positions[i]] = d.model.Emission.Block(k)[field.Positions[i]]
			}
		}
	}
	loosen(m, loosening)
	s.space.Estimator.Soften(&m.Emission, softening)
	return s.admit(w, "merge_split", m, false)
}

// mergeFlows gives one state the moves into and out of another. The transitions of m hold numbers of moves.
func mergeFlows(m *model.Model, into, freed int) {
	floats.Add(m.Transition.Row(into), m.Transition.Row(freed))
	for k := range m.States() {
		row := m.Transition.Row(k)
		row[into], row[freed] = row[into]+row[freed], 0
	}
}

// splitState puts the two states of halves in place of a state and a freed one. The transitions of m hold numbers of moves.
func splitState(m *model.Model, split, freed int, halves *model.Model) {
	stays := m.Transition.Row(split)[split]
	floats.Scale(0.5, m.Transition.Row(split))
	copy(m.Transition.Row(freed), m.Transition.Row(split))
	for k := range m.States() {
		row := m.Transition.Row(k)
		row[split], row[freed] = row[split]*halves.Start[0], row[split]*halves.Start[1]
	}
	for i, k := range []int{split, freed} {
		m.Emission.CopyState(k, &halves.Emission, i)
		m.Transition.Row(k)[split], m.Transition.Row(k)[freed] = stays/2*halves.Transition.Row(i)[0], stays/2*halves.Transition.Row(i)[1]
	}
}
