package emission

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
	"github.com/hmmd/hmmd/internal/simplex"
)

// scalar is a family of one number. Its params are one entry for each of the Family's Parameters, within their domains.
type scalar interface {
	// addLogDensity adds the log-density of the cells from onward to out. The columns are the values and then
	// their terms. Unless the family is tabulated, a value may be NaN, which adds nothing.
	addLogDensity(params []float64, columns [][]float64, from int, out []float64)
	// fit raises the likelihood of a weighted sample and of c's earlier rows, to its maximum if it can.
	fit(params []float64, x sample, c constraints)
	// tails gives P(X ≤ x) and P(X > x), for x at or above the least value of the support.
	tails(params []float64, x float64) (lower, upper float64)
	moments(params []float64) (mean, variance float64)
	draw(params []float64, random *rand.Rand) float64
}

// sample is the observations of one state, weighted by its posterior probabilities.
type sample struct {
	mass, mean float64
	// A tabulated family gets the distinct values and their weights.
	values, weights []float64
	// Any other gets the weighted moments of the values, and then of each term.
	means, variances []float64
	sums             []float64 // see univariate.addSums
}

// weightedSample is that of a tabulated family.
func weightedSample(values, weights []float64) sample {
	var mass, total float64
	for i, value := range values {
		mass += weights[i]
		total += weights[i] * value
	}
	return sample{mass: mass, mean: total / mass, values: values, weights: weights}
}

// term is a function of a value that no parameter affects, such as its log. It is computed once for each value.
type term func(x float64) float64

// univariate makes a distribution of a scalar. It validates the parameters, gathers the statistics,
// gives the coordinates and keeps the spread above its floor.
type univariate struct {
	scalar
	terms     []term
	tabulated bool // see shape
	// bhattacharyya gives the distance between two states. If it is nil, draws estimate it.
	bhattacharyya func(a, b []float64) float64
	// addSums, for a family that has no sufficient statistics, adds to so many weighted sums, which may depend on the parameters.
	sums    int
	addSums func(params []float64, columns [][]float64, from int, weights, sums []float64)

	family *Family
}

// build is the build function of a scalar's Family.
func (f univariate) build(family *Family, _ *Spec) distribution {
	f.family = family
	return &f
}

func (f *univariate) shape() shape {
	s := shape{columns: 1, tabulated: f.tabulated}
	for _, p := range f.family.Parameters {
		s.fields = append(s.fields, field{Parameter: p, size: 1})
	}
	return s
}

func (f *univariate) footprint(_ []series.Column, rows int) (int, int) {
	return 8 * rows * len(f.terms), 0
}

func (f *univariate) prepare(_ *pool.Worker, x *input) {
	for _, term := range f.terms {
		column := kernel.Aligned(nil, len(x.columns[0]))
		for i, value := range x.columns[0] {
			column[i] = term(value)
		}
		x.columns = append(slices.Clip(x.columns), column)
	}
}

func (f *univariate) precompute(s state) error {
	for i, p := range f.family.Parameters {
		if err := p.check(s.params[i : i+1]); err != nil {
			return err
		}
	}
	return nil
}

func (f *univariate) addLogDensity(s state, x *input, from int, out []float64) {
	f.scalar.addLogDensity(s.params, x.columns, from, out)
}

func (f *univariate) guess(s state, x *input) {
	for i, p := range f.family.Parameters {
		s.params[i] = p.initial
		if p.Role == Location && f.family.Support.Continuous {
			s.params[i] = firstNumber(x.columns[0])
		}
		if p.linked {
			s.params[i] = f.family.Support.linked(s.params[i])
		}
	}
}

// The statistics are the mass, the first moments of the values and terms, their second moments, and any sums.
func (f *univariate) statsSize() int { return 1 + 2*(1+len(f.terms)) + f.sums }

// centre is the point about which the moments of a column are taken. Moments about 0 lose the spread of a
// narrow state, and moments about the mean of a wide state lose the data if that lies far below it.
func (f *univariate) centre(s state, column int) float64 {
	const narrow = 1e-4 // a squared coefficient of variation, above which moments about 0 keep twelve digits
	mean, variance := f.moments(s.params)
	switch {
	case column > 0:
		return f.terms[column-1](mean)
	case variance < narrow*mean*mean:
		return mean
	}
	return 0
}

func (f *univariate) accumulate(s state, x *input, from int, weights, stats []float64) {
	for d, column := range x.columns {
		mass, first, second := kernel.Moments(weights, column[from:], f.centre(s, d))
		if d == 0 {
			stats[0] += mass
		}
		stats[1+d] += first
		stats[1+len(x.columns)+d] += second
	}
	if f.sums > 0 {
		f.addSums(s.params, x.columns, from, weights, stats[1+2*len(x.columns):])
	}
}

