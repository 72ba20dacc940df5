package fit_test

import (
	"math"
	"slices"
	"testing"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/series"
)

// plateaus draws 600 rows that visit Gaussian states in stays of 10 to 40 rows. A deviation of 0 repeats the mean.
func plateaus(means, deviations []float64) (values []float64, path []int) {
	random := hmmtest.Seeded(3)
	for state := 0; len(path) < 600; state = (state + 1 + random.IntN(len(means)-1)) % len(means) {
		for range 10 + random.IntN(31) {
			values, path = append(values, means[state]+deviations[state]*random.NormFloat64()), append(path, state)
		}
	}
	return values[:600], path[:600]
}

// accuracy is the share of the rows that a fit decodes to their true state.
func accuracy(t *testing.T, r *fit.Result, data *series.Data, truth []int) (share float64) {
	t.Helper()
	bound, err := inference.Bind(nil, r.Model, data, inference.FittedStart(r.Model))
	hmmtest.OK(t, err)
	path, err := bound.Viterbi(nil)
	hmmtest.OK(t, err)
	for row, state := range path.States {
		if int(state) == truth[row] {
			share += 1 / float64(len(truth))
		}
	}
	return share
}

func selecting(family hmmtest.Family) fit.Request {
	o := options(family, 0)
	o.StateRange, o.ExtendRange, o.Restarts = []int{1, 2, 3, 4}, false, 4
	return o
}

func TestAStateOnOneValueIsFoundInEveryContinuousFamily(t *testing.T) {
	values, truth := plateaus([]float64{0, 2000}, []float64{0, 50})
	data := hmmtest.Table(values)
	for _, family := range []hmmtest.Family{
		hmmtest.Scalar, {Type: emission.StudentT}, hmmtest.Scalar.Mixture(2), hmmtest.Scalar.SemiMarkov(), hmmtest.Scalar.Lagged(1),
	} {
		o := options(family, 2)
		o.Restarts, o.MaxIterations = 4, 100
		// An autoregression cannot tell the state of its first row.
		if r := solved(t, data, o); accuracy(t, r, data, truth) < 0.995 {
			t.Errorf("%v: %+v", family, r.Model.Params().Emission.Fields)
		}
	}
}

func TestSelectionCountsTheStatesOfTiedData(t *testing.T) {
	type example struct {
		means, deviations []float64
		spoil             func(values []float64, truth []int) [][]float64
	}
	rounded := func(values []float64, _ []int) [][]float64 {
		for row, x := range values {
			values[row] = math.Round(x)
		}
		return [][]float64{values}
	}
	for name, e := range map[string]example{
		"off, standby and on": {[]float64{0, 5, 2000}, []float64{0, 0, 50}, nil},
		"uneven exact levels": {[]float64{20, 21, 25}, []float64{0, 0, 0}, nil},
		"rounded noise":       {[]float64{20, 26}, []float64{0.7, 0.7}, rounded},
		"heaps on round numbers": {[]float64{0, 6}, []float64{1, 1}, func(values []float64, _ []int) [][]float64 {
			for row := 0; row < len(values); row += 7 {
				values[row] = math.Round(values[row])
			}
			return [][]float64{values}
		}},
		"a flag that is raised once": {[]float64{0, 4, 8}, []float64{1, 1, 1}, func(values []float64, _ []int) [][]float64 {
			flags := make([]float64, len(values))
			flags[300] = 1
			return [][]float64{values, flags}
		}},
		"a fill value": {[]float64{0, 6}, []float64{1, 1}, func(values []float64, truth []int) [][]float64 {
			for row := range truth {
				truth[row]++
			}
			values[300], truth[300] = -9999, 0
			return [][]float64{values}
		}},
	} {
		values, truth := plateaus(e.means, e.deviations)
		data := hmmtest.Table(values)
		if e.spoil != nil {
			data = hmmtest.Table(e.spoil(values, truth)...)
		}
		r := fitted(t, data, selecting(hmmtest.Scalar))
		if want := slices.Max(truth) + 1; r.States != want || !r.Converged || accuracy(t, r, data, truth) < 0.98 {
			t.Errorf("%s: %d states, not %d: %+v", name, r.States, want, r.Model.Params().Emission.Fields)
		}
	}
}

func TestExactLevelsGetNoSpreadFromTheirRounding(t *testing.T) {
	values, _ := plateaus([]float64{0, 1}, []float64{0, 0})
	fields := fitted(t, hmmtest.Table(values), options(hmmtest.Scalar, 2)).Model.Params().Emission.Fields
	hmmtest.Near(t, "means", fields["means"].Values, []float64{0, 1}, 1e-12)
	hmmtest.Near(t, "variances", fields["covariances"].Values, []float64{1e-6, 1e-6}, 1e-12)
}

func TestOneStateHasTheVarianceOfARareFlag(t *testing.T) {
	flags := make([]float64, 200)
	flags[50] = 1
	fields := fitted(t, hmmtest.Table(flags), options(hmmtest.Scalar, 1)).Model.Params().Emission.Fields
	hmmtest.Near(t, "variance", fields["covariances"].Values, []float64{0.005 * 0.995}, 1e-12)
}

func TestFewRowsAStateBeatCopiesOfOneState(t *testing.T) {
	r := fitted(t, hmmtest.Table([]float64{-1, 1, -1, 1, 9, 11, 9, 11}), options(hmmtest.Scalar, 2))
	hmmtest.Near(t, "means", r.Model.Params().Emission.Fields["means"].Values, []float64{0, 10}, 1e-9)
}

