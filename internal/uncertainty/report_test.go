package uncertainty_test

import (
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"gonum.org/v1/gonum/stat"

	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/uncertainty"
)

// Draws pass through the stored covariance and a new chart, so their spread checks those against the delta method.
func TestDrawsHaveTheReportedErrors(t *testing.T) {
	for _, family := range hmmtest.Variants() {
		t.Run(family.String(), func(t *testing.T) {
			random := hmmtest.Seeded(3)
			data := random.Sample(random.Regimes(family, 2), 600)
			bound := labelled(t, maximise(t, family, 2, data, nil), data, nil)
			report, err := uncertainty.NewReport(nil, bound, nil, nil, 0.95)
			hmmtest.OK(t, err)
			const shrinking = 1e-3 // to where the quantities are linear in the coordinates
			for _, direction := range report.Covariance.Root {
				for i := range direction {
					direction[i] *= shrinking
				}
			}
			models, err := report.Draw(nil, bound.Model, 1000, 1)
			hmmtest.OK(t, err)
			estimates, err := uncertainty.Quote(nil, bound.Model)
			hmmtest.OK(t, err)
			deviations := make([][]float64, len(estimates.Values))
			for _, m := range models {
				q, err := uncertainty.Quote(nil, m)
				hmmtest.OK(t, err)
				for i, x := range q.Values {
					deviations[i] = append(deviations[i], q.Scales[i].Difference(x, estimates.Values[i])/shrinking)
				}
			}
			if !slices.ContainsFunc(report.StandardErrors, func(x float64) bool { return x > 0 }) {
				t.Fatal("there are no errors")
			}
			for i, name := range estimates.Names() {
				want, x := report.StandardErrors[i], estimates.Values[i]
				if math.IsNaN(want) {
					continue
				}
				if got := stat.StdDev(deviations[i], nil); math.Abs(got/want-1) > 0.15 || !(report.Lower[i] < x && x < report.Upper[i]) {
					t.Errorf("%s is %v, from %v to %v, with the error %v; the draws have %v", name, x, report.Lower[i], report.Upper[i], want, got)
				}
			}
		})
	}
}

func TestAMixtureOfOneModelIsItsOwnForecast(t *testing.T) {
	for _, family := range hmmtest.Variants() {
		t.Run(family.String(), func(t *testing.T) {
			random := hmmtest.Seeded(4)
			truth, levels := random.Regimes(family, 2), []float64{0.1, 0.8}
			bound := labelled(t, truth, random.Sample(truth, 30), nil)
			filtered, err := bound.Filter(nil, false)
			hmmtest.OK(t, err)
			want, err := inference.Forecast(nil, bound.Model, filtered.Ends[0], 2, nil, levels)
			hmmtest.OK(t, err)
			got, err := inference.ForecastMixture(nil, slices.Repeat([]*model.Model{bound.Model}, 3), slices.Repeat(filtered.Ends, 3), 2, nil, levels)
			hmmtest.OK(t, err)
			if family.Order > 0 { // whose later quantiles are simulated
				got[1].Quantiles, want[1].Quantiles = nil, nil
			}
			if diff := cmp.Diff(want, got, cmpopts.EquateApprox(1e-9, 1e-12), cmpopts.EquateNaNs(), cmpopts.IgnoreUnexported(inference.Prediction{})); diff != "" {
				t.Error(diff)
			}
		})
	}
}
