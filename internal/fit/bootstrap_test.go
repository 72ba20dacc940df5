package fit_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hmmd/hmmd/internal/covariate"
	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
	"github.com/hmmd/hmmd/internal/uncertainty"
)

func bootstrapped(family hmmtest.Family, states, replicates int) fit.Request {
	o := options(family, states)
	o.BootstrapReplicates, o.Confidence = replicates, 0.95
	return o
}

// spreadOf gives the standard error and the interval of a quantity.
func spreadOf(t *testing.T, r *fit.Result, name string) (standardError, lower, upper float64) {
	t.Helper()
	i := slices.Index((&uncertainty.Quantities{Arrays: r.Bootstrap.Arrays}).Names(), name)
	if i < 0 {
		t.Fatalf("%v lacks %s", r.Bootstrap.Arrays, name)
	}
	return r.Bootstrap.Errors[i], r.Bootstrap.Lower[i], r.Bootstrap.Upper[i]
}

func expectUnknown(t *testing.T, r *fit.Result, names ...string) {
	t.Helper()
	for _, name := range names {
		if standardError, lower, upper := spreadOf(t, r, name); !math.IsNaN(standardError) || !math.IsNaN(lower) || !math.IsNaN(upper) {
			t.Errorf("%s has the standard error %v, and the interval %v to %v", name, standardError, lower, upper)
		}
	}
}

func countModel(rates ...float64) model.Params {
	p := hmmtest.Seeded(1).Model(hmmtest.Poisson, len(rates), 0)
	copy(p.Emission.Fields["rates"].Values, rates)
	p.Transition = hmmtest.Sticky(len(rates), 0.1)
	return p
}

func TestTheBootstrapOfAMeanHasItsKnownSpreadDespiteGaps(t *testing.T) {
	const rows, observed = 400, 100
	data := hmmtest.Seeded(1).Sample(hmmtest.Seeded(1).Model(hmmtest.Scalar, 1, 0), rows)
	values := data.Columns[0].Values
	copy(values[observed:], slices.Repeat([]float64{math.NaN()}, rows))
	mean, deviation := stat.PopMeanStdDev(values[:observed], nil)
	want := deviation / math.Sqrt(observed)
	got, lower, upper := spreadOf(t, solved(t, data, bootstrapped(hmmtest.Scalar, 1, 4000)), "emission.means[0][0]")
	z := distuv.UnitNormal.Quantile(0.975)
	hmmtest.Near(t, "ratios", []float64{got / want, (mean - lower) / want / z, (upper - mean) / want / z}, []float64{1, 1, 1}, 0.06)
}

func TestEveryKindOfModelIsBootstrappedAroundItsEstimates(t *testing.T) {
	for _, family := range append(slices.Clone(hmmtest.All), hmmtest.Discrete.Lagged(1)) {
		_, data := regimes(family, 2, 300, 200)
		r := solved(t, data, bootstrapped(family, 2, 20))
		estimates, err := uncertainty.Quote(nil, r.Model)
		hmmtest.OK(t, err)
		b, known, inside := r.Bootstrap, 0, 0
		for i, x := range estimates.Values {
			if !math.IsNaN(b.Lower[i]) {
				known++
			}
			if b.Lower[i] <= x && x <= b.Upper[i] {
				inside++
			}
		}
		if b.Failed+b.Unvisited > 3 || known < len(estimates.Values)*2/3 || inside < known*8/10 {
			t.Errorf("%v: %d failed, %d missed a state, and %d of %d intervals for %d quantities hold their estimate", family, b.Failed, b.Unvisited, inside, known, len(b.Lower))
		}
	}
}

