package uncertainty_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hmmd/hmmd/internal/covariate"
	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
	"github.com/hmmd/hmmd/internal/uncertainty"
)

// maximise makes a default fit. Change may be nil.
func maximise(t testing.TB, family hmmtest.Family, states int, data *series.Data, change func(*fit.Request)) model.Params {
	t.Helper()
	r := fit.Defaults()
	r.Emission.Type, r.Emission.Covariance, r.Emission.Components, r.Emission.Order = family.Type, family.Covariance, family.Components, family.Order
	r.Emission.ColumnTypes, r.States, r.Responses = family.Spec().ColumnTypes, states, data
	if family.Dwell {
		r.Dwell = fit.NegativeBinomial
	}
	if change != nil {
		change(&r)
	}
	resolved, err := fit.Resolve(r)
	hmmtest.OK(t, err)
	plan, err := fit.NewPlan(nil, resolved)
	hmmtest.OK(t, err)
	result, err := plan.Run(nil, new(fit.Progress))
	hmmtest.OK(t, err)
	return result.Model.Params()
}

// observed is an estimate, with the standard error of each of its model's values.
type observed struct {
	*uncertainty.Estimate
	bound  *inference.Inference
	errors []float64
}

func observeAll(t *testing.T, p model.Params, data *series.Data) observed {
	t.Helper()
	return observeBound(t, labelled(t, p, data, nil), nil, nil)
}

func observeBound(t *testing.T, bound *inference.Inference, fixed []bool, logPrior func(*model.Model) float64) observed {
	t.Helper()
	e, err := uncertainty.Observe(nil, bound, fixed, logPrior)
	hmmtest.OK(t, err)
	o := observed{e, bound, make([]float64, len(e.Status))}
	if e.Chart.Len() == 0 {
		return o
	}
	jacobian := mat.NewDense(len(e.Status), e.Chart.Len(), nil)
	fd.Jacobian(jacobian, func(values, at []float64) {
		m, err := e.Chart.At(nil, at)
		hmmtest.OK(t, err)
		copy(values, m.Values())
	}, make([]float64, e.Chart.Len()), &fd.JacobianSettings{Formula: fd.Central, Step: 1.0 / 1024})
	for i := range o.errors {
		o.errors[i] = math.Sqrt(e.Variance(jacobian.RawRowView(i)))
	}
	return o
}

// field picks one of the emission's fields, for all the states, from what is laid out like a model's values.
func field[T any](o observed, values []T, name string) (picked []T) {
	m := o.bound.Model
	_, _, blocks := model.Split(values, m.States())
	for k := range m.States() {
		for _, position := range m.Emission.Field(name).Positions {
			picked = append(picked, blocks[k*m.Emission.Size()+position])
		}
	}
	return picked
}

func ratiosNear(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(x, y float64) bool { return math.Abs(x-y) <= tolerance*math.Abs(y) }) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func statusesAre(t *testing.T, what string, got []uncertainty.Status, want ...uncertainty.Status) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s: got the statuses %v, want %v", what, got, want)
	}
}

const free, held, onBound, flat = uncertainty.Free, uncertainty.Fixed, uncertainty.OnBound, uncertainty.NotIdentified

func TestCovarianceInvertsTheHessianOfATextbookLikelihood(t *testing.T) {
	for _, family := range hmmtest.All {
		t.Run(family.String(), func(t *testing.T) {
			random := hmmtest.Seeded(3)
			truth := random.Regimes(family, 2)
			data := random.Patchy(truth, 120, 80, 100)
			o := observeAll(t, maximise(t, family, 2, data, func(r *fit.Request) { r.Restarts = 2 }), data)
			if slices.Contains(o.Status, flat) || o.Gain > 0.01 {
				t.Fatalf("the statuses are %v, with %v left to gain", o.Status, o.Gain)
			}
			// Along a column of the covariance, the curvature of the likelihood is that column's variance.
			likelihood := func(at []float64) float64 {
				m, err := o.Chart.At(nil, at)
				hmmtest.OK(t, err)
				return floats.Sum(hmmtest.NewReference(m.Params(), data).Recurse().Scores)
			}
			const step = 0.01 // in standard errors
			peak := likelihood(make([]float64, o.Chart.Len()))
			for i := 0; i < o.Chart.Len(); i += 1 + o.Chart.Len()/12 {
				at := slices.Clone(o.Covariance.Row(i))
				floats.Scale(step/math.Sqrt(at[i]), at)
				above := likelihood(at)
				floats.Scale(-1, at)
				ratiosNear(t, fmt.Sprint("curvature ", i), []float64{2*peak - above - likelihood(at)}, []float64{step * step}, 0.01)
			}
		})
	}
}

