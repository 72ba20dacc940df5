package inference_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/series"
)

func finished(t *testing.T, p model.Params) *model.Model {
	t.Helper()
	m, _, err := model.New(p)
	hmmtest.OK(t, err)
	return m
}

func TestForecastsAgreeWithMatrixPowersAndWithSamples(t *testing.T) {
	const draws, horizon = 20000, 3
	levels := []float64{0.05, 0.5, 0.9}
	for seed, family := range hmmtest.Families {
		random := hmmtest.Seeded(seed)
		p := random.Model(family, 3, 0.2)
		m := finished(t, p)
		steps, err := inference.Forecast(nil, m, []float64{math.Inf(-1), 0, math.Inf(-1)}, horizon, nil, levels)
		hmmtest.OK(t, err)
		var power mat.Dense
		for i, step := range steps {
			power.Pow(mat.NewDense(3, 3, m.Transition.Values), i+1)
			hmmtest.Near(t, "states", step.StateProbabilities, power.RawRowView(1), 1e-14)
		}
		p.Start = power.RawRowView(1)
		last, sample := steps[horizon-1], random.Sample(p, slices.Repeat([]int{1}, draws)...)
		for d, column := range sample.Columns {
			circular := family.Type.Family().Support.Circular
			if circular {
				hmmtest.Unwrap(column.Values, last.Means[d])
			}
			values := slices.Sorted(slices.Values(column.Values))
			upTo := func(x float64) float64 { return stat.CDF(x, stat.Empirical, values, nil) }
			mean, variance := stat.MeanVariance(values, nil)
			if circular {
				mean = last.Means[d] + math.Remainder(stat.CircularMean(values, nil)-last.Means[d], 2*math.Pi)
				hmmtest.ToChords(column.Values, mean)
				variance = stat.MomentAbout(2, column.Values, mean, nil)
			}
			switch family.Type {
			case emission.Discrete:
				hmmtest.Near(t, "symbols", last.SymbolProbabilities, []float64{upTo(0), upTo(1) - upTo(0), upTo(2) - upTo(1), 1 - upTo(2)}, 0.015)
			case emission.Multinomial:
				hmmtest.Near(t, "share", last.SymbolProbabilities[d:d+1], []float64{mean / 3.5}, 0.015) // totals are even over 0 to 7
			default:
				hmmtest.Near(t, "moments", []float64{last.Means[d], last.Variances[d]}, []float64{mean, variance}, 0.07)
				for i, x := range last.Quantiles[d] {
					if upTo(x) < levels[i]-0.015 || upTo(x-1e-9) > levels[i]+0.015 {
						t.Errorf("%v: the quantile %v at %v has %v of the sample up to it", family, x, levels[i], upTo(x))
					}
				}
			}
		}
	}
}

// A filter that has seen nothing but the rows of a past forecasts what sequences that begin with those rows go on to.
func TestRicherForecastsAgreeWithSamples(t *testing.T) {
	const draws, horizon = 8000, 3
	levels := []float64{0.05, 0.5, 0.9}
	for seed, family := range hmmtest.Richer {
		random := hmmtest.Seeded(seed)
		p := random.Model(family, 3, 0.2)
		p.Start = []float64{0, 1, 0}
		seen := &series.Data{Ends: []int{1}}
		if family.Order > 0 { // too few rows to say anything of the state
			seen = random.Sample(p, family.Order)
		}
		steps, err := inference.Forecast(nil, finished(t, p), filtered(t, p, seen, nil).Ends[0], horizon, nil, levels)
		hmmtest.OK(t, err)
		sample := random.Following(p, seen, slices.Repeat([]int{seen.Len() + horizon}, draws)...)
		for ahead, step := range steps {
			for d, column := range sample.Columns {
				var values []float64
				for _, span := range sample.Spans() {
					values = append(values, column.Values[span.From+seen.Len()+ahead])
				}
				checkColumn(t, family, step, d, values, levels)
			}
		}
	}
}

func checkColumn(t *testing.T, family hmmtest.Family, step inference.Prediction, d int, values, levels []float64) {
	t.Helper()
	slices.Sort(values)
	upTo := func(x float64) float64 { return stat.CDF(x, stat.Empirical, values, nil) }
	if step.ColumnProbabilities != nil && step.ColumnProbabilities[d] != nil {
		hmmtest.Near(t, "symbols", step.ColumnProbabilities[d], []float64{upTo(0), upTo(1) - upTo(0), upTo(2) - upTo(1), 1 - upTo(2)}, 0.02)
		if !math.IsNaN(step.Means[d]) || !math.IsNaN(step.Variances[d]) {
			t.Errorf("%v: symbols have the mean %v", family, step.Means[d])
		}
		return
	}
	mean, spread := stat.MeanStdDev(values, nil)
	hmmtest.Near(t, family.String()+" moments", []float64{(step.Means[d] - mean) / spread, math.Sqrt(step.Variances[d]) / spread}, []float64{0, 1}, 0.07)
	for i, x := range step.Quantiles[d] {
		if upTo(x) < levels[i]-0.03 || upTo(x-1e-9) > levels[i]+0.03 { // simulated ones have an error of 0.008 of their own
			t.Errorf("%v: the quantile %v at %v has %v of the sample up to it", family, x, levels[i], upTo(x))
		}
	}
}

func TestAnAutoregressionForecastsOnlyFromWholeRows(t *testing.T) {
	p := hmmtest.Seeded(1).Model(hmmtest.Scalar.Lagged(2), 2, 0)
	for _, values := range [][]float64{{1}, {1, 2, math.NaN(), 3}} {
		_, err := inference.Forecast(nil, finished(t, p), filtered(t, p, hmmtest.Table(values), nil).Ends[0], 1, nil, nil)
		hmmtest.Refused(t, err, fault.InvalidData, "ar_order")
	}
}

func TestAForecastFarFromTheOriginKeepsItsSpread(t *testing.T) {
	m := finished(t, scalar([]float64{1, 0}, hmmtest.Sticky(2, 1), 1e12-50, 1e12+50))
	steps, err := inference.Forecast(nil, m, []float64{0, math.Inf(-1)}, 1, nil, []float64{0.25, 0.9875})
	hmmtest.OK(t, err)
	step := steps[0]
	got := []float64{step.Means[0] - 1e12, step.Variances[0], step.Quantiles[0][0] - 1e12, step.Quantiles[0][1] - 1e12}
	hmmtest.Near(t, "mean, variance and quantiles", got, []float64{0, 2501, -50, 51.96}, 1e-5)
}

func TestABadForecastIsRefusedByField(t *testing.T) {
	m := finished(t, hmmtest.Seeded(1).Model(hmmtest.Scalar, 1, 0))
	_, err := inference.Forecast(nil, m, []float64{0}, 0, nil, nil)
	hmmtest.Refused(t, err, fault.InvalidField, "horizon")
	_, err = inference.Forecast(nil, m, nil, 1, nil, nil)
	hmmtest.Refused(t, err, fault.InvalidField, "continuation")
	for _, level := range []float64{0, 1, math.NaN()} {
		_, err = inference.Forecast(nil, m, []float64{0}, 1, nil, []float64{0.5, level})
		hmmtest.Refused(t, err, fault.InvalidField, "quantiles[1]")
	}
}