// Sorting each refit by its means would swap these states half of the time.
func TestStatesThatDifferOnlyInSpreadKeepTheirPlaces(t *testing.T) {
	p := hmmtest.Seeded(1).Regimes(hmmtest.Scalar, 2)
	copy(p.Emission.Fields["means"].Values, []float64{0, 0})
	copy(p.Emission.Fields["covariances"].Values, []float64{1, 25})
	r := solved(t, hmmtest.Seeded(1).Sample(p, 600), bootstrapped(hmmtest.Scalar, 2, 100))
	for _, name := range []string{"emission.covariances[0][0][0]", "emission.covariances[1][0][0]"} {
		if _, lower, upper := spreadOf(t, r, name); upper > 2*lower {
			t.Errorf("%s lies between %v and %v", name, lower, upper)
		}
	}
	expectUnknown(t, r, "start[0]")
}

func TestAnIntervalOfADirectionCrossesTheCut(t *testing.T) {
	family := hmmtest.Family{Type: emission.VonMises, Width: 1}
	var angles []float64
	for i := range 100 {
		angles = append(angles, math.Remainder(math.Pi+math.Sin(float64(i)), 2*math.Pi))
	}
	r := solved(t, hmmtest.Table(angles), bootstrapped(family, 1, 200))
	standardError, lower, upper := spreadOf(t, r, "emission.means[0][0]")
	if standardError > 0.1 || upper-lower > 0.4 || max(-lower, upper) < math.Pi {
		t.Errorf("got the standard error %v, and %v to %v", standardError, lower, upper)
	}
}

func TestRefitsKeepWhatIsFixedAndLabelled(t *testing.T) {
	p := countModel(5, 6)
	data, o := hmmtest.Seeded(1).Sample(p, 400), bootstrapped(hmmtest.Poisson, 2, 400)
	o.Initial, o.Fixed, o.Labels = p, []string{"emission.rates[0]"}, make([]int32, 400)
	for row := range o.Labels {
		o.Labels[row] = int32(row / 4 % 2)
	}
	r := solved(t, data, o)
	expectUnknown(t, r, "emission.rates[0][0]")
	free, _, _ := spreadOf(t, r, "emission.rates[1][0]")
	hmmtest.Near(t, "the error of a mean of 200 counts", []float64{free / math.Sqrt(r.Model.Emission.Block(1)[0]/200)}, []float64{1}, 0.1)
}

func TestReplicatesThatMissAStateAreCountedAndLeftOut(t *testing.T) {
	const replicates = 400
	counts := slices.Concat(slices.Repeat([]float64{1, 2, 3}, 30), slices.Repeat([]float64{49, 51}, 5))
	r := solved(t, hmmtest.Table(counts), bootstrapped(hmmtest.Poisson, 2, replicates))
	never := math.Pow(r.Model.Transition.Row(0)[0], float64(len(counts)-1))
	hmmtest.Near(t, "the share", []float64{float64(r.Bootstrap.Unvisited) / replicates}, []float64{never}, 0.07)
	if _, lower, _ := spreadOf(t, r, "emission.rates[1][0]"); lower < 40 || !warned(r, "replicates_left_out") {
		t.Errorf("the interval of a rate of 50 begins at %v, with the warnings %v", lower, r.Warnings)
	}
	expectUnknown(t, r, "transition[1][0]", "transition[1][1]", "mean_stays[1]", "long_run[0]")
}

func TestTheBootstrapOfASlopeHasItsKnownSpread(t *testing.T) {
	const rows = 200
	random, x, y := hmmtest.Seeded(1), make([]float64, rows), make([]float64, rows)
	for row := range rows {
		x[row] = random.Between(100, 130)
		y[row] = 2*x[row] + random.NormFloat64()
	}
	data, o := hmmtest.Table(y), bootstrapped(hmmtest.Scalar, 1, 2000)
	data.Covariates = []series.Covariate{{Name: "x", Column: series.Column{Values: x}}}
	o.Emission.Covariates = &covariate.Formula{
		Terms: []string{"x"}, Variables: []covariate.Variable{{Name: "x", Typical: stat.Mean(x, nil), Min: slices.Min(x), Max: slices.Max(x)}},
	}
	r := solved(t, data, o)
	want := math.Sqrt(r.Model.Params().Emission.Fields["covariances"].Values[0] / rows / stat.PopVariance(x, nil))
	got, _, _ := spreadOf(t, r, "emission_covariates.slopes[0][0][0]")
	hmmtest.Near(t, "the ratio to least squares", []float64{got / want}, []float64{1}, 0.06)
}