func TestOneStateHasTextbookErrors(t *testing.T) {
	const n = 400
	errorsOf := func(family hmmtest.Family, name string, shift float64) (values, errors []float64) {
		random := hmmtest.Seeded(1)
		data := random.Sample(random.Model(family, 1, 0), n)
		floats.AddConst(shift, data.Columns[0].Values)
		o := observeAll(t, maximise(t, family, 1, data, nil), data)
		return field(o, o.bound.Model.Values(), name), field(o, o.errors, name)
	}
	sigma, errors := errorsOf(hmmtest.Full, "covariances", 0)
	for i, got := range errors {
		ratiosNear(t, "covariance", []float64{got}, []float64{math.Sqrt((sigma[i/3*4]*sigma[i%3*4] + sigma[i]*sigma[i]) / n)}, 1e-3)
	}
	_, errors = errorsOf(hmmtest.Full, "means", 1e6)
	ratiosNear(t, "means", errors, []float64{math.Sqrt(sigma[0] / n), math.Sqrt(sigma[4] / n), math.Sqrt(sigma[8] / n)}, 1e-3)
	for _, shift := range []float64{0, 1e6} {
		rates, errors := errorsOf(hmmtest.Poisson, "rates", shift)
		ratiosNear(t, "rate", errors, []float64{math.Sqrt(rates[0] / n)}, 1e-3)
	}
	probabilities, errors := errorsOf(hmmtest.Discrete, "probabilities", 0)
	for i, p := range probabilities {
		ratiosNear(t, "probability", errors[i:i+1], []float64{math.Sqrt(p * (1 - p) / n)}, 1e-3)
	}
	coefficients, errors := errorsOf(hmmtest.Scalar.Lagged(1), "coefficients", 1e5)
	ratiosNear(t, "coefficient", errors, []float64{math.Sqrt((1 - coefficients[0]*coefficients[0]) / n)}, 0.02) // the formula is asymptotic
}

func TestErrorsFollowTheUnits(t *testing.T) {
	random := hmmtest.Seeded(1)
	data := random.Patchy(random.Regimes(hmmtest.Student, 2), 400)
	p := maximise(t, hmmtest.Student, 2, data, nil)
	before := observeAll(t, p, data)
	for _, unit := range []float64{1e-9, 1e21} {
		for _, column := range data.Columns {
			floats.Scale(unit, column.Values)
		}
		floats.Scale(unit, p.Emission.Fields["means"].Values)
		floats.Scale(unit*unit, p.Emission.Fields["scales"].Values)
		after := observeAll(t, p, data)
		statusesAre(t, "all", after.Status, before.Status...)
		for i, value := range after.bound.Model.Values() {
			ratiosNear(t, "relative error", []float64{after.errors[i] / value}, []float64{before.errors[i] / before.bound.Model.Values()[i]}, 1e-3)
		}
	}
}

// regimesOf draws blocks of rows, each from its own function.
func regimesOf(rows int, draws ...func() float64) *series.Data {
	var values []float64
	for _, draw := range draws {
		for range rows {
			values = append(values, draw())
		}
	}
	return hmmtest.Table(values)
}

func TestBoundsAreMarkedAndSpoilNothing(t *testing.T) {
	random := hmmtest.Seeded(1)
	around := func(mean float64) func() float64 { return func() float64 { return mean + random.NormFloat64() } }
	even := func() float64 { return random.Float64() }

	data := regimesOf(100, around(0), around(20))
	o := observeAll(t, maximise(t, hmmtest.Scalar, 2, data, nil), data)
	statusesAre(t, "one change", o.Status, onBound, onBound, free, free, onBound, onBound, free, free, free, free)
	variances := field(o, o.bound.Model.Values(), "covariances")
	ratiosNear(t, "means", field(o, o.errors, "means"), []float64{math.Sqrt(variances[0] / 100), math.Sqrt(variances[1] / 100)}, 1e-3)

	data = regimesOf(50, func() float64 { return 0 }, around(20), func() float64 { return 0 }, around(20))
	o = observeAll(t, maximise(t, hmmtest.Scalar, 2, data, nil), data)
	statusesAre(t, "an idle state", field(o, o.Status, "covariances"), onBound, free)

	data = regimesOf(300, even)
	o = observeAll(t, maximise(t, hmmtest.Family{Type: emission.StudentT, Covariance: emission.Full, Width: 1}, 1, data, nil), data)
	statusesAre(t, "light tails", o.Status, held, held, onBound, free, free)

	data = regimesOf(300, func() float64 { return float64(4 + random.IntN(3)) })
	p := maximise(t, hmmtest.Family{Type: emission.ZeroInflatedNegativeBinomial, Width: 1}, 1, data, nil)
	o = observeBound(t, labelled(t, p, data, nil), make([]bool, 5), nil)
	statusesAre(t, "narrow counts without zeros", o.Status, held, held, free, onBound, onBound)

	data = regimesOf(50, func() float64 { return 0 }, func() float64 { return float64(20 + random.IntN(9)) }, func() float64 { return 0 })
	o = observeAll(t, maximise(t, hmmtest.Poisson, 2, data, nil), data)
	statusesAre(t, "a rate of 0", field(o, o.Status, "rates"), onBound, free)
}

