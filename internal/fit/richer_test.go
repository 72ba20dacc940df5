package fit_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/series"
)

// plainer is the model that a richer one should beat on its own samples. Mixed columns have none.
func plainer(family hmmtest.Family) hmmtest.Family {
	switch {
	case family.Dwell:
		family.Dwell = false
	case family.Components > 0, family.Order > 0:
		family.Components, family.Order = 0, 0
	case family.Covariance == emission.Tied:
		family.Covariance = emission.Full
	case family.Type == emission.StudentT:
		family.Type = emission.Gaussian
	}
	return family
}

func TestRicherModelsAreRecoveredFromTheirSamplesAndWinByBIC(t *testing.T) {
	// About four standard errors at 5,000 rows, in the terms of hmmtest.Near.
	tolerances := map[string]float64{
		"means": 0.15, "covariances": 0.25, "scales": 0.2, "degrees_of_freedom": 0.35, "weights": 0.06,
		"intercepts": 0.25, "coefficients": 0.1, "rates": 0.1, "probabilities": 0.06, "sizes": 0.4,
	}
	for _, family := range hmmtest.Richer {
		t.Run(family.String(), func(t *testing.T) {
			truth, _ := regimes(family, 2, 1)
			data, _ := sampled(t, truth, 0, slices.Repeat([]int{250}, 20)...)
			for row := 7; row < data.Len(); row += 50 {
				data.Columns[row/50%len(data.Columns)].Values[row] = math.NaN()
			}
			r := fitted(t, data, options(family, 2))
			if floor := logLikelihood(truth, data); !r.Converged || r.LogLikelihood < floor {
				t.Errorf("ended %q at %v, and the truth has %v", r.StopReason, r.LogLikelihood, floor)
			}
			got := r.Model.Params()
			hmmtest.Near(t, "transition", slices.Concat(got.Transition...), slices.Concat(truth.Transition...), 0.03)
			for name, field := range truth.Emission.Fields {
				hmmtest.Near(t, name, got.Emission.Fields[name].Values, field.Values, tolerances[name[strings.Index(name, ".")+1:]])
			}
			for k := 0; family.Dwell && k < 2; k++ {
				hmmtest.Near(t, "mean stay", got.Dwell.Means[k:k+1], truth.Dwell.Means[k:k+1], 0.2)
				if size, want := got.Dwell.Sizes[k], truth.Dwell.Sizes[k]; size > 2*want || 2*size < want {
					t.Errorf("got the sizes %v, want about %v", got.Dwell.Sizes, truth.Dwell.Sizes)
				}
			}
			if rival := plainer(family); rival != family {
				// By the row, since an autoregression leaves some out.
				if plain := solved(t, data, options(rival, 2)); plain.BIC/float64(plain.Observations) <= r.BIC/float64(r.Observations) {
					t.Errorf("BIC is %v, and %v has %v", r.BIC, rival, plain.BIC)
				}
			}
		})
	}
}

func TestRicherModelsAreSelectedAndValidated(t *testing.T) {
	for _, family := range []hmmtest.Family{
		hmmtest.Mixed, hmmtest.Tied, hmmtest.Student, hmmtest.Spherical.Mixture(2), hmmtest.Diagonal.Lagged(2), hmmtest.Poisson.SemiMarkov(),
	} {
		t.Run(family.String(), func(t *testing.T) {
			_, data := regimes(family, 2, 600)
			o := ranging(family, 1, 2, 3)
			o.MaxIterations, o.ValidationFraction = 30, 0.25
			r := solved(t, data, o)
			training, all := logLikelihood(r.Model.Params(), rows(data, 0, 450)), logLikelihood(r.Model.Params(), data)
			v := r.Validation
			hmmtest.Near(t, "states and totals",
				[]float64{float64(r.States), v.Training * float64(v.TrainingObservations), v.HeldOut * float64(v.HeldOutObservations)},
				[]float64{2, training, all - training}, 1e-9)
		})
	}
}

