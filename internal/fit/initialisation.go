package fit

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

// newStart makes the start with a given number. The first is the caller's own model, or else from k-means.
// The others partition the initialisation sample among the states, and estimate a model from that.
func (s *search) newStart(w *pool.Worker, number int, random *rand.Rand) *run {
	m, states := s.space.New(), s.space.States()
	if number == 0 && s.space.Complete() {
		return s.newRun(w, "initial_params", m)
	}
	if states == 1 && !m.Emission.Latent() {
		return s.newRun(w, "pooled", m)
	}
	if s.fullyLabelled() && !m.Emission.Latent() || s.nearlyCounted() {
		return s.newRun(w, "labels", m)
	}
	if number == 1 && s.hint != nil {
		return s.resume(w, "training_fit", s.hint)
	}
	kind, sample := partitions[number%len(partitions)], s.initSample(w)
	labels, dwell := kind.partition(w, sample, states, random)
	s.align(w, sample, labels, random)
	var weights kernel.Planes
	weights.Resize(states, len(labels))
	for i, label := range labels {
		weights.Plane(label)[i] = 1
	}
	if s.layout.Design != nil && !s.request.ordered() && number%elementalEvery == elementalEvery-1 {
		kind.name, dwell = "random_rows", 0
		drawElementalSets(weights, s.layout.Design.Len(), random)
	}
	if dwell > 1 {
		const spanRows = 16 // a stay of more sampled rows than this is taken to cover the gaps in the sample too
		setSticky(m, 1-1/(1+dwell*min(sample.stretch, 1+dwell/spanRows)))
	} else {
		drawTransitions(m, labels, number/len(partitions), random)
	}
	for k := range m.Start {
		m.Start[k] = 1 / float64(states)
	}
	s.fitToSample(w, m, weights, random)
	// What is given in part guides every start; a complete model is one start among the others.
	return s.admit(w, kind.name, m, !s.space.Complete())
}

// resume starts from a model of other data, which may rule out some of this.
func (s *search) resume(w *pool.Worker, name string, from *model.Model) *run {
	const loosening, softening = 1e-3, 1e-6 // enough to make every row possible, and too little to leave the optimum
	m := s.space.Copy(from)
	for k := range m.Start {
		m.Start[k] = 1
	}
	loosen(m, loosening)
	s.space.Estimator.Soften(&m.Emission, softening)
	return s.admit(w, name, m, false)
}

// admit imposes the constraints on a model and makes a run of it, or returns nil if it is degenerate.
// With withGiven, the parts of the model that the caller gave replace its own.
func (s *search) admit(w *pool.Worker, name string, m *model.Model, withGiven bool) *run {
	if s.space.Admit(w, m, withGiven) != nil {
		return nil
	}
	return s.newRun(w, name, m)
}

// fitToSample sets the emissions of m from weights on the initialisation sample.
func (s *search) fitToSample(w *pool.Worker, m *model.Model, weights kernel.Planes, random *rand.Rand) {
	const softening = 0.05 // towards the pooled fit; more blurs the partition, and less lets a narrow state trap EM
	rows, estimator := s.initSample(w).rows, s.space.Estimator
	// Every state gets a little weight on every row, so that none is empty. Many states lie close together, and get less.
	background := min(0.5, 8/float64(m.States()*m.States())) / float64(weights.Len())
	for k := range weights.Count() {
		m.Emission.CopyState(k, &estimator.Pooled, 0)
		floats.AddConst(background, weights.Plane(k))
	}
	stats := make([]float64, m.States()*rows.StatsSize())
	for step := range estimator.UpdatesToFit() {
		if step > 0 && m.Emission.On(w).Precompute() != nil { // admit refuses it
			break
		}
		clear(stats)
		m.Emission.On(w).Accumulate(rows, 0, weights, stats)
		estimator.Update(m.Emission.On(w), rows, stats, make([]bool, len(m.Emission.Values)))
	}
	estimator.Soften(&m.Emission, softening)
	for k := range m.States() {
		estimator.Scatter(m.Emission.On(w), k, random)
	}
}

// align names the clusters so that they suit what the caller has said of particular states:
// by the known labels, by rank among the given emissions, or by their order in time.
func (s *search) align(w *pool.Worker, sample *initSample, labels []int, random *rand.Rand) {
	states := s.space.States()
	if !s.request.ordered() {
		return
	}
	key, names := sample.progress, numeric.Indices(states)
	if s.request.Initial.Emission.Fields != nil {
		key, names = sample.features[0], s.space.New().Emission.On(w).CanonicalOrder()
	} else if random.IntN(3) == 0 {
		random.Shuffle(states, func(a, b int) { names[a], names[b] = names[b], names[a] })
	}
	namesakes, groupOf := model.Namesakes(s.request.StateNames)
	sums, sizes, order := make([]float64, states), make([]float64, states), numeric.Indices(states)
	for i, label := range labels {
		sums[label], sizes[label] = sums[label]+key[i], sizes[label]+1
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(sums[a]/sizes[a], sums[b]/sizes[b]) })
	rename := make([]int, states)
	for rank, cluster := range order {
		rename[cluster] = names[rank]
	}
	for i, label := range labels {
		labels[i] = rename[label]
		switch {
		case sample.labels == nil || sample.labels[i] == series.Unlabelled:
		case sample.labels[i] >= 0:
			labels[i] = int(sample.labels[i])
		default: // the clusters divide a name's rows among its states
			allowed := namesakes[groupOf[series.NameLabel(sample.labels[i])]]
			labels[i] = allowed[labels[i]%len(allowed)]
		}
	}
}

// setSticky gives each state a probability of staying, and spreads the rest evenly.
func setSticky(m *model.Model, stay float64) {
	for i := range m.States() {
		for j := range m.Transition.Row(i) {
			m.Transition.Row(i)[j] = (1 - stay) / float64(m.States()-1)
		}
		m.Transition.Row(i)[i] = stay
	}
}

const transitionStyles = 5

// drawTransitions sets the transitions in one of several styles, taken in turn. It leaves the rows to be normalised.
func drawTransitions(m *model.Model, labels []int, style int, random *rand.Rand) {
	switch style % transitionStyles {
	case 0: // counted from the labels
		setSticky(m, 1/float64(m.States()))
		for i := 1; i < len(labels); i++ {
			m.Transition.Row(labels[i-1])[labels[i]]++
		}
	case 1: // lasting states
		setSticky(m, 0.9)
	case 2, 4: // random and uneven
		for i := range m.Transition.Values {
			draw := random.ExpFloat64()
			m.Transition.Values[i] = 0.01 + draw*draw
		}
	case 3: // alternating states
		setSticky(m, 0.2/float64(m.States()))
	}
}