func TestTheTestKeepsItsLevelAndHasPower(t *testing.T) {
	pValues := func(runs int, p model.Params) (values []float64) {
		for seed := range runs {
			o := options(hmmtest.Poisson, 1)
			o.TestReplicates, o.Seed = 9, int64(seed)
			values = append(values, solved(t, hmmtest.Seeded(seed).Sample(p, 60), o).Test.PValue)
		}
		return values
	}
	// A uniform p-value on tenths has the mean 0.55, and here the standard error 0.045. Ties raise it a little.
	if null := pValues(40, countModel(8)); math.Abs(stat.Mean(null, nil)-0.57) > 0.12 {
		t.Errorf("one state gave the p-values %v", null)
	}
	if alternative := pValues(5, countModel(4, 12)); slices.Max(alternative) != 0.1 {
		t.Errorf("two states gave the p-values %v", alternative)
	}
}

func TestTheStatisticIsTwiceTheGainOfAFitWithOneMoreState(t *testing.T) {
	for _, family := range []hmmtest.Family{hmmtest.Scalar, hmmtest.Poisson, hmmtest.Multinomial, hmmtest.Diagonal.Lagged(1)} {
		_, data := regimes(family, 3, 300)
		o := options(family, 3)
		o.Restarts = 0
		more := solved(t, data, o)
		o.States, o.TestReplicates = 2, 1
		fewer := solved(t, data, o)
		hmmtest.Near(t, family.String(), []float64{fewer.Test.Statistic}, []float64{2 * (more.LogLikelihood - fewer.LogLikelihood)}, 1e-3)
	}
}

func TestDelegatedReplicatesGiveTheSameResult(t *testing.T) {
	defer fit.DelegateEverything()()
	for _, family := range []hmmtest.Family{hmmtest.Scalar, hmmtest.Poisson.SemiMarkov(), hmmtest.Discrete.Lagged(1)} {
		_, data := regimes(family, 2, 100, 60)
		o := bootstrapped(family, 2, 10)
		o.TestReplicates, o.ValidationFraction, o.Refit = 2, 0.4, family.Dwell
		checkDelegation(t, data, o)
	}
	_, data := regimes(hmmtest.Poisson, 2, 30_000) // long enough for several batches
	checkDelegation(t, data, bootstrapped(hmmtest.Poisson, 2, 50))
}

// cancelAfter is cancelled once a fit has done some replicates.
type cancelAfter struct {
	context.Context
	progress   *fit.Progress
	replicates int
}

func (c cancelAfter) Err() error {
	if c.progress.Snapshot().ReplicatesDone >= c.replicates {
		return context.Canceled
	}
	return nil
}

func TestCancellingStopsTheReplicatesAtOnce(t *testing.T) {
	const workers, before = 2, 5
	_, data := regimes(hmmtest.Poisson, 2, 100)
	tested := options(hmmtest.Poisson, 2)
	tested.TestReplicates = fit.MaxReplicates - 1
	for stage, o := range map[fit.Stage]fit.Request{fit.Bootstrapping: bootstrapped(hmmtest.Poisson, 2, fit.MaxReplicates), fit.Testing: tested} {
		plan, err := newPlan(data, o)
		hmmtest.OK(t, err)
		progress := new(fit.Progress)
		err = pool.New(workers).Run(cancelAfter{t.Context(), progress, before}, func(w *pool.Worker) error {
			_, err := plan.Run(w, progress)
			return err
		})
		s := progress.Snapshot()
		if !errors.Is(err, context.Canceled) || s.Stage != stage || s.ReplicatesDone > before+2*workers || s.ReplicatesTotal != fit.MaxReplicates || s.ShareDone > 0.01 {
			t.Errorf("%s: got %v at %+v", stage, err, s)
		}
	}
}
