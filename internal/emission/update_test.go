package emission_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/series"
)

// weighted is one state being fitted to weighted rows.
type weighted struct {
	*emission.Emission
	data      *series.Data
	rows      *emission.Rows
	estimator *emission.Estimator
	weights   kernel.Planes
	fixed     []bool
}

func newWeighted(t *testing.T, p emission.Params, data *series.Data) *weighted {
	t.Helper()
	return weigh(t, load(t, p), data)
}

func weigh(t *testing.T, e *emission.Emission, data *series.Data) *weighted {
	t.Helper()
	w := &weighted{Emission: e, data: data}
	var err error
	w.rows, err = w.Bind(nil, data, nil)
	hmmtest.OK(t, err)
	w.estimator, err = emission.NewEstimator(nil, data, w.rows, 1e-6, 0)
	hmmtest.OK(t, err)
	hmmtest.OK(t, w.estimator.FitPooled(nil, w.rows))
	w.fixed = make([]bool, w.Size())
	w.weights.Resize(1, data.Len())
	for i, random := 0, hmmtest.Seeded(2); i < data.Len(); i++ {
		w.weights.Plane(0)[i] = random.Float64()
	}
	return w
}

func (w *weighted) statistics() []float64 {
	stats := make([]float64, w.rows.StatsSize())
	w.Accumulate(w.rows, 0, w.weights, stats)
	return stats
}

func (w *weighted) update(t *testing.T) {
	t.Helper()
	w.estimator.Update(w.Emission, w.rows, w.statistics(), w.fixed)
	hmmtest.OK(t, w.Precompute())
}

func (w *weighted) objective(p emission.Params) float64 {
	return floats.Dot(w.weights.Plane(0), hmmtest.LogDensities(p, 0, w.data))
}

// assertMaximal is a compass search that must find no step up, along any free parameter.
func (w *weighted) assertMaximal(t *testing.T) {
	t.Helper()
	reached := w.objective(w.Params())
	for _, field := range w.Fields {
		for i, position := range field.Positions {
			for _, step := range []float64{0.1, 1e-3, 1e-5, -1e-5, -1e-3, -0.1} {
				p := w.Params()
				values := p.Fields[field.Name].Values
				values[i] *= 1 + step
				if field.Parameter.Domain.Kind == emission.Probabilities {
					floats.Scale(1/floats.Sum(values), values)
				} else if d := w.Columns; len(field.Shape) == 2 {
					values[i%d*d+i/d] = values[i]
				}
				if gain := w.objective(p) - reached; !w.fixed[position] && gain > 1e-13*math.Abs(reached) {
					t.Fatalf("%s[%d] = %v gains %g from a change of %g", field.Name, i, w.Values[position], gain, step)
				}
			}
		}
	}
}

func TestAnUpdateMaximisesTheWeightedLikelihood(t *testing.T) {
	for _, family := range hmmtest.Families {
		for _, holdFirst := range []bool{false, true} {
			if holdFirst && family.Type.Family().Support.Categorical {
				continue // package simplex has that case
			}
			t.Run(fmt.Sprint(family, "/", holdFirst), func(t *testing.T) {
				random := hmmtest.Seeded(1)
				w := newWeighted(t, random.Emission(family, 1), random.Patchy(random.Model(family, 2, 0), 150))
				first := w.Values[0]
				w.fixed[0] = holdFirst
				w.update(t)
				// A full covariance imputes cells and holds means in turn, so it only climbs to the top. So does reweighting.
				for i := 0; (family == hmmtest.Full || family.Type == emission.WrappedCauchy) && i < 200; i++ {
					w.update(t)
				}
				for i := 0; w.TakesNewtonSteps() && i < 5; i++ {
					w.update(t)
				}
				w.assertMaximal(t)
				if holdFirst != (w.Values[0] == first) {
					t.Errorf("the first parameter went from %v to %v", first, w.Values[0])
				}
			})
		}
	}
}