func TestCollinearColumnsKeepTheErrorsOfTheirMeans(t *testing.T) {
	const n = 50
	x := regimesOf(n, hmmtest.Seeded(1).NormFloat64).Columns[0].Values
	data := hmmtest.Table(x, floats.ScaleTo(make([]float64, n), 3, x))
	o := observeAll(t, maximise(t, hmmtest.Full, 1, data, nil), data)
	statusesAre(t, "collinear", o.Status, held, held, free, free, onBound, onBound, onBound, onBound)
	sigma := field(o, o.bound.Model.Values(), "covariances")
	ratiosNear(t, "means", field(o, o.errors, "means"), []float64{math.Sqrt(sigma[0] / n), math.Sqrt(sigma[3] / n)}, 0.01)
}

func TestWorkersDoNotChangeTheEstimate(t *testing.T) {
	random := hmmtest.Seeded(1)
	p := random.Regimes(hmmtest.Mixed, 2)
	o := observeAll(t, p, random.Patchy(p, 6000))
	hmmtest.OK(t, pool.New(4).Run(t.Context(), func(w *pool.Worker) error {
		e, err := uncertainty.Observe(w, o.bound, nil, nil)
		if err == nil && !slices.Equal(e.Covariance.Cells, o.Covariance.Cells) {
			t.Error("four workers give another covariance than one")
		}
		return err
	}))
}

func TestIdenticalStatesAreNotIdentified(t *testing.T) {
	for seed := range 6 {
		random := hmmtest.Seeded(seed)
		far := func() float64 { return 30 + random.NormFloat64() }
		data := regimesOf(60, random.NormFloat64, far, random.NormFloat64, far)
		p := maximise(t, hmmtest.Scalar, 2, data, nil)
		two := observeAll(t, p, data)
		a := p.Transition
		p.Evidence = nil
		p.Start = []float64{p.Start[0] / 2, p.Start[0] / 2, p.Start[1]}
		p.Transition = [][]float64{{a[0][0] * 0.8, a[0][0] * 0.2, a[0][1]}, {a[0][0] * 0.2, a[0][0] * 0.8, a[0][1]}, {a[1][0] / 2, a[1][0] / 2, a[1][1]}}
		for name, tensor := range p.Emission.Fields {
			tensor.Shape[0], tensor.Values = 3, slices.Insert(tensor.Values, 0, tensor.Values[0])
			p.Emission.Fields[name] = tensor
		}
		three := observeAll(t, p, data)
		statusesAre(t, "moves between the twins", []uncertainty.Status{three.Status[3], three.Status[4], three.Status[6], three.Status[7]}, flat, flat, flat, flat)
		statusesAre(t, "means", field(three, three.Status, "means"), flat, flat, free)
		statusesAre(t, "the other state's stay", three.Status[11:12], free)
		ratiosNear(t, "the other state", []float64{three.errors[11], three.errors[16], three.errors[17]}, []float64{two.errors[5], two.errors[8], two.errors[9]}, 0.01)
	}
}

