package emission

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
	"github.com/hmmd/hmmd/internal/simplex"
)

// finiteMixture wraps a family that is not tabulated: p(x) = Σ weight(j)·p(x | component j). Its parameters are
// the weights and then the components, which it treats as the states of an inner emission.
type finiteMixture struct {
	inner      *Layout
	components int
}

var mixtureWeights = Parameter{Name: "weights", Extent: PerComponent, Domain: onSimplex}

func (f finiteMixture) fields(s *Spec) []Field {
	var fields []Field
	for _, own := range f.inner.Fields {
		shape := own.Shape
		if !own.Shared {
			shape = append([]int{f.components}, shape...)
		}
		fields = append(fields, Field{Parameter: own.Parameter, Shape: shape})
	}
	return append(fields, s.fields(&mixtureWeights)...)
}

func (f finiteMixture) shape() shape {
	fields := []field{{&mixtureWeights, f.components, false}}
	for j := range f.components {
		for _, own := range f.inner.placed {
			fields = append(fields, field{own.Parameter, own.size, j > 0 && f.inner.isShared(own.position)})
		}
	}
	return shape{columns: f.inner.Columns, fields: fields, derived: f.components * (1 + f.inner.derived)}
}

func (f finiteMixture) footprint(columns []series.Column, rows int) (int, int) {
	prepared, scratch := gapFootprint(columns, 1+f.components, rows)
	return prepared + 8*rows, scratch
}

func (f finiteMixture) componentsOf(s state) Emission {
	return Emission{f.inner, s.params[f.components:], s.derived[f.components:], s.worker}
}

// prepare adds a column that is 1 where a row is observed and NaN where it is missing.
func (f finiteMixture) prepare(w *pool.Worker, x *input) {
	x.inner = f.inner.over(x.columns)
	for i := range x.inner.parts {
		x.inner.parts[i].prepare(w, &f.inner.parts[i], x.window, nil)
	}
	x.inner.hasGaps = x.inner.parts[0].gaps != nil // a full covariance is the only part
	observed := slices.Repeat([]float64{math.NaN()}, len(x.columns[0]))
	for _, column := range x.columns {
		for i, value := range column {
			if !math.IsNaN(value) {
				observed[i] = 1
			}
		}
	}
	x.columns, x.gaps = append(slices.Clip(x.columns), observed), x.inner.parts[0].gaps
}

func (f finiteMixture) precompute(s state) error {
	for j, weight := range s.params[:f.components] {
		s.derived[j] = numeric.Log(weight)
	}
	components := f.componentsOf(s)
	_, _, err := components.precompute()
	return err
}

// weigh gives each component's joint density with each row, as a ratio to a peak.
// It leaves the planes of the ratios in work.columns, and ones to add them up with in work.cells.
func (f finiteMixture) weigh(s state, x *input, from, count int, work *scratch) (ratios kernel.Planes, peaks []float64) {
	work.plain.Resize(f.components, count)
	work.completed.Resize(1, count)
	ratios, peaks = work.plain, work.completed.Plane(0)
	components := f.componentsOf(s)
	work.columns = work.columns[:0]
	for j := range f.components {
		work.columns = append(work.columns, ratios.Plane(j))
		fill(ratios.Plane(j), s.derived[j])
		components.addDirect(j, x.inner, from, ratios.Plane(j))
	}
	kernel.Exponentiate(ratios, peaks)
	fill(work.cells, 1)
	return ratios, peaks
}

func (f finiteMixture) addLogDensity(s state, x *input, from int, out []float64) {
	work := borrow(f.components)
	defer work.release()
	ratios, peaks := f.weigh(s, x, from, len(out), work)
	sums := ratios.Plane(0)
	if f.components > 1 {
		kernel.AddLinear(sums, work.columns[1:], 0, work.cells)
	}
	kernel.Log(sums)
	work.add(out, multiple{1, sums}, multiple{1, peaks}, multiple{0, x.columns[f.inner.Columns][from:]})
}

// guess makes all components alike. EM keeps them so until scatter moves them apart.
func (f finiteMixture) guess(s state, x *input) {
	components, rows := f.componentsOf(s), f.inner.over(x.columns)
	for j := range f.components {
		s.params[j] = 1 / float64(f.components)
		components.guess(j, rows)
	}
}

// scatter moves each component part of the way to a draw of its own, and gives it a spread of its own.
func (f finiteMixture) scatter(s state, random *rand.Rand) {
	components, row := f.componentsOf(s), make([]float64, f.inner.Columns)
	draw, reach := components.Sampler(random, 0), random.Float64()
	for j := range f.components {
		draw(j, row)
		block, spread := components.Block(j), math.Exp(random.NormFloat64()*(1-reach)-reach)
		for d, position := range f.inner.positions(Location) {
			block[position] += reach * (row[d] - block[position])
		}
		for _, position := range f.inner.positions(Spread) {
			block[position] *= spread
		}
	}
}

