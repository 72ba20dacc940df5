package emission_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/hmmtest"
)

func gammaWithZeros(zeros ...float64) emission.Params {
	p := emission.Params{Spec: emission.Spec{Type: emission.Gamma}, Fields: map[string]emission.Tensor{}}
	for name, values := range map[string][]float64{
		"means": slices.Repeat([]float64{2}, len(zeros)), "shapes": slices.Repeat([]float64{3}, len(zeros)), "zero_probabilities": zeros,
	} {
		p.Fields[name] = emission.Tensor{Shape: []int{1, len(zeros)}, Values: values}
	}
	return p
}

func TestOnlyAColumnWithAProbabilityOfZeroTakesZeros(t *testing.T) {
	e := load(t, gammaWithZeros(0.3, 0))
	if free, _ := e.FreeParameters(make([]bool, e.Size())); free != 5 {
		t.Errorf("%d parameters are free, want 5", free)
	}
	_, err := e.Bind(nil, hmmtest.Table([]float64{0, 1}, []float64{1, 0}), nil)
	hmmtest.Refused(t, err, fault.InvalidData, "row 1, column 1: 0 is impossible, since the model has no probability of zero")
	_, err = e.Bind(nil, hmmtest.Table([]float64{0, -1}, []float64{1, 1}), nil)
	hmmtest.Refused(t, err, fault.InvalidData, "row 1, column 0: -1 is not a positive number")
	_, err = load(t, oneGamma(2, 3)).Bind(nil, hmmtest.Table([]float64{1, 0}), nil)
	hmmtest.Refused(t, err, fault.InvalidData, "no probability of zero")
}

func TestARefusalLeadsToAFamilyThatTakesTheColumn(t *testing.T) {
	for _, c := range []struct {
		family emission.Type
		values []float64
		advice string
	}{
		{emission.ZeroInflatedPoisson, []float64{0, 1.5}, "gamma, weibull and log_normal take"},
		{emission.ZeroInflatedNegativeBinomial, []float64{1.5, -1}, "gaussian and student_t take"},
		{emission.Weibull, []float64{1, -1}, "gaussian and student_t take"},
		{emission.LogNormal, []float64{1, 1e200}, "rescale"},
	} {
		e := load(t, hmmtest.Seeded(1).Emission(hmmtest.Family{Type: c.family, Width: 1}, 1))
		_, err := e.Bind(nil, hmmtest.Table(c.values), nil)
		hmmtest.Refused(t, err, fault.InvalidData, c.advice)
	}
}

func TestZerosHaveStandardNormalResidualsAndAreNoOutliers(t *testing.T) {
	const count = 5000
	for _, zero := range []float64{0.4, 1 - 1e-9} {
		e := load(t, gammaWithZeros(zero))
		data, path := draws(e, hmmtest.Seeded(1), count, true), make([]uint16, count)
		rows, err := e.Bind(nil, data, nil)
		hmmtest.OK(t, err)
		peaks := e.Peaks(rows, path)
		residuals, scores := e.NewResiduals(rows, peaks, 1), make([]float64, count)
		for row := range scores {
			residuals.At(row, []float64{1}, []bool{false}, scores[row:row+1])
		}
		hmmtest.Near(t, "moments", []float64{stat.Mean(scores, nil), stat.Variance(scores, nil), stat.Skew(scores, nil)}, []float64{0, 1, 0}, 0.1)
		if outliers, _ := e.Outliers(data, rows, 0, path, count); len(outliers) > 2 || peaks[0][0].Repeats {
			t.Errorf("with %v zeros there are %d outliers, and the peak is %+v", zero, len(outliers), peaks[0][0])
		}
	}
}

func TestAPlotShowsThePositivePart(t *testing.T) {
	e, plain := load(t, gammaWithZeros(0.75)), load(t, oneGamma(2, 3))
	x, got, err := e.Plot(nil, 0, nil, nil)
	hmmtest.OK(t, err)
	wantX, want, err := plain.Plot(nil, 0, nil, nil)
	hmmtest.OK(t, err)
	floats.Scale(0.25, want[0])
	hmmtest.Near(t, "plot", slices.Concat(x, got[0]), slices.Concat(wantX, want[0]), 1e-12)
	curve := e.Curve(0, 0, 0)
	hmmtest.Near(t, "quantiles", []float64{curve.Quantile(0.7), curve.Quantile(0.875)}, []float64{0, plain.Curve(0, 0, 0).Quantile(0.5)}, 1e-12)
}

func TestAValueThatAStateRepeatsIsFoundInEveryPositiveFamily(t *testing.T) {
	for _, family := range emission.Types(func(f *emission.Family) bool { return f.TakesZeros }) {
		data := hmmtest.Table(slices.Repeat([]float64{0, 2.5}, 50))
		w := newWeighted(t, hmmtest.Seeded(1).Emission(hmmtest.Family{Type: family, Width: 1}.WithZeros(), 1), data)
		for range 3 {
			w.update(t)
		}
		if peak := w.Peaks(w.rows, make([]uint16, data.Len()))[0][0]; !peak.Repeats || peak.Value != 2.5 {
			t.Errorf("%s has the peak %+v", family, peak)
		}
	}
}

// EM would take thousands of updates where the inflation is 0, or the rate is small.
func TestOneUpdateFindsTheInflation(t *testing.T) {
	family := hmmtest.Family{Type: emission.ZeroInflatedPoisson, Width: 1}
	one := func(p [2]float64) emission.Params {
		return single(family, map[string][]float64{"rates": {p[0]}, "zero_inflations": {p[1]}})
	}
	for _, truth := range [][2]float64{{0.05, 0}, {0.2, 0.5}, {2, 0}, {2, 0.01}, {40, 0.9}} {
		data := draws(load(t, one(truth)), hmmtest.Seeded(1), 3000, true)
		var first []float64
		for _, start := range [][2]float64{{1, 0.5}, {1e-3, 0}, {300, 0.999}} {
			w := newWeighted(t, one(start), data)
			w.update(t)
			w.assertMaximal(t)
			if first == nil {
				first = w.Values
			}
			hmmtest.Near(t, fmt.Sprint(truth, " from ", start), w.Values, first, 1e-6)
		}
	}
}

func TestAnOnlineUpdateRaisesAnInflationFromZero(t *testing.T) {
	p := single(hmmtest.Family{Type: emission.ZeroInflatedPoisson, Width: 1}, map[string][]float64{"rates": {20}, "zero_inflations": {0}})
	w := newWeighted(t, p, hmmtest.Table(make([]float64, 200)))
	mass := floats.Sum(w.weights.Plane(0))
	w.estimator = emission.NewUpdater(w.Emission, w.rows, []float64{3 * mass})
	w.update(t)
	if math.Abs(w.Values[0]-20) > 1e-3 || math.Abs(w.Values[1]-0.25) > 1e-3 {
		t.Errorf("got %v, want a rate of 20 and an inflation of 0.25", w.Values)
	}
}