func TestOneStateOfAnAutoregressionIsLeastSquares(t *testing.T) {
	const order = 2
	for _, family := range []hmmtest.Family{hmmtest.Scalar, hmmtest.Full, hmmtest.Diagonal, hmmtest.Spherical} {
		_, data := regimes(family.Lagged(order), 2, 200, 2, 100)
		var responses, regressors []float64
		for _, span := range data.Spans() {
			for row := span.From + order; row < span.To; row++ {
				var window []float64
				for lag := range order + 1 {
					for _, column := range data.Columns {
						window = append(window, column.Values[row-lag])
					}
				}
				if !floats.HasNaN(window) {
					responses, regressors = append(responses, window[:family.Width]...), append(append(regressors, window[family.Width:]...), 1)
				}
			}
		}
		n, slopes := len(responses)/family.Width, order*family.Width
		x, y := mat.NewDense(n, slopes+1, regressors), mat.NewDense(n, family.Width, responses)
		var solution, residuals, squares mat.Dense
		hmmtest.OK(t, solution.Solve(x, y))
		residuals.Mul(x, &solution)
		residuals.Sub(y, &residuals)
		squares.Mul(residuals.T(), &residuals)
		squares.Scale(1/float64(n), &squares)
		covariances := map[emission.Covariance][]float64{
			emission.Full:      squares.RawMatrix().Data,
			emission.Diagonal:  {squares.At(0, 0), squares.Trace() - squares.At(0, 0)},
			emission.Spherical: {squares.Trace() / float64(family.Width)},
		}

		r := fitted(t, data, options(family.Lagged(order), 1))
		got := r.Model.Params().Emission.Fields
		for d := range family.Width {
			hmmtest.Near(t, "slopes and intercept",
				append(slices.Clone(got["coefficients"].Values[d*slopes:][:slopes]), got["intercepts"].Values[d]), mat.Col(nil, d, &solution), 1e-9)
		}
		hmmtest.Near(t, "covariances", got["covariances"].Values, covariances[family.Covariance], 1e-9)
		if r.Observations != n {
			t.Errorf("%v: %d observations, want %d", family, r.Observations, n)
		}
	}
}

func TestComponentsStartAboveAHighFloor(t *testing.T) {
	for _, family := range []hmmtest.Family{hmmtest.Scalar.Mixture(2), hmmtest.Tied.Mixture(2)} {
		_, data := regimes(family, 2, 200)
		o := options(family, 2)
		o.Regularization, o.Restarts, o.MaxIterations = 100, 4, 20
		fitted(t, data, o) // which fails if a restart does
	}
}

func TestDwellTimesAreFittedToLabels(t *testing.T) {
	family := hmmtest.Scalar.SemiMarkov()
	truth, _ := regimes(family, 2, 1)
	copy(truth.Emission.Fields["means"].Values, []float64{0, 0}) // so that the labels are all there is to go by
	data, labels := sampled(t, truth, 0, 3000, 2000)
	for _, every := range []int{1, 3} {
		o := options(family, 2)
		o.Labels = slices.Clone(labels)
		for row := range labels {
			if row%every != 0 {
				o.Labels[row] = series.Unlabelled
			}
		}
		got := solved(t, data, o).Model.Params().Dwell
		hmmtest.Near(t, "means", got.Means, truth.Dwell.Means, 0.2)
		hmmtest.Near(t, "sizes", []float64{float64(got.Sizes[0]), float64(got.Sizes[1])}, []float64{6, 3}, 0.5)
	}
}

func TestASenselessCombinationIsRefusedByName(t *testing.T) {
	semiMarkov := hmmtest.Scalar.SemiMarkov()
	truth, _ := regimes(semiMarkov, 2, 1)
	same := func(*fit.Request) {}
	for _, c := range []struct {
		family  hmmtest.Family
		change  func(*fit.Request)
		mention string
	}{
		{hmmtest.Poisson.Mixture(2), same, "n_components is only for"},
		{hmmtest.Student.Lagged(1), same, "ar_order is only for"},
		{hmmtest.Scalar.Mixture(65), same, "n_components must be"},
		{hmmtest.Scalar.Lagged(-1), same, "ar_order must be"},
		{hmmtest.Scalar.Lagged(1).Mixture(2), same, "ar_order cannot go with n_components"},
		{hmmtest.Student, func(o *fit.Request) { o.Emission.Covariance = emission.Tied }, "covariance_type must be full or diagonal"},
		{hmmtest.Mixed, same, "column_types must have one entry for each column"},
		{hmmtest.Mixed, func(o *fit.Request) { o.Emission.ColumnTypes = nil }, "column_types goes with"},
		{hmmtest.Mixed, func(o *fit.Request) { o.Emission.ColumnTypes = columnsOf(emission.Multinomial) }, "column_types[0]"},
		{semiMarkov, func(o *fit.Request) { o.Dwell = "poisson" }, "dwell must be"},
		{semiMarkov, func(o *fit.Request) { o.States = 1 }, "two or more states"},
		{semiMarkov, func(o *fit.Request) { o.Topology = fit.LeftToRight }, "topology"},
		{semiMarkov, func(o *fit.Request) { o.Stickiness = 1 }, "stickiness"},
		{semiMarkov, func(o *fit.Request) { o.Initial, o.Fixed = truth, []string{"transition"} }, "fixed transitions"},
		{hmmtest.Scalar, func(o *fit.Request) { o.Initial = truth }, "dwell and transition go together"},
	} {
		o := options(c.family, 2)
		c.change(&o)
		_, err := newPlan(hmmtest.Table([]float64{1, 4, 2, 8, 5, 7}), o)
		hmmtest.Refused(t, err, fault.InvalidField, c.mention)
	}
	_, err := newPlan(&series.Data{Ends: []int{2, 4}, Columns: []series.Column{{Values: []float64{1, 4, 2, 8}}}}, options(hmmtest.Scalar.Lagged(2), 1))
	hmmtest.Refused(t, err, fault.Unfittable, "ar_order")
}