func TestFixedValuesAndPriors(t *testing.T) {
	random := hmmtest.Seeded(1)
	data := random.Sample(random.Model(hmmtest.Discrete, 1, 0), 50)
	const pseudocount = 5
	bound := labelled(t, maximise(t, hmmtest.Discrete, 1, data, func(r *fit.Request) { r.Pseudocounts.Emission = pseudocount }), data, nil)
	logPrior := func(m *model.Model) (sum float64) {
		for _, p := range m.Emission.Values {
			sum += pseudocount * math.Log(p)
		}
		return sum
	}
	o := observeBound(t, bound, nil, logPrior)
	for i, p := range bound.Model.Emission.Values {
		ratiosNear(t, "with a prior", o.errors[2+i:][:1], []float64{math.Sqrt(p * (1 - p) / (50 + 4*pseudocount))}, 1e-3)
	}
	o = observeBound(t, bound, []bool{false, false, true, true, false, false}, logPrior)
	statusesAre(t, "two held", o.Status, held, held, held, held, free, free)
	p, q := bound.Model.Emission.Values[2], bound.Model.Emission.Values[3]
	want := math.Sqrt(p * q / (p + q) / (50 + 4*pseudocount))
	ratiosNear(t, "two held", o.errors, []float64{0, 0, 0, 0, want, want}, 1e-3)
}

func TestSeparatedSlopesAreOnABound(t *testing.T) {
	random := hmmtest.Seeded(1)
	family := hmmtest.Family{Type: emission.Poisson, Width: 1}
	truth := random.Model(family, 1, 0)
	random.AddSlopes(&truth.Emission)
	data := random.Regression(truth, 400)
	for row, z := range data.Covariate("z").Values {
		data.Columns[0].Values[row] *= 1 - z
	}
	formula, err := covariate.Describe(nil, covariate.OfEmissions, []string{"x", "z"}, data)
	hmmtest.OK(t, err)
	o := observeAll(t, maximise(t, family, 1, data, func(r *fit.Request) { r.Emission.Covariates = formula }), data)
	statusesAre(t, "the emission's slopes", field(o, o.Status, emission.Slopes), free, onBound)

	// The first state is left exactly when x is high, and the second by chance.
	state := 0
	for row, x := range data.Covariate("x").Values {
		if state == 0 && x > 11 || state == 1 && random.IntN(4) == 0 {
			state = 1 - state
		}
		data.Columns[0].Values[row] = 20*float64(state) + random.NormFloat64()
	}
	formula, err = covariate.Describe(nil, covariate.OfTransitions, []string{"x"}, data)
	hmmtest.OK(t, err)
	o = observeAll(t, maximise(t, hmmtest.Scalar, 2, data, func(r *fit.Request) { r.TransitionCovariates = formula }), data)
	statusesAre(t, "the second state's moves, the emission and the slopes", o.Status[4:], free, free, free, free, free, free, held, onBound, free, held)
}

func TestTooManyParametersAreRefused(t *testing.T) {
	random := hmmtest.Seeded(1)
	p := random.Model(hmmtest.Scalar, 23, 0)
	_, err := uncertainty.Observe(nil, labelled(t, p, random.Sample(p, 10), nil), nil, nil)
	hmmtest.Refused(t, err, fault.InvalidField, "574 free parameters")
}

// BenchmarkObserve gives the time of the information as a fraction of that of a default fit.
func BenchmarkObserve(b *testing.B) {
	for _, c := range []struct {
		family hmmtest.Family
		states int
	}{
		{hmmtest.Scalar, 2}, {hmmtest.Scalar, 4}, {hmmtest.Poisson, 3}, {hmmtest.Diagonal, 3}, {hmmtest.Full, 2}, {hmmtest.Student, 2},
		{hmmtest.Scalar.Mixture(2), 3}, {hmmtest.Scalar.Lagged(2), 3}, {hmmtest.Family{Type: emission.Gamma, Width: 2}, 3},
		{hmmtest.Family{Type: emission.Gaussian, Covariance: emission.Full, Width: 4}, 2}, {hmmtest.Tied, 3}, {hmmtest.Full, 1},
	} {
		for _, rows := range []int{200, 100_000} {
			b.Run(fmt.Sprint(c.family, "/", c.states, "/", rows), func(b *testing.B) {
				random := hmmtest.Seeded(1)
				data := random.Sample(random.Regimes(c.family, c.states), rows)
				fitting, observing := time.Hour, time.Hour
				for b.Loop() {
					began := time.Now()
					p := maximise(b, c.family, c.states, data, nil)
					fitting = min(fitting, time.Since(began))
					bound := labelled(b, p, data, nil)
					began = time.Now()
					_, err := uncertainty.Observe(nil, bound, nil, nil)
					observing = min(observing, time.Since(began))
					hmmtest.OK(b, err)
				}
				b.ReportMetric(fitting.Seconds()*1e3, "fit-ms")
				b.ReportMetric(observing.Seconds()/fitting.Seconds(), "of-fit")
			})
		}
	}
}
