package fit

import (
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/pool"
)

// leader is one of the best distinct optima so far, with what split and merge needs to know of its states.
type leader struct {
	run       *run
	posterior kernel.Planes // on the initialisation sample
	toMerge   []int         // the states, from the most redundant
	toSplit   []int         // the states, from the most widely spread
	twins     []int         // for each state, the one that shares most rows with it
}

// leaders describes the best few optima for split and merge, which needs three states.
func (s *search) leaders(w *pool.Worker) ([]leader, error) {
	const maxLeaders = 3 // more of them vary the moves, but leave fewer for the best
	if s.space.States() <= 2 {
		return nil, nil
	}
	runs := s.distinct(maxLeaders)
	leaders := make([]leader, len(runs))
	return leaders, w.Each(len(runs), func(w *pool.Worker, i int) (err error) {
		leaders[i], err = s.newLeader(w, runs[i])
		return err
	})
}

func (s *search) newLeader(w *pool.Worker, r *run) (leader, error) {
	l, spans, pass := leader{run: r}, s.initSample(w).spans, inference.NewPass()
	defer pass.Release()
	length := spans[0].To - spans[0].From
	l.posterior.Resize(s.space.States(), s.initSample(w).len())
	err := pass.Smooth(w, r.current, s.chunks, func(row int, probabilities []float64) {
		if span := sort.Search(len(spans), func(i int) bool { return spans[i].To > row }); row >= spans[span].From {
			for k, p := range probabilities {
				l.posterior.Plane(k)[span*length+row-spans[span].From] = p
			}
		}
	})
	l.rank(w)
	return l, err
}

// weights copies the posterior into planes for so many states.
func (l *leader) weights(states int) (weights kernel.Planes) {
	weights.Resize(states, l.posterior.Len())
	for k := range l.posterior.Count() {
		copy(weights.Plane(k), l.posterior.Plane(k))
	}
	return weights
}

// splitAndMerge frees a state by merging it into another, and uses it to split a third, as in
// split-and-merge EM (Ueda, Nakano, Ghahramani and Hinton, 2000). It changes m, a copy of the leader's model.
func (s *search) splitAndMerge(w *pool.Worker, m *model.Model, l leader, random *rand.Rand) *run {
	weights := l.weights(m.States())
	freed, into, split := l.drawTriple(random)
	floats.Add(weights.Plane(into), weights.Plane(freed))
	for i := range m.States() {
		m.Transition.Row(i)[into] += m.Transition.Row(i)[freed]
	}
	s.split(w, m, l, weights, random, split, freed, into)
	return s.admit(w, "merge_split", m, false)
}

// splitOnly starts a run from a leader that has one state fewer, by splitting a state of it.
func (s *search) splitOnly(w *pool.Worker, l leader, split int, random *rand.Rand) *run {
	m, fewer := s.space.New(), l.run.current
	for k := range fewer.States() {
		copy(m.Transition.Row(k), fewer.Transition.Row(k))
	}
	s.split(w, m, l, l.weights(m.States()), random, split, fewer.States(), split)
	return s.admit(w, "split", m, false)
}

// split divides the rows and moves of one state between it and a freed one, and refits those two and a third that has changed.
func (s *search) split(w *pool.Worker, m *model.Model, l leader, weights kernel.Planes, random *rand.Rand, split, freed, changed int) {
	const loosening, softening = 0.3, 1e-3 // more gives EM room to rearrange the states, but keeps less of the optimum
	states := m.States()
	s.divide(w, weights.Plane(split), weights.Plane(freed), random)
	for i := range states {
		row := m.Transition.Row(i)
		row[split] /= 2
		row[freed] = row[split]
	}
	copy(m.Transition.Row(freed), m.Transition.Row(split))
	sources := numeric.Indices(states)
	sources[freed] = split
	m.Logit.CopyStates(l.run.current.Logit, sources)
	// Each half mostly stays in itself, and otherwise moves to the other half.
	stay := 2 * m.Transition.Row(split)[split]
	for _, pair := range [][2]int{{split, freed}, {freed, split}} {
		fraction := 1 - math.Pow(random.Float64(), 3)
		m.Transition.Row(pair[0])[pair[0]], m.Transition.Row(pair[0])[pair[1]] = stay*fraction, stay*(1-fraction)
	}
	loosen(m, loosening)
	s.fitToSample(w, m, weights, random)
	for k := range states {
		if k != freed && k != changed && k != split { // untouched states keep their estimates from all the data
			copy(m.Emission.Block(k), l.run.current.Emission.Block(k))
		}
	}
	s.space.Estimator.Soften(&m.Emission, softening)
}

// rank orders the states as candidates for merging and for splitting.
func (l *leader) rank(w *pool.Worker) {
	states := l.posterior.Count()
	overlaps, spreads, redundancy := make([]float64, states), make([]float64, states), make([]float64, states)
	sample := l.run.search.initSample(w)
	for k := range states {
		w.Poll()
		weights := l.posterior.Plane(k)
		for other := range states {
			overlaps[other] = floats.Dot(weights, l.posterior.Plane(other))
		}
		// A state is redundant if few rows belong to it alone.
		redundancy[k], overlaps[k] = -overlaps[k], -1
		l.twins = append(l.twins, floats.MaxIdx(overlaps))
		for _, feature := range sample.features {
			mass, first, second := kernel.Moments(weights, feature, 0)
			spreads[k] += second - first*first/(mass+1e-9)
		}
	}
	l.toMerge, l.toSplit = descending(redundancy), descending(spreads)
}

// drawTriple picks a state to free, one to take its rows, and one to split. The more states
// there are, the more it trusts their ranks, since blind draws would hardly ever hit.
func (l *leader) drawTriple(random *rand.Rand) (freed, into, split int) {
	states := len(l.twins)
	draw := func(ranked []int) int {
		return ranked[int(float64(states)*math.Pow(random.Float64(), max(1, math.Log2(float64(states))-1)))]
	}
	freed = draw(l.toMerge)
	into = l.twins[freed]
	if random.IntN(states) == 0 {
		into = (freed + 1 + random.IntN(states-1)) % states
	}
	for split = freed; split == freed; {
		split = draw(l.toSplit)
	}
	return freed, into, split
}

// divide splits the rows of a state by a random cut, and moves the weight of those on one side to other.
func (s *search) divide(w *pool.Worker, weights, other []float64, random *rand.Rand) {
	const leak = 0.05 // of a row's weight goes to the wrong side, so that neither half is empty
	sample := s.initSample(w)
	var key []float64
	switch random.IntN(6) {
	case 0, 1: // by value
		key = sample.direction(random)
	case 2: // by local level
		key = smoothed(sample.direction(random), sample.window(s.space.States(), random))
	case 3: // by local variance
		key = smoothed(sample.energy, sample.window(s.space.States(), random)/2)
	case 4: // by time
		key = sample.progress
	default: // by the row before or after
		key = sample.direction(random)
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
		other[i] = leak * weight
		if key[i] > cut {
			other[i] = (1 - leak) * weight
		}
		weights[i] -= other[i]
	}
}

// descending lists the indices of values, from that of the largest.
func descending(values []float64) []int {
	order, negated := make([]int, len(values)), make([]float64, len(values))
	floats.ArgsortStable(floats.ScaleTo(negated, -1, values), order)
	return order
}
