package fit

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/hmm"
	"github.com/hmmd/hmmd/internal/kernel"
)

// restartIn makes the chain begin in a state.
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
	if random.IntN(max(4, states)) == 0 {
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
	freed, into, split := l.drawTriple(random)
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
	if !s.fitToSketch(m, weights, random) {
		return nil
	}
	for k := range states {
		if k != freed && k != into && k != split { // all the data knows these better than the sketch does
			copy(m.Emission.Block(k), l.current.Emission.Block(k))
		}
	}
	s.space.Estimator.Soften(&m.Emission, 1e-3)
	return s.admit("merge_split", m, false)
}

// rank orders the states by how much they promise to a move.
func (l *leader) rank() {
	states := l.posterior.Count()
	overlaps, spreads, redundancy := make([]float64, states), make([]float64, states), make([]float64, states)
	sketch := l.sketch()
	for k := range states {
		weights := l.posterior.Plane(k)
		for other := range states {
			overlaps[other] = floats.Dot(weights, l.posterior.Plane(other))
		}
		// A state is missed little if it has few rows that no other would take.
		redundancy[k], overlaps[k] = -overlaps[k], -1
		l.twins = append(l.twins, floats.MaxIdx(overlaps))
		for _, feature := range sketch.features {
			mass, first, second := kernel.Moments(weights, feature, 0)
			spreads[k] += second - first*first/(mass+1e-9)
		}
	}
	l.redundant, l.loose = descending(redundancy), descending(spreads)
}

func descending(values []float64) []int {
	order, negated := make([]int, len(values)), make([]float64, len(values))
	floats.ArgsortStable(floats.ScaleTo(negated, -1, values), order)
	return order
}

// drawTriple picks a state to free, one to take its rows, and one to split. The more states
// there are, the more it trusts their ranks, since blind draws would hardly ever hit.
func (l *leader) drawTriple(random *rand.Rand) (freed, into, split int) {
	states := len(l.twins)
	draw := func(ranked []int) int {
		return ranked[int(float64(states)*math.Pow(random.Float64(), max(1, math.Log2(float64(states))-1)))]
	}
	freed = draw(l.redundant)
	if into = l.twins[freed]; random.IntN(states) == 0 {
		into = (freed + 1 + random.IntN(states-1)) % states
	}
	for split = freed; split == freed; {
		split = draw(l.loose)
	}
	return freed, into, split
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

// rescatter draws the components of one state anew.
func (s *search) rescatter(from *run, state int, random *rand.Rand) *run {
	m := s.space.New()
	m.CopyFrom(from.current)
	s.space.Estimator.Scatter(&m.Emission, state, random)
	s.space.Estimator.Soften(&m.Emission, 0.3)
	return s.admit("new_components", m, false)
}