func TestCollinearColumnsConvergeAndAreNamed(t *testing.T) {
	random := hmmtest.Seeded(1)
	prices, volumes := []float64{20}, []float64{1e6}
	for range 3000 {
		prices, volumes = append(prices, prices[len(prices)-1]*math.Exp(0.002+0.01*random.NormFloat64())), append(volumes, 1e6*random.ExpFloat64())
	}
	for _, family := range []hmmtest.Family{hmmtest.Full, hmmtest.Tied, hmmtest.Student, hmmtest.Full.Mixture(2), hmmtest.Full.Lagged(1)} {
		o := options(family, 2)
		o.Recipe.Columns, o.Tolerance, o.MaxIterations = []string{"Close", "Volume", "Adj Close"}, 1e-3, 2000
		plan, err := newPlan(hmmtest.Table(prices, volumes, prices), o)
		hmmtest.OK(t, err)
		r, err := plan.Run(nil, new(fit.Progress))
		hmmtest.OK(t, err)
		if !r.Converged || !warnedOf(r, "collinear_columns", `columns "Close", "Adj Close" determine`) {
			t.Errorf("%v stopped as %s, with %v", family, r.StopReason, r.Warnings)
		}
	}
}

func TestAMoveThatWasNeverSeenKeepsAThousandthOfACount(t *testing.T) {
	random, values := hmmtest.Seeded(1), make([]float64, 120)
	for row := range values {
		values[row] = 30*float64(row/40) + random.NormFloat64()
	}
	data, o := hmmtest.Table(values), options(hmmtest.Scalar, 3)
	r := fitted(t, data, o)
	// The last state is left 0 times in 39 moves, and its two exits share the count.
	hmmtest.Near(t, "the exits, in counts", []float64{r.Model.Transition.Row(2)[0] * 39e3, r.Model.Transition.Row(2)[1] * 39e3}, []float64{0.5, 0.5}, 0.1)
	o.Accelerate = false
	textbook := fitted(t, data, o)
	if loss := textbook.LogLikelihood - r.LogLikelihood; textbook.Model.Transition.Row(2)[0] > 1e-20 || loss < 0 || loss > 0.003 {
		t.Errorf("textbook updates give %v, and %v more", textbook.Model.Transition.Row(2), loss)
	}
	o.Accelerate, o.Topology = true, fit.LeftToRight
	if row := fitted(t, data, o).Model.Transition.Row(2); row[0] != 0 || row[1] != 0 {
		t.Errorf("a topology's zeros became %v", row)
	}
}

// Every change of such a column is as large as the gap between its levels, so the changes give no scale for a state.
func TestBurstsOfOneRowGetAStateOfTheirOwn(t *testing.T) {
	for _, deviation := range []float64{0, 50} {
		for _, share := range []float64{0.02, 0.1, 0.4} {
			random, values, truth := hmmtest.Seeded(1), make([]float64, 400), make([]int, 400)
			for row := range values {
				if random.Float64() < share {
					values[row], truth[row] = 2000+deviation*random.NormFloat64(), 1
				}
			}
			for _, family := range []hmmtest.Family{hmmtest.Scalar, {Type: emission.StudentT}} {
				data, o := hmmtest.Table(values), selecting(family)
				o.StateRange, o.MaxIterations = []int{1, 2}, 100
				if r := solved(t, data, o); accuracy(t, r, data, truth) < 0.999 {
					t.Errorf("%v, on in %v of the rows: %+v", family, share, r.Model.Params().Emission.Fields)
				}
			}
		}
	}
}

func TestAFlagThatOneStateNeverRaisesIsNamed(t *testing.T) {
	values, truth := plateaus([]float64{0, 4}, []float64{1, 1})
	random, flags := hmmtest.Seeded(1), make([]float64, len(values))
	for row, state := range truth {
		flags[row] = float64(state * random.IntN(2))
	}
	data := hmmtest.Table(values, flags)
	if r := fitted(t, data, options(hmmtest.Full, 2)); accuracy(t, r, data, truth) < 0.99 || !warnedOf(r, "repeated_value", "state 0 sits on the value 0") {
		t.Errorf("got %+v, with %v", r.Model.Params().Emission.Fields, r.Warnings)
	}
}

func TestAFillValueIsNamedInEveryFamilyOfNumbers(t *testing.T) {
	values, _ := plateaus([]float64{20, 50}, []float64{3, 5})
	for row := range values {
		values[row] = math.Round(values[row])
	}
	values[300] = 65535
	for _, family := range emission.Types(func(f *emission.Family) bool { return !f.Support.Categorical && f.Emits(values) }) {
		o := options(hmmtest.Family{Type: family}, 2)
		o.Restarts, o.MaxIterations = 2, 50
		if r := fitted(t, hmmtest.Table(values), o); !warnedOf(r, "repeated_value", "65535 looks like a fill value") {
			t.Errorf("%s: %v", family, r.Warnings)
		}
	}
}

// An idle state that was never seen to emit a 1 must still explain a stray one better than a state whose rate is 50.
func TestACountThatAStateNeverShowedDoesNotRuleItOut(t *testing.T) {
	values, _ := plateaus([]float64{0, 50}, []float64{0, 7})
	for row := range values {
		values[row] = math.Round(values[row])
	}
	r := solved(t, hmmtest.Table(values), options(hmmtest.Family{Type: emission.Poisson}, 2))
	if got := accuracy(t, r, hmmtest.Table([]float64{0, 0, 1, 0, 0}), make([]int, 5)); got < 0.99 {
		t.Errorf("only %v of the rows are idle, with %+v", got, r.Model.Params().Emission.Fields)
	}
}
