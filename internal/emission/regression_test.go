package emission_test

import (
	"maps"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/series"
)

func loadRegression(t testing.TB, p emission.Params) *emission.Emission {
	t.Helper()
	layout, err := p.Layout()
	hmmtest.OK(t, err)
	e := layout.Over(make([]float64, p.Fields[emission.Slopes].Shape[0]*layout.Size()))
	_, err = e.Load(p.Fields, make([]bool, len(e.Values)))
	hmmtest.OK(t, err)
	hmmtest.OK(t, e.Precompute())
	return &e
}

// eachRegression visits one state of every family that takes covariates, with patchy data from it.
func eachRegression(t *testing.T, rows int, visit func(t *testing.T, p emission.Params, data *series.Data)) {
	for i, family := range hmmtest.Regressions() {
		t.Run(family.String(), func(t *testing.T) {
			random := hmmtest.Seeded(i)
			p := random.Regimes(family, 1)
			random.AddSlopes(&p.Emission)
			data := random.Regression(p, rows)
			random.Puncture(data, 0.05)
			visit(t, p.Emission, data)
		})
	}
}

func TestRegressionsAgreeWithEachRowsOwnDensity(t *testing.T) {
	eachRegression(t, 2100, func(t *testing.T, p emission.Params, data *series.Data) {
		e, want := loadRegression(t, p), hmmtest.LogDensities(p, 0, data)
		rows, err := e.Bind(nil, data, nil)
		hmmtest.OK(t, err)
		hmmtest.EachKernel(t, func() { hmmtest.Near(t, "log-density", e.LogDensities(rows), want, 1e-9) })

		var plain emission.Emission
		for row := 10; row < 20; row++ {
			e.At(&plain, []float64{rows.Features()[0][row], rows.Features()[1][row]})
			got, at := plain.Params(), hmmtest.AtRow(p, data, row)
			for name := range maps.Keys(at.Fields) {
				hmmtest.Near(t, name, got.Fields[name].Values, at.Fields[name].Values, 1e-12)
			}
		}
	})
}

// The reference has no derivatives, so it is searched along each parameter.
func TestUpdatesOfARegressionEndAtTheMaximum(t *testing.T) {
	eachRegression(t, 300, func(t *testing.T, p emission.Params, data *series.Data) {
		layout := loadRegression(t, p).Layout
		rows, err := layout.Bind(nil, data, nil)
		hmmtest.OK(t, err)
		estimator, err := emission.NewEstimator(nil, data, rows, 1e-6, 0)
		hmmtest.OK(t, err)
		hmmtest.OK(t, estimator.FitPooled(nil, rows))
		e, random := &estimator.Pooled, hmmtest.Seeded(1)
		var weights kernel.Planes
		weights.Resize(1, data.Len())
		for i := range data.Len() {
			weights.Plane(0)[i] = random.Float64()
		}
		likelihood := func() float64 { return floats.Dot(weights.Plane(0), e.LogDensities(rows)) }
		for step := range 300 {
			before, stats := likelihood(), make([]float64, rows.StatsSize())
			e.Accumulate(rows, 0, weights, stats)
			estimator.Update(e, rows, stats, make([]bool, len(e.Values)))
			hmmtest.OK(t, e.Precompute())
			if after := likelihood(); !layout.TakesNewtonSteps() && after < before-1e-9 {
				t.Fatalf("update %d took the likelihood from %v to %v", step, before, after)
			}
		}
		best, slopes := likelihood(), e.Field(emission.Slopes).Positions
		for _, field := range e.Fields {
			for _, position := range field.Positions {
				// A matrix cannot change in one entry, and degrees of freedom or a size may lie at a bound.
				if value := e.Values[position]; len(field.Shape) < 2 && math.Abs(value) < 100 || slices.Contains(slopes, position) {
					for _, factor := range []float64{0.999, 1.001, 1} {
						e.Values[position] = value * factor
						if e.Precompute() == nil && likelihood() > best+1e-6 {
							t.Errorf("%s = %v times %v gains %v", field.Name, value, factor, likelihood()-best)
						}
					}
				}
			}
		}
	})
}

func TestPseudoResidualsOfARegressionAreStandardNormal(t *testing.T) {
	eachRegression(t, 2000, func(t *testing.T, p emission.Params, data *series.Data) {
		e := loadRegression(t, p)
		rows, err := e.Bind(nil, data, nil)
		hmmtest.OK(t, err)
		residuals := e.NewResiduals(rows, e.Peaks(rows, make([]uint16, data.Len())), 1)
		var count, sum, squares, products float64
		cells := make([]float64, e.Columns)
		for row := range data.Len() {
			residuals.At(row, []float64{1}, make([]bool, e.Columns), cells)
			if z := cells[0]; !math.IsNaN(z) {
				count, sum, squares, products = count+1, sum+z, squares+z*z, products+z*rows.Features()[0][row]
			}
		}
		hmmtest.Near(t, "the mean, variance and trend", []float64{sum / count, squares / count, 2 * products / count}, []float64{0, 1, 0}, 0.13)
	})
}
