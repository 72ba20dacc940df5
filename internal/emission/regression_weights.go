package emission

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/kernel"
)

// weigh is the rest of the E-step of a regression on features. It fills in the missing innovations of partly observed rows,
// and gives each row's weight in least squares, which is 0 if it is wholly missing: the features are there even so.
func (f linearRegression) weigh(noise state, innovations *input, weights, stats []float64, work *scratch) []float64 {
	t, heavyTailed := f.student()
	if heavyTailed {
		t.accumulate(noise, innovations, 0, weights, stats[f.joint().statsSize():])
		f.imputeCorrelated(t.full, t.inner(noise), innovations, weights, stats, work)
	} else if gaussian, isFull := f.noise.parts[0].distribution.(full); isFull {
		f.imputeCorrelated(gaussian, noise, innovations, weights, stats, work)
	} else if f.order == 0 && f.noise.Columns > 1 {
		f.imputeSpherical(noise, innovations.columns, weights, stats)
	}
	work.weighted.Resize(1, len(weights))
	factors := work.weighted.Plane(0)
	clear(factors)
	kernel.AddNormal(factors, innovations.columns[0], 0, 0, 1) // 1 where the row is observed
	if heavyTailed {
		t.scaleByExpectedWeights(noise, innovations, factors, work)
	}
	kernel.Deviate(factors, factors, weights, factors, 0)
	return factors
}

// imputeCorrelated sets missing innovations to their conditional means, and adds the spread that those lack to the statistics.
func (f linearRegression) imputeCorrelated(gaussian full, s state, innovations *input, weights, stats []float64, work *scratch) {
	p := work.partial.gather(s, innovations, 0, weights)
	p.complete(gaussian, s, func(c *conditional, first, end int) {
		f.joint().addUnseenSpread(c, floats.Sum(p.values[first:end]), stats)
	})
	for _, r := range p.runs {
		for _, d := range r.gap.missing() {
			for i, cell := range r.cells {
				innovations.columns[d][cell-p.from] = s.params[d] + p.columns[d][r.first+i]
			}
		}
	}
}

// imputeSpherical is imputeCorrelated for independent columns that share a variance.
func (f linearRegression) imputeSpherical(s state, innovations [][]float64, weights, stats []float64) {
	_, seconds := f.joint().split(stats[1:])
	for d, column := range innovations {
		if !hasMissing(column) {
			continue
		}
		for i, x := range column {
			if math.IsNaN(x) && slices.ContainsFunc(innovations, func(other []float64) bool { return !math.IsNaN(other[i]) }) {
				column[i] = s.params[d]
				seconds.Row(d)[d] += weights[i] * s.params[len(innovations)]
			}
		}
	}
}

// scaleByExpectedWeights multiplies a factor for each completed row by (ν+p)/(ν+δ). Work holds the rows that were partly missing.
func (f student) scaleByExpectedWeights(s state, x *input, factors []float64, work *scratch) {
	degrees, columns := s.params[0], float64(f.columns)
	floats.Scale(1+columns/degrees, factors)
	for _, r := range work.partial.runs {
		for _, cell := range r.cells {
			factors[cell-work.partial.from] = 1 + float64(r.gap.observed)/degrees
		}
	}
	spread, _ := f.measure(s, x.columns, 0, len(factors), s.params[1:], work)
	kernel.Divide(factors, factors, spread)
}
