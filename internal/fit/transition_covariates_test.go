package fit_test

import (
	"math"
	"slices"
	"testing"

	"github.com/hmmd/hmmd/internal/covariate"
	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/series"
)

// driven draws a Gaussian model whose means are a gap apart and whose transitions depend on x and y, and data from it.
func driven(states int, gap float64, lengths ...int) (model.Params, *series.Data) {
	random, means := hmmtest.Seeded(states), make([]float64, states)
	for k := range means {
		means[k] = gap * float64(k)
	}
	p := model.Params{Start: slices.Repeat([]float64{1 / float64(states)}, states), Transition: hmmtest.Sticky(states, 0.15), Emission: emission.Params{
		Spec: emission.Spec{Type: emission.Gaussian, Covariance: emission.Diagonal},
		Fields: map[string]emission.Tensor{
			"means":       {Shape: []int{states, 1}, Values: means},
			"covariances": {Shape: []int{states, 1}, Values: slices.Repeat([]float64{1}, states)},
		},
	}}
	p = random.WithLogit(p, "x", "y")
	return p, random.Patchy(p, lengths...)
}

func withTerms(t *testing.T, data *series.Data, states int, terms ...string) fit.Request {
	t.Helper()
	o := options(hmmtest.Family{Type: emission.Gaussian, Covariance: emission.Diagonal}, states)
	formula, err := covariate.Describe(nil, covariate.OfTransitions, terms, data)
	hmmtest.OK(t, err)
	o.TransitionCovariates = formula
	return o
}

func TestALogitIsRecoveredFromItsSamples(t *testing.T) {
	truth, data := driven(3, 4, 9000, 6000)
	r := fitted(t, data, withTerms(t, data, 3, "x", "y"))
	got := r.Model.Params()
	for k := range 3 {
		hmmtest.Near(t, "slopes", slices.Concat(got.Logit.Slopes[k]...), slices.Concat(truth.Logit.Slopes[k]...), 0.15)
		hmmtest.Near(t, "transition", got.Transition[k], truth.Transition[k], 0.02)
	}
	if r.Parameters != 2+6+12+6 || r.Model.FreeParameters() != r.Parameters || !r.Converged || len(r.Warnings) > 0 {
		t.Errorf("got %d parameters, %q and the warnings %v", r.Parameters, r.StopReason, r.Warnings)
	}
	again, _, err := model.New(got)
	if err != nil || again.Fingerprint() != r.Model.Fingerprint() {
		t.Errorf("an exported copy has another fingerprint, or %v", err)
	}
	got.Logit.Slopes[0][1][0]++
	if other, _, _ := model.New(got); other.Fingerprint() == again.Fingerprint() {
		t.Error("a slope does not count in the fingerprint")
	}
}

func TestTheUnitsOfALogitDoNotMatter(t *testing.T) {
	_, data := driven(2, 3, 600)
	want := fitted(t, data, withTerms(t, data, 2, "x", "y"))
	for _, unit := range [][2]float64{{1e9, 1e12}, {1e-9, 0}} {
		scaled := data.Clone()
		scaled.Covariates[0].Values = nil
		for _, x := range data.Covariates[0].Values {
			scaled.Covariates[0].Values = append(scaled.Covariates[0].Values, unit[0]*x+unit[1])
		}
		got := fitted(t, scaled, withTerms(t, scaled, 2, "x", "y"))
		hmmtest.Near(t, "fit", []float64{got.LogLikelihood, got.Model.Logit.Of(0, 1)[0] * unit[0]}, []float64{want.LogLikelihood, want.Model.Logit.Of(0, 1)[0]}, 1e-6)
	}
}

func TestASeparatedLogitIsFiniteAndDrawsAWarning(t *testing.T) {
	for _, threshold := range []float64{0, 0.3, 1.5} {
		_, data := driven(2, 3, 1000)
		random, x := hmmtest.Seeded(1), data.Covariates[0].Values
		for row := range x {
			x[row], data.Columns[0].Values[row] = random.NormFloat64(), random.NormFloat64()
			if x[row] > threshold {
				data.Columns[0].Values[row] += 12
			}
		}
		r := fitted(t, data, withTerms(t, data, 2, "x", "y"))
		slope := r.Model.Logit.Of(0, 1)[0]
		if !r.Converged || !(slope > 10 && slope < math.MaxFloat64) || !warnedOf(r, "perfect_separation", `"x" decides the move from state 0 to state 1`) {
			t.Errorf("at %v: %q after %d iterations, with the slope %v and the warnings %v", threshold, r.StopReason, r.Iterations, slope, r.Warnings)
		}
	}
}

