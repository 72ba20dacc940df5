package main

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hmmd/hmmd/api"
)

// shape describes a problem. A zero field is the plainest choice: one whole sequence of one column.
type shape struct {
	name         string
	family       string // an emission type, or a Gaussian's covariance type; diagonal by default
	states, rows int
	width        int // columns, or the symbols of a discrete model
	sequences    int
	missing      float64 // the fraction of cells
	reach        int     // how many of the following states a state leads to; all by default
	leftToRight  bool    // whether the last states cannot lead round to the first
	variant      variant // that turns the plain model into a richer one
}

// problem is a model and data that it could have emitted.
type problem struct {
	shape
	model   api.Model
	options fields // that a fit of a richer model needs
	columns int
	cells   []float64 // row after row
}

func newProblem(s shape, seed uint64) *problem {
	s.family, s.width, s.sequences = cmp.Or(s.family, "diagonal"), max(s.width, 1), max(s.sequences, 1)
	s.reach = cmp.Or(s.reach, s.states-1)
	p, random := &problem{shape: s, columns: s.width}, rand.New(rand.NewPCG(seed, 0))
	p.makeChain()
	emit := p.makeEmission(random)
	p.cells = make([]float64, s.rows*p.columns)
	state := 0
	for cells := range slices.Chunk(p.cells, p.columns) {
		if random.Float64() < p.moveProbability() {
			state = p.following(state, 1+random.IntN(s.reach))
		}
		emit(state, cells)
		for i := range cells {
			if random.Float64() < s.missing {
				cells[i] = math.NaN()
			}
		}
	}
	if s.variant != nil {
		s.variant(p)
	}
	return p
}

// moveProbability is the chance of a move, such that a left-to-right chain takes all the rows to cross.
func (s shape) moveProbability() float64 {
	if s.leftToRight {
		return float64(s.states) / float64(s.rows)
	}
	return 0.05
}

func (s shape) following(state, steps int) int {
	if s.leftToRight {
		return min(state+steps, s.states-1)
	}
	return (state + steps) % s.states
}

func (p *problem) makeChain() {
	p.model.Start = slices.Repeat([]float64{1 / float64(p.states)}, p.states)
	if p.leftToRight {
		clear(p.model.Start)
		p.model.Start[0] = 1
	}
	for state := range p.states {
		row := make([]float64, p.states)
		row[state] = 1 - p.moveProbability()
		for steps := 1; steps <= p.reach; steps++ {
			row[p.following(state, steps)] += p.moveProbability() / float64(p.reach)
		}
		p.model.Transition = append(p.model.Transition, row)
	}
}

// tensor has, for each state, entries of some further dimensions.
func (p *problem) tensor(entry func(state, i int) float64, dimensions ...int) api.Tensor {
	t, size := api.Tensor{Shape: append([]int{p.states}, dimensions...)}, 1
	for _, length := range dimensions {
		size *= length
	}
	for i := range p.states * size {
		t.Values = append(t.Values, entry(i/size, i%size))
	}
	return t
}

// makeEmission sets the model's emission, and returns what draws a row from it.
func (p *problem) makeEmission(random *rand.Rand) func(state int, cells []float64) {
	p.model.EmissionType = api.EmissionType(p.family)
	means := p.tensor(func(state, _ int) float64 { return 3 + 5*float64(state) + random.Float64() }, p.width)
	eachColumn := func(draw func(mean float64) float64) func(int, []float64) {
		return func(state int, cells []float64) {
			for i := range cells {
				cells[i] = draw(means.Values[state*p.width+i])
			}
		}
	}
	if p.family == "discrete" || p.family == "multinomial" {
		return p.makeCategories(random)
	}
	if reference, found := scalarFamilies[p.family]; found {
		p.model.EmissionType, p.model.Emission.Fields = reference.family, map[string]api.Tensor{}
		for name, value := range reference.fields {
			p.model.Emission.Fields[name] = p.tensor(func(state, i int) float64 { return value(means.Values[state*p.width+i]) }, p.width)
		}
		return eachColumn(func(mean float64) float64 { return reference.draw(mean, random) })
	}
	const deviation = 3
	dimensions := map[string][]int{"full": {p.width, p.width}, "diagonal": {p.width}}[p.family]
	covariances := p.tensor(func(_, i int) float64 {
		if p.family == "full" && i%(p.width+1) != 0 {
			return 0
		}
		return deviation * deviation
	}, dimensions...)
	p.model.EmissionType = api.EmissionTypeGaussian
	p.model.Emission = api.Emission{CovarianceType: api.CovarianceType(p.family), Fields: map[string]api.Tensor{"means": means, "covariances": covariances}}
	return eachColumn(func(mean float64) float64 { return math.Round(1e6*(mean+deviation*random.NormFloat64())) / 1e6 })
}

const trials = 20 // in a multinomial row

func (p *problem) makeCategories(random *rand.Rand) func(state int, cells []float64) {
	table := p.tensor(func(int, int) float64 { return 0.1 + random.ExpFloat64() }, p.width)
	p.model.Emission.Fields = map[string]api.Tensor{"probabilities": table}
	var emissions []distuv.Categorical
	for row := range slices.Chunk(table.Values, p.width) {
		floats.Scale(1/floats.Sum(row), row)
		emissions = append(emissions, distuv.NewCategorical(row, random))
	}
	if p.family == "multinomial" {
		return func(state int, cells []float64) {
			for range trials {
				cells[int(emissions[state].Rand())]++
			}
		}
	}
	p.columns = 1
	for symbol := range p.width {
		p.model.Emission.Symbols = append(p.model.Emission.Symbols, strconv.Itoa(symbol))
	}
	return func(state int, cells []float64) { cells[0] = emissions[state].Rand() }
}
