// Package hmmtest holds random models and textbook references for tests. The references share no
// arithmetic with the code that they check.
package hmmtest

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/model"
)

// Source draws models and data.
type Source struct{ *rand.Rand }

// Seeded returns a source that gives the same draws on every run.
func Seeded(seed int) Source { return Source{rand.New(rand.NewPCG(uint64(seed), 1))} }

// Between draws evenly from [low, high).
func (s Source) Between(low, high float64) float64 { return low + (high-low)*s.Float64() }

// Simplex draws probabilities, of which about a fraction are zero.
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

// Model draws a model in which about a fraction of the start and transition probabilities are zero.
func (s Source) Model(f Family, states int, zeros float64) model.Params {
	p := model.Params{Start: s.Simplex(states, zeros), Emission: s.Emission(f, states)}
	for range states {
		p.Transition = append(p.Transition, s.Simplex(states, zeros))
	}
	if f.Dwell {
		sizes := make([]int, states)
		for k := range sizes {
			sizes[k] = 1 + s.IntN(4)
		}
		WithDwell(&p, sizes)
	}
	return p
}

// Regimes draws a model whose states last, and for regular times if it has dwell times.
func (s Source) Regimes(f Family, states int) model.Params {
	p := s.Model(f, states, 0)
	p.Transition = Sticky(states, 0.05)
	if f.Dwell {
		WithDwell(&p, []int{6, 3, 8, 4}[:states])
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
	p, d := emission.Params{Spec: emission.Spec{Type: f.Type, Covariance: f.Covariance}, Fields: map[string]emission.Tensor{}}, f.Width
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
	spread := func(name string) {
		switch f.Covariance {
		case emission.Full:
			field(name, func(float64) []float64 { return s.covariance(d) }, d, d)
		case emission.Diagonal:
			field(name, rising(d, 0.5, 1.5, 0), d)
		case emission.Spherical:
			field(name, rising(1, 0.5, 1.5, 0))
		case emission.Tied:
			p.Fields[name] = emission.Tensor{Shape: []int{d, d}, Values: s.covariance(d)}
		}
	}
	switch f.Type {
	case emission.Mixed:
		return s.mixed(mixable[:d], states)
	case emission.StudentT:
		field("means", rising(d, -0.5, 0.5, 4), d)
		spread("scales")
		if f.Covariance == emission.Full {
			field("degrees_of_freedom", rising(1, 3, 4, 0))
		} else {
			field("degrees_of_freedom", rising(d, 3, 4, 0), d)
		}
	case emission.Gaussian:
		if f.Components > 0 {
			return s.mixture(f, states)
		}
		p.Order = f.Order
		if f.Order > 0 {
			field("intercepts", rising(d, -0.5, 0.5, 2.5), d)
			field("coefficients", func(float64) []float64 { return s.coefficients(d, f.Order) }, d, f.Order, d)
		} else {
			field("means", rising(d, -0.5, 0.5, 2.5), d)
		}
		spread("covariances")
	case emission.Discrete, emission.Multinomial:
		field("probabilities", func(k float64) []float64 {
			first, rest := 0.1+0.7*k/float64(max(states-1, 1)), s.Simplex(d-1, 0)
			floats.Scale(1-first, rest)
			return slices.Insert(rest, 0, first)
		}, d)
	default:
		reference, found := Scalars[f.Type]
		if !found {
			panic("hmmtest: add " + f.Type + " to Scalars")
		}
		if f.Zeros {
			reference = reference.withZeros(zeroProbabilities, false)
		}
		for _, own := range reference.Fields {
			field(own.Name, rising(d, own.Low, own.High, own.Step), d)
			for i, values := 0, p.Fields[own.Name].Values; reference.Bound != nil && i < len(values); i++ {
				values[i] = reference.Bound(own.Name, values[i])
			}
		}
	}
	for i := 0; f.Type == emission.Discrete && i < d; i++ {
		p.Symbols = append(p.Symbols, strconv.Itoa(i))
	}
	return p
}

func (s Source) mixed(types []emission.Type, states int) emission.Params {
	p := emission.Params{Spec: emission.Spec{Type: emission.Mixed}, Fields: map[string]emission.Tensor{}}
	for d, t := range types {
		f := family(t, emission.Diagonal, 1)
		if t == emission.Discrete {
			f = Discrete
		}
		own := s.Emission(f, states)
		p.ColumnTypes = append(p.ColumnTypes, emission.ColumnType{Type: t, Symbols: own.Symbols})
		for name, tensor := range own.Fields {
			p.Fields[emission.ColumnField(d, name)] = tensor
		}
	}
	return p
}

// mixture gives each state components that are well apart, in ascending order.
func (s Source) mixture(f Family, states int) emission.Params {
	p := emission.Params{Spec: emission.Spec{Type: f.Type, Covariance: f.Covariance, Components: f.Components}, Fields: map[string]emission.Tensor{}}
	for k := range states {
		own := s.Emission(f.Mixture(0), f.Components)
		floats.Scale(2, own.Fields["means"].Values)
		floats.AddConst(2.5*float64(k), own.Fields["means"].Values)
		weights := s.Simplex(f.Components, 0)
		floats.AddConst(1, weights)
		own.Fields["weights"] = emission.Tensor{Shape: []int{f.Components}, Values: normalised(weights)}
		for name, tensor := range own.Fields {
			p.Fields[name] = emission.Tensor{Shape: append([]int{states}, tensor.Shape...), Values: append(p.Fields[name].Values, tensor.Values...)}
		}
	}
	return p
}

// coefficients are those of a stable autoregression, in which each column follows itself most.
func (s Source) coefficients(columns, order int) []float64 {
	values := make([]float64, columns*order*columns)
	for i := range values {
		values[i] = s.Between(-0.3, 0.3) / float64(order*columns)
	}
	for d := range columns {
		values[d*order*columns+d] += 0.5
	}
	return values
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
