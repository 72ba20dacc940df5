package fit_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/series"
)

var angleFamilies = []emission.Type{emission.VonMises, emission.WrappedCauchy}

func column(family emission.Type) hmmtest.Family { return hmmtest.Family{Type: family, Width: 1} }

// turned rotates angles, and writes them from a lowest value.
func turned(angles []float64, by, lowest float64) *series.Data {
	values := slices.Clone(angles)
	for i := range values {
		values[i] += by
	}
	hmmtest.Unwrap(values, lowest+math.Pi)
	return hmmtest.Table(values)
}

func field(r *fit.Result, name string) []float64 {
	return r.Model.Params().Emission.Fields[name].Values
}

func TestRotatingTheDataRotatesTheFit(t *testing.T) {
	for _, family := range angleFamilies {
		random := hmmtest.Seeded(1)
		p := random.Regimes(column(family), 2)
		copy(p.Emission.Fields["means"].Values, []float64{1, math.Pi})
		angles := random.Patchy(p, 600).Columns[0].Values
		o := options(column(family), 2)
		o.Restarts, o.MaxIterations, o.Tolerance = 1, 7, 0 // short of the optimum, so that the start and the extrapolations count too
		want := fitted(t, turned(angles, 0, -math.Pi), o)
		if mean := field(want, "means")[1]; math.Cos(mean) > -0.99 {
			t.Errorf("%s: the state on π is at %v", family, mean)
		}
		for _, c := range []struct{ by, lowest float64 }{{0, 0}, {math.Pi, -math.Pi}, {math.Pi, 0}, {2, -math.Pi}, {-0.7, 0}} {
			got, name := fitted(t, turned(angles, c.by, c.lowest), o), fmt.Sprint(family, c)
			hmmtest.Near(t, name+" history", got.History, want.History, 1e-9)
			hmmtest.Near(t, name+" concentrations", field(got, "concentrations"), field(want, "concentrations"), 1e-7)
			for k, mean := range field(got, "means") {
				hmmtest.Near(t, name+" direction", []float64{math.Remainder(mean-c.by-field(want, "means")[k], 2*math.Pi)}, []float64{0}, 1e-7)
			}
			a, b := got.Diagnostics.Residuals[0], want.Diagnostics.Residuals[0]
			hmmtest.Near(t, name+" residuals", []float64{a.Mean, a.Variance, a.Skewness}, []float64{b.Mean, b.Variance, b.Skewness}, 1e-6)
			if a.PValue < 1e-3 {
				t.Errorf("%s: the residuals are %+v", name, a)
			}
		}
	}
}

// Positions on a grid give a few turns again and again, equal only up to rounding. The states of behaviour must beat states on those values.
func TestRepeatedAnglesDoNotCaptureAState(t *testing.T) {
	for _, family := range angleFamilies {
		for _, by := range []float64{0, 1, math.Pi} {
			random := hmmtest.Seeded(1)
			angles, truth := make([]float64, 1500), make([]int, 1500)
			for row := range angles {
				truth[row] = row / 100 % 2
				angle := []float64{math.Pi + 0.8*random.NormFloat64(), 0.4 * random.NormFloat64()}[truth[row]]
				angles[row] = math.Round(angle/(math.Pi/4))*math.Pi/4 + 1e-12*random.NormFloat64()
			}
			data, o := turned(angles, by, -math.Pi), options(column(family), 2)
			o.Restarts = 10
			r := solved(t, data, o)
			if got := accuracy(t, r, data, truth); got < 0.97 || r.LogLikelihood > 0 {
				t.Errorf("%s turned by %v: %v of the rows are right, with %+v", family, by, got, r.Model.Params().Emission.Fields)
			}
		}
	}
}

func TestUniformAndVeryNarrowAnglesAreFitted(t *testing.T) {
	const narrow = 1e-5
	for _, family := range angleFamilies {
		random := hmmtest.Seeded(1)
		angles := make([]float64, 2000)
		for row := range angles {
			angles[row] = []float64{random.Between(-math.Pi, math.Pi), math.Pi + narrow*random.NormFloat64()}[row/100%2]
		}
		r := fitted(t, turned(angles, 0, -math.Pi), options(column(family), 2))
		got := field(r, "concentrations")
		width := 1 / math.Sqrt(got[1])
		if family == emission.WrappedCauchy {
			width = (1 - got[1]) / 0.612 // the Cauchy scale that best fits a standard normal
		}
		if got[0] > 0.12 || math.Abs(width/narrow-1) > 0.1 || !r.Converged {
			t.Errorf("%s: the concentrations are %v", family, got)
		}
	}
}

func TestAnOutcomeThatAFlagNeverShowedIsNotRuledOut(t *testing.T) {
	ones, zeros, both := slices.Repeat([]float64{1}, 200), make([]float64, 200), slices.Concat(make([]float64, 100), slices.Repeat([]float64{1}, 100))
	r := solved(t, hmmtest.Table(ones, zeros, both), options(column(emission.Bernoulli), 2))
	for _, p := range field(r, "probabilities") {
		if unseen := min(p, 1-p); unseen < 1e-7 || unseen > 1e-4 {
			t.Errorf("the probabilities are %v", field(r, "probabilities"))
		}
	}
}
