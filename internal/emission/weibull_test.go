package emission_test

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/hmmtest"
)

func oneWeibull(scale, shape float64) emission.Params {
	return single(hmmtest.Family{Type: emission.Weibull, Width: 1}, map[string][]float64{"scales": {scale}, "shapes": {shape}})
}

func TestAWeibullIsFoundFromAnyStartAtAnyScale(t *testing.T) {
	for _, truth := range [][2]float64{{1, 0.2}, {1e-200, 3}, {1e100, 40}, {1e6, 1e6}} {
		data := draws(load(t, oneWeibull(truth[0], truth[1])), hmmtest.Seeded(1), 4000, true)
		for _, start := range [][2]float64{{1e-300, 1e-6}, {1, 1}, {1e140, 1}, {1e120, 1e50}, {truth[0], 100 * truth[1]}} {
			w := newWeighted(t, oneWeibull(start[0], start[1]), data)
			for range 5 {
				w.update(t)
			}
			hmmtest.Near(t, fmt.Sprint(truth, " from ", start), floats.DivTo(make([]float64, 2), w.Values, truth[:]), []float64{1, 1}, 0.25)
		}
	}
}

// One large value makes up nearly all of the sums, which a plain Newton step takes for the whole sample.
func TestAWeibullClimbsToItsMaximumDespiteAnOutlier(t *testing.T) {
	for _, count := range []int{30, 1000, 20000} {
		for _, outlier := range []float64{5, 30, 1e3, 1e9, 1e100} {
			t.Run(fmt.Sprint(count, "/", outlier), func(t *testing.T) {
				data := draws(load(t, oneWeibull(1, 2)), hmmtest.Seeded(1), count, true)
				data.Columns[0].Values[7] = outlier
				w := newWeighted(t, oneWeibull(1, 2), data)
				for i := range 8 {
					before := w.objective(w.Params())
					w.update(t)
					if after := w.objective(w.Params()); !(after >= before-1e-12*math.Abs(before)) {
						t.Errorf("update %d went from %v to %v", i, before, after)
					}
				}
				w.assertMaximal(t)
			})
		}
	}
}

func TestAnOnlineWeibullUpdateNearsTheFitOfAllRows(t *testing.T) {
	const earlier, batch = 4000, 100
	for _, outlier := range []float64{1, 3, 30, 1e9} {
		truth := load(t, oneWeibull(1, 2))
		all := draws(truth, hmmtest.Seeded(1), earlier+batch, true)
		values := all.Columns[0].Values
		values[earlier] = outlier
		whole, online := newWeighted(t, truth.Params(), all), newWeighted(t, truth.Params(), hmmtest.Table(values[earlier:]))
		for _, w := range []*weighted{whole, online} {
			for i := range w.weights.Plane(0) {
				w.weights.Plane(0)[i] = 1
			}
		}
		for range 10 {
			whole.update(t)
		}
		online.estimator = emission.NewUpdater(truth, online.rows, []float64{earlier})
		online.update(t)
		hmmtest.Near(t, fmt.Sprint("with ", outlier), floats.DivTo(online.Values, online.Values, whole.Values), []float64{1, 1}, 0.25)
	}
}

func TestTheVarianceOfAWeibullKeepsItsPrecision(t *testing.T) {
	for _, shape := range []float64{9999, 10001, 1e12} {
		_, variance := load(t, oneWeibull(1, shape)).Curve(0, 0, 0).Moments()
		hmmtest.Near(t, fmt.Sprint(shape), []float64{variance * shape * shape}, []float64{math.Pi * math.Pi / 6}, 1e-12+5/shape)
	}
}
