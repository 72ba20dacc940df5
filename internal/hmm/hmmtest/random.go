// Package hmmtest holds random models and textbook references for tests. The references share no
// arithmetic with the code that they check.
package hmmtest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/hmm"
)

// Family is a kind of emission with a width: the columns, or the symbols of a discrete one.
type Family struct {
	Type       emission.Type
	Covariance emission.Covariance
	Width      int
}

// The families that tests pick by name.
var (
	Scalar           = Family{emission.Gaussian, emission.Full, 1}
	Full             = Family{emission.Gaussian, emission.Full, 3}
	Diagonal         = Family{emission.Gaussian, emission.Diagonal, 2}
	Spherical        = Family{emission.Gaussian, emission.Spherical, 2}
	Discrete         = Family{emission.Discrete, "", 4}
	Poisson          = Family{emission.Poisson, "", 1}
	NegativeBinomial = Family{emission.NegativeBinomial, "", 2}
	Multinomial      = Family{emission.Multinomial, "", 3}
)

// Families covers every type, every covariance, and both one table of counts and several.
var Families = []Family{Scalar, Full, Diagonal, Spherical, Discrete, Poisson, {emission.Poisson, "", 2}, NegativeBinomial, Multinomial}

func (f Family) String() string { return fmt.Sprintf("%s%d%s", f.Type, f.Width, f.Covariance) }

// Source draws models and data.
type Source struct{ *rand.Rand }

// Seeded returns a source that gives the same draws on every run.
func Seeded(seed int) Source { return Source{rand.New(rand.NewPCG(uint64(seed), 1))} }

// Between draws evenly from [low, high).
func (s Source) Between(low, high float64) float64 { return low + (high-low)*s.Float64() }

// Simplex draws probabilities, of which about a share are zero.
func (s Source) Simplex(size int, zeros float64) []float64 {
	row, kept := make([]float64, size), s.IntN(size)
	for i := range row {
		if i == kept || s.Float64() >= zeros {
			row[i] = 0.05 + s.ExpFloat64()
		}
	}
	return normalised(row)
}

func normalised(row []float64) []float64 {
	floats.Scale(1/floats.Sum(row), row)
	return row
}

// Model draws a model in which about a share of the start and transition probabilities are zero.
func (s Source) Model(f Family, states int, zeros float64) hmm.Params {
	p := hmm.Params{Start: s.Simplex(states, zeros), Emission: s.Emission(f, states)}
	for range states {
		p.Transition = append(p.Transition, s.Simplex(states, zeros))
	}
	return p
}

// Chain builds a transition matrix from weights.
func Chain(states int, weight func(from, to int) float64) (rows [][]float64) {
	for from := range states {
		row := make([]float64, states)
		for to := range row {
			row[to] = weight(from, to)
		}
		rows = append(rows, normalised(row))
	}
	return rows
}

// Sticky is the chain that moves to each other state with some odds against staying.
func Sticky(states int, odds float64) [][]float64 {
	return Chain(states, func(from, to int) float64 {
		if from == to {
			return 1
		}
		return odds
	})
}

// Emission draws states that overlap, in canonical order. The first parameter of state k grows with k.
func (s Source) Emission(f Family, states int) emission.Params {
	p, d := emission.Params{Type: f.Type, Covariance: f.Covariance, Fields: map[string]emission.Tensor{}}, f.Width
	field := func(name string, block func(k float64) []float64, shape ...int) {
		tensor := emission.Tensor{Shape: append([]int{states}, shape...)}
		for k := range states {
			tensor.Values = append(tensor.Values, block(float64(k))...)
		}
		p.Fields[name] = tensor
	}
	rising := func(size int, low, high, step float64) func(float64) []float64 {
		return func(k float64) (values []float64) {
			for range size {
				values = append(values, s.Between(low, high)+k*step)
			}
			return values
		}
	}
	switch f.Type {
	case emission.Gaussian:
		field("means", rising(d, -0.5, 0.5, 2.5), d)
		switch f.Covariance {
		case emission.Full:
			field("covariances", func(float64) []float64 { return s.covariance(d) }, d, d)
		case emission.Diagonal:
			field("covariances", rising(d, 0.5, 1.5, 0), d)
		case emission.Spherical:
			field("covariances", rising(1, 0.5, 1.5, 0))
		}
	case emission.Poisson:
		field("rates", rising(d, 1, 3, 6), d)
	case emission.NegativeBinomial:
		field("means", rising(d, 1, 3, 9), d)
		field("sizes", rising(d, 1, 4, 0), d)
	case emission.Discrete, emission.Multinomial:
		field("probabilities", func(k float64) []float64 {
			first, rest := 0.1+0.7*k/float64(max(states-1, 1)), s.Simplex(d-1, 0)
			floats.Scale(1-first, rest)
			return slices.Insert(rest, 0, first)
		}, d)
	}
	for i := 0; f.Type == emission.Discrete && i < d; i++ {
		p.Symbols = append(p.Symbols, strconv.Itoa(i))
	}
	return p
}

func (s Source) covariance(size int) []float64 {
	root := mat.NewDense(size, size, nil)
	root.Apply(func(int, int, float64) float64 { return s.NormFloat64() / math.Sqrt(float64(2*size)) }, root)
	var product mat.Dense
	product.Mul(root, root.T())
	for i := range size {
		product.Set(i, i, product.At(i, i)+0.4)
	}
	return product.RawMatrix().Data
}