func TestALogitKeepsToItsConstraints(t *testing.T) {
	truth, data := driven(3, 4, 800)
	free := fitted(t, data, withTerms(t, data, 3, "x", "y"))

	o := withTerms(t, data, 3, "x", "y")
	o.Initial.Transition = [][]float64{{0, 0.5, 0.5}, {0.2, 0.8, 0}, {0.2, 0.2, 0.6}}
	r := fitted(t, data, o)
	if m := r.Model; r.Parameters != 2+4*3+6 || m.Transition.Row(0)[0] != 0 || m.Transition.Row(1)[2] != 0 || m.Logit.Of(1, 2)[0] != 0 || m.Logit.Of(0, 2)[0] == m.Logit.Of(0, 1)[0] {
		t.Errorf("with zeros: %d parameters, %v and %v", r.Parameters, m.Transition, m.Logit.Slopes)
	}

	o = withTerms(t, data, 3, "x", "y")
	o.Initial, o.Fixed = truth, []string{"transition[1]", "transition_covariates.slopes[0][2]"}
	r = fitted(t, data, o)
	got := r.Model.Params()
	hmmtest.Near(t, "held", slices.Concat(got.Transition[1], got.Logit.Slopes[0][2]), slices.Concat(truth.Transition[1], truth.Logit.Slopes[0][2]), 0)
	if r.Parameters != free.Parameters-4 || got.Logit.Slopes[1][0][0] == truth.Logit.Slopes[1][0][0] || r.LogLikelihood > free.LogLikelihood {
		t.Errorf("with fixed parts: %d parameters, %v and %v", r.Parameters, r.LogLikelihood, got.Logit.Slopes)
	}

	o = withTerms(t, data, 3, "x", "y")
	o.Stickiness = 1000
	if stay := solved(t, data, o).Model.Transition.Row(0)[0]; stay < 0.9 {
		t.Errorf("with stickiness, staying has %v", stay)
	}
}

func TestStatesAreChosenForALogitFromOne(t *testing.T) {
	_, data := driven(2, 4, 500, 300)
	o := withTerms(t, data, 0, "x")
	o.StateRange, o.ValidationFraction = []int{1, 2, 3}, 0.3
	r := solved(t, data, o)
	if one := r.Selection.Candidates[0]; r.States != 2 || one.Parameters != 2 || !(r.Selection.Candidates[1].HeldOut > one.HeldOut) {
		t.Errorf("chose %d of %+v", r.States, r.Selection.Candidates)
	}
}

func TestLogitsThatCannotBeFittedAreRefused(t *testing.T) {
	truth, data := driven(3, 4, 50, 50)
	firsts := make([]float64, 100)
	firsts[0], firsts[50] = 1, 2
	data.Covariates = append(data.Covariates, series.Covariate{Name: "first", Column: series.Column{Values: firsts}})
	for _, c := range []struct {
		change        func(*fit.Request)
		code, mention string
	}{
		{func(o *fit.Request) { *o = withTerms(t, data, 2, "x", "first") }, covariate.Collinear, "first"},
		{func(o *fit.Request) { o.Dwell = fit.NegativeBinomial }, fault.InvalidField, "dwell"},
		{func(o *fit.Request) { o.States = 60 }, fault.InvalidField, "too many"},
		{func(o *fit.Request) { o.Initial, o.Fixed = truth, []string{"transition[0][1]"} }, fault.InvalidField, "cannot be held alone"},
		{func(o *fit.Request) { o.Initial, o.TransitionCovariates = truth, nil }, fault.InvalidField, "same terms"},
	} {
		o := withTerms(t, data, 3, "x", "y")
		c.change(&o)
		_, err := newPlan(data, o)
		hmmtest.Refused(t, err, c.code, c.mention)
	}
}
