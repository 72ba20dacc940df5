package emission

import (
	"math/rand/v2"
	"sort"

	"gonum.org/v1/gonum/floats"
)

// draw fills the cells of a part. Only a multinomial heeds the trials.
type draw func(random *rand.Rand, trials int, cells []float64)

// Sampler returns a function that draws a row from a state. A symbol is its place in the alphabet.
func (e *Emission) Sampler(random *rand.Rand, trials int) func(k int, row []float64) {
	draws := make([][]draw, e.States())
	return func(k int, row []float64) {
		for i := range e.parts {
			p := &e.parts[i]
			if len(draws[k]) == i {
				draws[k] = append(draws[k], p.sampler(e.state(k, p)))
			}
			draws[k][i](random, trials, row[p.column:][:p.columns])
		}
	}
}

// Lottery is the running sums of some probabilities.
type Lottery []float64

// NewLottery prepares to draw from probabilities.
func NewLottery(probabilities []float64) Lottery {
	return floats.CumSum(make([]float64, len(probabilities)), probabilities)
}

// Draw picks an index by bisection, and never one of probability zero.
func (l Lottery) Draw(random *rand.Rand) int {
	return sort.SearchFloat64s(l, (1-random.Float64())*l[len(l)-1])
}