// The statistics are the mass of each component, and then those of the components.
func (f finiteMixture) statsSize() int { return f.components * (1 + f.inner.statsSize()) }

// mass is that of the least component, unless they share a covariance and so cannot shrink alone.
func (f finiteMixture) mass(stats []float64) float64 {
	if f.inner.tied() {
		return floats.Sum(stats[:f.components])
	}
	return slices.Min(stats[:f.components])
}

func (f finiteMixture) accumulate(s state, x *input, from int, weights, stats []float64) {
	work := borrow(f.components)
	defer work.release()
	responsibilities, factors := f.weigh(s, x, from, len(weights), work) // all is done in place, and so stays in the caches
	clear(factors)
	kernel.AddLinear(factors, work.columns, 0, work.cells)
	kernel.Divide(factors, weights, factors)
	kernel.Deviate(factors, factors, factors, x.columns[f.inner.Columns][from:], 0) // 0 in a missing row
	for j, plane := range work.columns {
		_, mass, _ := kernel.Deviate(plane, plane, factors, plane, 0)
		stats[j] += mass
	}
	components := f.componentsOf(s)
	components.Accumulate(x.inner, from, responsibilities, stats[f.components:])
}

func (f finiteMixture) update(s state, x *input, stats []float64, c constraints) {
	weights, components := s.params[:f.components], f.componentsOf(s)
	estimator, fixed := c.inner(f.inner, f.components)
	if c.priorWeight > 0 {
		estimator.priorWeights = floats.ScaleTo(make([]float64, f.components), c.priorWeight, weights)
		floats.Add(stats[:f.components], estimator.priorWeights)
	}
	estimator.Update(&components, x.inner, stats[f.components:], fixed)
	simplex.Estimate(weights, stats, c.fixed, c.pseudocount, simplex.Floor)
}

func (f finiteMixture) encode(s state, coordinates []float64, c constraints) {
	components := f.componentsOf(s)
	estimator, fixed := c.inner(f.inner, f.components)
	simplex.Encode(s.params[:f.components], coordinates)
	estimator.Encode(&components, coordinates[f.components:], fixed)
}

func (f finiteMixture) decode(s state, coordinates []float64, c constraints) {
	components := f.componentsOf(s)
	estimator, fixed := c.inner(f.inner, f.components)
	simplex.Decode(s.params[:f.components], coordinates, c.fixed, simplex.Floor)
	estimator.Decode(&components, coordinates[f.components:], fixed)
}

func (f finiteMixture) narrow(s state, c constraints, limit float64) (count int, least float64) {
	components := f.componentsOf(s)
	estimator, fixed := c.inner(f.inner, f.components)
	least = limit
	for j := range f.components {
		found, smallest := estimator.narrow(&components, j, fixed)
		count, least = max(count, found), min(least, smallest)
	}
	return count, least
}

func (f finiteMixture) pieces(s state, stats []float64) (pieces []gaussianPiece) {
	components := f.componentsOf(s)
	for j, mass := range stats[:f.components] {
		pieces = append(pieces, components.pieces(j, mass, false)...)
	}
	return pieces
}

func (finiteMixture) distance(_, _ state, _ [][]float64) (float64, bool) { return 0, false }

// sort puts the components in canonical order.
func (f finiteMixture) sort(s state) {
	old := state{slices.Clone(s.params), s.derived, s.worker}
	from, to := f.componentsOf(old), f.componentsOf(s)
	for j, source := range from.CanonicalOrder() {
		s.params[j] = old.params[source]
		copy(to.Block(j), from.Block(source))
	}
}

func (f finiteMixture) marginal(s state, d int) marginal {
	components := f.componentsOf(s)
	return mixtureMarginal{components.marginal(d), s.params[:f.components]}
}

type mixtureMarginal struct {
	of      Marginal
	weights []float64
}

func (b mixtureMarginal) moments() (float64, float64) { return b.of.Moments(b.weights) }

func (b mixtureMarginal) tails(x, _ float64) (float64, float64) { return b.of.tails(b.weights, x) }

func (b mixtureMarginal) density(x, _ float64) float64 { return b.of.density(b.weights, x) }

func (f finiteMixture) sampler(s state, random *rand.Rand, _ int) func([]float64) {
	components, categories := f.componentsOf(s), simplex.NewSampler(s.params[:f.components])
	draw := components.Sampler(random, 0)
	return func(cells []float64) { draw(categories.Draw(random), cells) }
}
