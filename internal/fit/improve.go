package fit

import (
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/hmm"
	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/pool"
)

// leader is one of the best distinct optima so far, with its posterior on the sketch.
type leader struct {
	*run
	posterior kernel.Planes
}

// improve tries moves that EM cannot make from the best optima, for as long as one of them gains.
func (s *search) improve(w *pool.Worker) error {
	const mostRounds, movesPerState = 8, 14
	states := s.space.States()
	for round := 0; round < mostRounds && len(s.ended) > 0 && len(s.ended[0].history) > 0; round++ {
		best, before := s.ended[0], slices.Clone(s.ended)
		leaders, err := s.leaders(w)
		if err != nil {
			return err
		}
		if states > 2 {
			count := max(6, s.scaled(movesPerState*min(states-2, 8)))
			err = s.contest(w, count, 1+count/12, func(number int, random *rand.Rand) *run {
				return s.move(leaders[number%len(leaders)], random)
			})
		}
		if err == nil && len(s.stream.Data.Ends) <= states {
			first, from := s.drawn, s.distinct(2)
			err = s.contest(w, len(from)*states, 2, func(number int, _ *rand.Rand) *run {
				return s.restartIn((number-first)%states, from[(number-first)/states])
			})
		}
		if err != nil {
			return err
		}
		// Moves from one leader are not independent witnesses of an optimum, so only the best is kept.
		gains := slices.DeleteFunc(s.ended, func(r *run) bool { return !r.beats(best) })
		if s.ended = append(gains[:min(1, len(gains))], before...); len(gains) == 0 {
			break
		}
	}
	return nil
}

func (r *run) beats(other *run) bool {
	return r.sound() && (!other.sound() || r.objective() > other.objective()+sameOptimum)
}

// distinct gives up to count of the best runs that ended at different optima.
func (s *search) distinct(count int) []*run {
	const hopeless = 10 // nats behind the best
	runs := s.ended[:1:1]
	for _, r := range s.ended[1:] {
		if len(runs) < count && r.sound() && runs[len(runs)-1].beats(r) && r.objective() > runs[0].objective()-hopeless {
			runs = append(runs, r)
		}
	}
	return runs
}

func (s *search) leaders(w *pool.Worker) ([]leader, error) {
	if s.space.States() <= 2 {
		return nil, nil
	}
	runs, spans := s.distinct(3), s.sketch().spans
	leaders, length := make([]leader, len(runs)), spans[0].To-spans[0].From
	return leaders, w.Each(len(runs), func(w *pool.Worker, i int) error {
		l, pass := &leaders[i], hmm.NewPass()
		defer pass.Release()
		l.run = runs[i]
		l.posterior.Resize(s.space.States(), s.sketch().len())
		return pass.Smooth(w, l.current, s.stream, func(row int, probabilities []float64) {
			if span := sort.Search(len(spans), func(i int) bool { return spans[i].To > row }); row >= spans[span].From {
				for k, p := range probabilities {
					l.posterior.Plane(k)[span*length+row-spans[span].From] = p
				}
			}
		})
	})
}

// restartIn makes the chain begin in a state. EM drives the start vector into a corner early,
// and then never leaves it.
func (s *search) restartIn(state int, from *run) *run {
	if from.current.Start[state] > 0.99 {
		return nil
	}
	m := s.space.New()
	m.CopyFrom(from.current)
	clear(m.Start)
	m.Start[state] = 1
	loosen(m, 0.01)
	if s.space.Admit(m, false) != nil || m.Start[state] < 0.5 {
		return nil
	}
	return s.newRun("start_state", m)
}

// loosen revives transitions that EM has driven to zero, in proportion to how often a state is left.
func loosen(m *hmm.Model, share float64) {
	for i := range m.States() {
		floats.AddConst(share*max(1-m.Row(i)[i], 1e-4)/float64(m.States()), m.Row(i))
	}
}

// move shakes a leader's transitions, or frees one state by merging and uses it to split another.
func (s *search) move(l leader, random *rand.Rand) *run {
	states, m := s.space.States(), s.space.New()
	m.CopyFrom(l.current)
	for k := range m.Start {
		m.Start[k] = 1
	}
	if random.IntN(4) == 0 {
		loosen(m, random.Float64())
		for i := range m.Transition {
			m.Transition[i] *= math.Exp(1.5 * random.NormFloat64())
		}
		return s.admit("shaken", m, false)
	}
	var weights kernel.Planes
	weights.Resize(states, l.posterior.Len())
	for k := range states {
		copy(weights.Plane(k), l.posterior.Plane(k))
	}
	freed, into := likePair(m, random)
	split := (freed + 1 + random.IntN(states-1)) % states
	floats.Add(weights.Plane(into), weights.Plane(freed))
	s.divide(weights.Plane(split), weights.Plane(freed), random)
	for i := range states {
		row := m.Row(i)
		row[into] += row[freed]
		row[split] /= 2
		row[freed] = row[split]
	}
	copy(m.Row(freed), m.Row(split))
	stay := 2 * m.Row(split)[split]
	for _, pair := range [][2]int{{split, freed}, {freed, split}} {
		share := 1 - math.Pow(random.Float64(), 3)
		m.Row(pair[0])[pair[0]], m.Row(pair[0])[pair[1]] = stay*share, stay*(1-share)
	}
	loosen(m, 0.3)
	return s.finishStart("merge_split", m, weights, false)
}

// likePair draws a state and another, more often than not its neighbour in the canonical order.
func likePair(m *hmm.Model, random *rand.Rand) (state, other int) {
	states := m.States()
	state = random.IntN(states)
	order := m.Emission.CanonicalOrder()
	if at := slices.Index(order, state) + 2*random.IntN(2) - 1; at >= 0 && at < states && random.IntN(3) > 0 {
		return state, order[at]
	}
	return state, (state + 1 + random.IntN(states-1)) % states
}

// divide moves to other the weight of the rows on one side of a random cut.
func (s *search) divide(weights, other []float64, random *rand.Rand) {
	sketch := s.sketch()
	var key []float64
	switch random.IntN(6) {
	case 0, 1:
		key = sketch.direction(random)
	case 2:
		key = smoothed(sketch.direction(random), sketch.window(s.space.States(), random))
	case 3:
		key = smoothed(sketch.energy, sketch.window(s.space.States(), random)/2)
	case 4:
		key = sketch.progress
	default: // by the row before or after
		key = sketch.direction(random)
		shift := []int{1, len(key) - 1}[random.IntN(2)]
		key = slices.Concat(key[shift:], key[:shift])
	}
	// The key of a row drawn by weight is a random quantile among the state's rows.
	row, left := 0, random.Float64()*floats.Sum(weights)
	for ; row < len(weights)-1 && left > weights[row]; row++ {
		left -= weights[row]
	}
	cut := (key[row] + floats.Dot(key, weights)/floats.Sum(weights)) / 2
	for i, weight := range weights {
		if other[i] = 0.05 * weight; key[i] > cut {
			other[i] = 0.95 * weight
		}
		weights[i] -= other[i]
	}
}