// Moments about a far mean cancel to noise, which must not be taken for a narrow state.
func TestAFarStartClimbsToTheData(t *testing.T) {
	for _, family := range []hmmtest.Family{hmmtest.Scalar, hmmtest.Full, hmmtest.Diagonal, hmmtest.Spherical} {
		for seed := range 4 {
			random := hmmtest.Seeded(seed)
			p := random.Model(family, 1, 0)
			data := random.Sample(p, 100)
			near, far := newWeighted(t, p.Emission, data), newWeighted(t, single(family, map[string][]float64{"means": {1e10, -3e10, 2e10}}), data)
			near.update(t)
			far.update(t)
			// At worst the spread is 1e-6 of the distance, which costs 10 nats a cell.
			if got, best := far.objective(far.Params()), near.objective(near.Params()); got < best-10*floats.Sum(far.weights.Plane(0))*float64(family.Width) {
				t.Errorf("%v: one update reached %v, and the best is %v", family, got, best)
			}
			far.update(t)
			hmmtest.Near(t, family.String(), far.Values, near.Values, 1e-9)
		}
	}
}

func TestTheSizeIsFoundFromAnyStart(t *testing.T) {
	for _, truth := range [][2]float64{{0.3, 0.05}, {4, 1}, {50, 30}, {2000, 2}} {
		random := hmmtest.Seeded(1)
		p := random.Model(oneNegativeBinomial, 1, 0)
		p.Emission = single(oneNegativeBinomial, map[string][]float64{"means": truth[:1], "sizes": truth[1:]})
		data := random.Sample(p, 200)
		for _, start := range []float64{1e-30, 1e-8, 1, 1e8, 1e30} {
			t.Run(fmt.Sprint(truth, start), func(t *testing.T) {
				w := newWeighted(t, single(oneNegativeBinomial, map[string][]float64{"sizes": {start}}), data)
				w.update(t)
				w.assertMaximal(t)
				hmmtest.Near(t, "log size", []float64{math.Log(w.Values[1] / truth[1])}, []float64{0}, 1)
			})
		}
	}
}

// At the root, Newton's step can round to nothing, which must not be taken for a step out of the bracket.
func TestASizeAtItsMaximumStaysThere(t *testing.T) {
	for seed := range 40 {
		random := hmmtest.Seeded(seed)
		p := random.Model(oneNegativeBinomial, 1, 0)
		w := newWeighted(t, p.Emission, random.Sample(p, 100))
		w.update(t)
		w.update(t)
		reached := slices.Clone(w.Values)
		for range 5 {
			w.update(t)
			hmmtest.Near(t, "mean and size", w.Values, reached, 1e-9)
		}
	}
}

func TestCountsNarrowerThanPoissonReachTheCapOnTheSize(t *testing.T) {
	w := newWeighted(t, single(oneNegativeBinomial, nil), hmmtest.Table(slices.Repeat([]float64{4, 5, 6}, 20)))
	w.update(t)
	if w.Values[1] != 1e8 {
		t.Errorf("got the size %v, want 1e8", w.Values[1])
	}
}

func TestThePooledFitFollowsAChangeOfUnits(t *testing.T) {
	for _, family := range []hmmtest.Family{hmmtest.Full, hmmtest.Diagonal, hmmtest.Spherical} {
		pooled := func(unit, origin float64) []float64 {
			random := hmmtest.Seeded(1)
			p := random.Model(family, 1, 0)
			data := random.Patchy(p, 200)
			for _, column := range data.Columns {
				floats.AddConst(origin, column.Values)
				floats.Scale(unit, column.Values)
			}
			fields := newWeighted(t, p.Emission, data).estimator.Pooled.Params().Fields
			floats.Scale(1/unit, fields["means"].Values)
			floats.AddConst(-origin, fields["means"].Values)
			floats.Scale(1/unit/unit, fields["covariances"].Values)
			return slices.Concat(fields["means"].Values, fields["covariances"].Values)
		}
		hmmtest.Near(t, family.String()+" in small units", pooled(1e-9, 0), pooled(1, 0), 1e-9)
		hmmtest.Near(t, family.String()+" far from the origin", pooled(1e9, 1e8), pooled(1, 0), 1e-6)
	}
}
