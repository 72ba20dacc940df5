package emission

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
	"github.com/hmmd/hmmd/internal/simplex"
)

var zeroProbabilities = zeroParameter("zero_probabilities")

// zeroParameter is the probability of a point mass at zero. Its coordinate is an angle, along which 0 and 1 are within reach.
func zeroParameter(name string) *Parameter {
	return &Parameter{
		Name: name, Extent: PerColumn, Role: ZeroMass, Domain: Domain{NonNegative, 0, 1, "is not between 0 and 1"},
		coordinate: coordinate{
			encode: func(p float64) float64 { return math.Asin(math.Sqrt(p)) },
			decode: func(y float64) float64 { return math.Sin(y) * math.Sin(y) },
		},
	}
}

// hurdle emits an exact zero with some probability, its last parameter, and otherwise a positive number.
// The positive distribution sees the zeros as missing cells, and its statistics are followed by their weight.
type hurdle struct {
	positive distribution // of one column
	// unused marks a column without zeros among columns that have some. Its probability is 0, and is not a parameter.
	unused bool
}

// positivePart is the state of the positive distribution, and the probability of zero.
func positivePart(s state) (state, float64) {
	inner, zero := splitLast(s.params)
	s.params = inner
	return s, zero
}

func (c constraints) withoutLast() constraints {
	c.fixed = c.fixed[:len(c.fixed)-1]
	return c
}

func (f hurdle) shape() shape {
	s := f.positive.shape()
	s.fields = append(s.fields, field{Parameter: zeroProbabilities, size: 1})
	return s
}

func (f hurdle) footprint(columns []series.Column, rows int) (prepared, scratch int) {
	const copies = 3 // the two of prepare, and that of measure
	prepared, scratch = f.positive.footprint(columns, rows)
	return prepared + copies*8*rows, scratch
}

// keepWhere copies the cells that are zero, or else those that are not, and makes the others missing.
func keepWhere(zero bool, cells []float64) []float64 {
	kept := kernel.Aligned(nil, len(cells))
	for i, x := range cells {
		if (x == 0) != zero {
			x = math.NaN()
		}
		kept[i] = x
	}
	return kept
}

// positiveCells is a column with its zeros missing, for a scale and a first guess. If that leaves nothing, any value will do.
func positiveCells(cells []float64) []float64 {
	if !slices.ContainsFunc(cells, func(x float64) bool { return x > 0 }) {
		return []float64{1}
	}
	return keepWhere(false, cells)
}

func (f hurdle) prepare(w *pool.Worker, x *input) {
	x.positive = &input{columns: [][]float64{keepWhere(false, x.columns[0])}, features: x.features}
	f.positive.prepare(w, x.positive)
	x.columns = [][]float64{keepWhere(true, x.columns[0])}
}

func (f hurdle) precompute(s state) error {
	if err := zeroProbabilities.check(s.params[len(s.params)-1:]); err != nil {
		return err
	}
	s, _ = positivePart(s)
	return f.positive.precompute(s)
}

func (f hurdle) addLogDensity(s state, x *input, from int, out []float64) {
	s, zero := positivePart(s)
	f.positive.addLogDensity(s, x.positive, from, out)
	// Each adds a constant where its cells are not missing.
	kernel.AddNormal(out, x.positive.columns[0][from:], 0, 0, math.Log1p(-zero))
	kernel.AddNormal(out, x.columns[0][from:], 0, 0, numeric.Log(zero))
}

func (f hurdle) guess(s state, x *input) {
	s.params[len(s.params)-1] = 0
	s, _ = positivePart(s)
	f.positive.guess(s, &input{columns: [][]float64{positiveCells(x.columns[0])}})
}

func (f hurdle) statsSize() int { return f.positive.statsSize() + 1 }

func (f hurdle) accumulate(s state, x *input, from int, weights, stats []float64) {
	s, _ = positivePart(s)
	f.positive.accumulate(s, x.positive, from, weights, stats[:len(stats)-1])
	zeros, _, _ := kernel.Moments(weights, x.columns[0][from:], 0)
	stats[len(stats)-1] += zeros
}

// mass counts the zeros, since a state that is made of them has not collapsed.
func (f hurdle) mass(stats []float64) float64 {
	inner, zeros := splitLast(stats)
	return f.positive.mass(inner) + zeros
}