func (f *univariate) mass(stats []float64) float64 {
	if f.tabulated {
		return floats.Sum(stats[:len(stats)-1])
	}
	return stats[0]
}

// sample reads the statistics, and may overwrite them.
func (f *univariate) sample(s state, x *input, stats []float64) (out sample) {
	if f.tabulated {
		return weightedSample(x.columns[0], stats[:len(x.columns[0])])
	}
	out.mass, out.means, out.variances = stats[0], stats[1:][:len(x.columns)], stats[1+len(x.columns):][:len(x.columns)]
	out.sums = stats[1+2*len(x.columns):]
	for d := range out.means {
		shift := out.means[d] / out.mass
		out.means[d] = f.centre(s, d) + shift
		out.variances[d] = max(out.variances[d]/out.mass-shift*shift, cancellation*shift*shift)
	}
	out.mean = out.means[0]
	return out
}

func (f *univariate) update(s state, x *input, stats []float64, c constraints) {
	if sample := f.sample(s, x, stats); sample.mass > simplex.Negligible {
		f.fit(s.params, sample, c)
		f.applyFloor(s, c)
	}
}

func (f *univariate) applyFloor(s state, c constraints) {
	for i, p := range f.family.Parameters {
		if least := c.leastSpread(); p.Role == Spread && p.coordinate.encode(s.params[i]) < least {
			c.set(s.params, i, p.coordinate.decode(least))
		}
	}
}

// unit is that of a parameter's coordinate. A location and a spread are measured in the column's scale.
func unit(p *Parameter, c constraints) float64 {
	if p.Role == Location || p.Role == Spread {
		return c.scales[0]
	}
	return 1
}

func (f *univariate) encode(s state, coordinates []float64, c constraints) {
	for i, p := range f.family.Parameters {
		coordinates[i] = p.coordinate.encode(s.params[i]) / unit(p, c)
	}
}

func (f *univariate) decode(s state, coordinates []float64, c constraints) {
	for i, p := range f.family.Parameters {
		c.set(s.params, i, p.coordinate.decode(coordinates[i]*unit(p, c)))
	}
	f.applyFloor(s, c)
}

// limit is the Gaussian, on the scale of the support's link, that a state tends to as it narrows.
func (f *univariate) limit(s state) state {
	var mean, deviation float64
	for i, p := range f.family.Parameters {
		switch p.Role {
		case Location:
			mean = s.params[i]
			if !p.linked {
				mean = f.family.Support.linked(mean)
			}
		case Spread:
			deviation = p.coordinate.encode(s.params[i])
		}
	}
	return state{params: []float64{mean, deviation * deviation}}
}

func (f *univariate) narrow(s state, c constraints, limit float64) (int, float64) {
	return spherical{1}.narrow(f.limit(s), c, limit)
}

func (f *univariate) pieces(s state, stats []float64) []gaussianPiece {
	return []gaussianPiece{{distribution: spherical{1}, state: f.limit(s), mass: f.mass(stats)}}
}

func (f *univariate) distance(a, b state, _ [][]float64) (float64, bool) {
	if f.bhattacharyya == nil {
		return 0, false
	}
	return f.bhattacharyya(a.params, b.params), true
}

// sampler keeps a draw that underflows within the support.
func (f *univariate) sampler(s state, random *rand.Rand, _ int) func([]float64) {
	return func(cells []float64) {
		cells[0] = max(f.draw(s.params, random), f.family.Support.Min)
	}
}

func (f *univariate) marginal(s state, _ int) marginal { return scalarMarginal{f, s.params} }

type scalarMarginal struct {
	of     *univariate
	params []float64
}

func (m scalarMarginal) moments() (float64, float64) { return m.of.moments(m.params) }

func (m scalarMarginal) tails(x, _ float64) (float64, float64) {
	if x < m.of.family.Support.Min {
		return 0, 1
	}
	return m.of.tails(m.params, x)
}

func (m scalarMarginal) density(x, _ float64) float64 {
	cell, log := input{columns: [][]float64{{x}}}, []float64{0}
	m.of.prepare(nil, &cell)
	m.of.scalar.addLogDensity(m.params, cell.columns, 0, log)
	return math.Exp(log[0])
}

// location is where the value lies that a narrow state repeats. For a Weibull that is its scale, and not its mean.
func (m scalarMarginal) location() float64 {
	for i, p := range m.of.family.Parameters {
		if p.Role == Location && !p.linked {
			return m.params[i]
		}
	}
	mean, _ := m.moments()
	return mean
}
