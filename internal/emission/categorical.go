package emission

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
	"github.com/hmmd/hmmd/internal/simplex"
)

// Discrete is the categorical distribution over an alphabet of symbols.
const Discrete Type = "discrete"

var discreteFamily = Family{
	Type:       Discrete,
	Title:      "Discrete",
	Suits:      "symbols",
	Support:    Support{Name: "symbol", Max: math.MaxInt32, Categorical: true, Symbolic: true},
	Parameters: []*Parameter{&symbolProbabilities},
	TakesOrder: true,
	InMixed:    true,
	build:      func(_ *Family, s *Spec) distribution { return categorical{len(s.Symbols)} },
}

var symbolProbabilities = Parameter{Name: "probabilities", Extent: PerSymbol, Domain: onSimplex, Role: Location}

// categorical emits one symbol of an alphabet. Its levels are the symbols, in order.
type categorical struct{ symbols int }

func (f categorical) shape() shape {
	return shape{columns: 1, fields: []field{{&symbolProbabilities, f.symbols, false}}, derived: f.symbols, tabulated: true}
}

// Tabulation does the work on the data, and there is no spread to degenerate.
func (categorical) footprint([]series.Column, int) (int, int)           { return 0, 0 }
func (categorical) prepare(*pool.Worker, *input)                        {}
func (categorical) statsSize() int                                      { return 0 }
func (categorical) accumulate(state, *input, int, []float64, []float64) {}
func (categorical) mass([]float64) float64                              { return 0 }
func (categorical) narrow(state, constraints, float64) (int, float64)   { return 0, 0 }
func (categorical) pieces(state, []float64) []gaussianPiece             { return nil }

func (categorical) precompute(s state) error {
	for i, p := range s.params {
		s.derived[i] = numeric.Log(p)
	}
	return nil
}

func (categorical) addLogDensity(s state, _ *input, from int, out []float64) {
	for i := range out {
		out[i] += s.derived[from+i]
	}
}

func (f categorical) guess(s state, _ *input) {
	for i := range s.params {
		s.params[i] = 1 / float64(f.symbols)
	}
}

func (categorical) update(s state, _ *input, counts []float64, c constraints) {
	if c.priorWeight > 0 {
		floats.AddScaled(counts[:len(s.params)], c.priorWeight*c.trials, s.params)
	}
	simplex.Estimate(s.params, counts, c.fixed, c.pseudocount, 0)
}

func (categorical) encode(s state, coordinates []float64, _ constraints) {
	simplex.Encode(s.params, coordinates)
}

func (categorical) decode(s state, coordinates []float64, c constraints) {
	simplex.Decode(s.params, coordinates, c.fixed, 0)
}

// categoricalMarginal is the distribution of a symbol's place in the alphabet.
type categoricalMarginal struct{ probabilities, upTo, from []float64 }

func (categorical) marginal(s state, _ int) marginal {
	return categoricalMarginal{s.params, simplex.NewSampler(s.params), remainders(s.params)}
}

// remainders gives the sum from each probability onward, and then 0.
func remainders(probabilities []float64) []float64 {
	sums := make([]float64, len(probabilities)+1)
	for i, p := range slices.Backward(probabilities) {
		sums[i] = sums[i+1] + p
	}
	return sums
}

func (categoricalMarginal) moments() (float64, float64) { return math.NaN(), math.NaN() }

func (r categoricalMarginal) tails(x, _ float64) (float64, float64) {
	if x < 0 {
		return 0, 1
	}
	place := int(min(x, float64(len(r.upTo)-1)))
	return r.upTo[place], r.from[place+1]
}

func (r categoricalMarginal) density(x, _ float64) float64 {
	if int(x) >= len(r.probabilities) {
		return 0
	}
	return r.probabilities[int(x)]
}

func (categorical) sampler(s state, random *rand.Rand, _ int) func([]float64) {
	categories := simplex.NewSampler(s.params)
	return func(cells []float64) { cells[0] = float64(categories.Draw(random)) }
}

func (categorical) distance(a, b state, _ [][]float64) (float64, bool) {
	overlap := 0.0
	for i, p := range a.params {
		overlap += math.Sqrt(p * b.params[i])
	}
	return -math.Log(overlap), true
}