func (f hurdle) update(s state, x *input, stats []float64, c constraints) {
	// A state of zeros with fewer positive rows keeps their distribution, which would otherwise shrink onto a stray value.
	const minRows = 2
	inner, zeros := splitLast(stats)
	positive, zero := positivePart(s)
	positives := f.positive.mass(inner)
	if mass := zeros + positives; mass > simplex.Negligible {
		c.set(s.params, len(positive.params), c.blend(zero, zeros/mass, mass))
	}
	c.priorWeight *= 1 - zero
	if positives+c.priorWeight >= min(minRows, zeros) {
		f.positive.update(positive, x.positive, inner, c.withoutLast())
	}
}

func (f hurdle) encode(s state, coordinates []float64, c constraints) {
	s, zero := positivePart(s)
	f.positive.encode(s, coordinates[:len(s.params)], c.withoutLast())
	coordinates[len(s.params)] = zeroProbabilities.coordinate.encode(zero)
}

func (f hurdle) decode(s state, coordinates []float64, c constraints) {
	positive, _ := positivePart(s)
	last := len(positive.params)
	f.positive.decode(positive, coordinates[:last], c.withoutLast())
	if !f.unused {
		c.set(s.params, last, zeroProbabilities.coordinate.decode(coordinates[last]))
	}
}

func (f hurdle) narrow(s state, c constraints, limit float64) (int, float64) {
	s, _ = positivePart(s)
	return f.positive.narrow(s, c, limit)
}

func (f hurdle) pieces(s state, stats []float64) []gaussianPiece {
	s, _ = positivePart(s)
	return f.positive.pieces(s, stats[:len(stats)-1])
}

func (f hurdle) distance(a, b state, pasts [][]float64) (float64, bool) {
	a, p := positivePart(a)
	b, q := positivePart(b)
	distance, known := f.positive.distance(a, b, pasts)
	return -math.Log(math.Sqrt(p*q) + math.Sqrt((1-p)*(1-q))*math.Exp(-distance)), known
}

func (f hurdle) sampler(s state, random *rand.Rand, trials int) func([]float64) {
	s, zero := positivePart(s)
	positive := f.positive.sampler(s, random, trials)
	return func(cells []float64) {
		cells[0] = 0
		if random.Float64() >= zero {
			positive(cells)
		}
	}
}

func (f hurdle) marginal(s state, column int) marginal {
	s, zero := positivePart(s)
	return hurdleMarginal{f.positive.marginal(s, column), zero}
}

type hurdleMarginal struct {
	positive marginal
	zero     float64
}

func (m hurdleMarginal) moments() (mean, variance float64) {
	mean, variance = m.positive.moments()
	return momentsWithZeros(m.zero, mean, variance)
}

func (m hurdleMarginal) tails(x, trials float64) (lower, upper float64) {
	if x < 0 {
		return 0, 1
	}
	lower, upper = m.positive.tails(x, trials)
	return tailsWithZeros(m.zero, lower, upper)
}

// density is that of a positive value, so it integrates to the probability of one.
func (m hurdleMarginal) density(x, trials float64) float64 {
	return (1 - m.zero) * m.positive.density(x, trials)
}

// splitZeros gives a marginal's continuous part, and the probability of an exact zero beside it.
func splitZeros(of marginal) (continuous marginal, zero float64) {
	if m, ok := of.(hurdleMarginal); ok {
		return m.positive, m.zero
	}
	return of, 0
}

// withoutZeros is the column's distribution given that it is not at a point mass.
func (m Marginal) withoutZeros() Marginal {
	m.states = slices.Clone(m.states)
	for k, own := range m.states {
		m.states[k], _ = splitZeros(own)
	}
	return m
}

// isPointMass reports whether a value has a probability, and not a density.
func (m Marginal) isPointMass(x float64) bool {
	_, hasZeros := m.states[0].(hurdleMarginal)
	return m.discrete || hasZeros && x == 0
}

// tailsWithZeros adds a point mass at zero to the tails at a value that is not negative.
func tailsWithZeros(zero, lower, upper float64) (float64, float64) {
	return zero + (1-zero)*lower, (1 - zero) * upper
}

func momentsWithZeros(zero, mean, variance float64) (float64, float64) {
	return (1 - zero) * mean, (1 - zero) * (variance + zero*mean*mean)
}
