package fit_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/covariate"
	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/series"
)

// regressionOptions asks for a slope on each covariate of the data.
func regressionOptions(t testing.TB, family hmmtest.Family, states int, data *series.Data) fit.Request {
	t.Helper()
	var terms []string
	for _, c := range data.Covariates {
		terms = append(terms, c.Name)
	}
	formula, err := covariate.Describe(nil, covariate.OfEmissions, terms, data)
	hmmtest.OK(t, err)
	o := options(family, states)
	o.Emission.Covariates = formula
	return o
}

func against(x, y []float64) *series.Data {
	data := hmmtest.Table(y)
	data.Covariates = []series.Covariate{{Name: "x", Column: series.Column{Values: x}}}
	return data
}

// curve draws x evenly from −2 to 2, and y given x and a state that changes every 50 rows.
func curve(rows int, y func(random hmmtest.Source, k int, x float64) float64) *series.Data {
	random, xs, ys := hmmtest.Seeded(1), make([]float64, rows), make([]float64, rows)
	for i := range xs {
		xs[i] = random.Between(-2, 2)
		ys[i] = y(random, i/50%2, xs[i])
	}
	return against(xs, ys)
}

func slopesOf(r *fit.Result) []float64 {
	return r.Model.Params().Emission.Fields[emission.Slopes].Values
}

// Twice the gain over the truth is chi-squared, with a degree of freedom for each parameter, if the fit has recovered it.
func TestEachRegressionRecoversItsOwnSamples(t *testing.T) {
	for i, family := range hmmtest.Regressions() {
		t.Run(family.String(), func(t *testing.T) {
			random := hmmtest.Seeded(i)
			truth := random.Regimes(family, 2)
			random.AddSlopes(&truth.Emission)
			data := random.Regression(truth, 600)
			random.Puncture(data, 0.02)
			r := fitted(t, data, regressionOptions(t, family, 2, data))
			if gain, n := r.LogLikelihood-logLikelihood(truth, data), float64(r.Parameters); gain < 0 || 2*gain > n+6*math.Sqrt(2*n) {
				t.Errorf("the fit gains %v over the truth, with %v parameters", gain, n)
			}
		})
	}
}

func TestStatesThatDifferOnlyInSlopeAreFoundInAnyUnits(t *testing.T) {
	for _, family := range []hmmtest.Family{hmmtest.Scalar, {Type: emission.Gamma}} {
		data := curve(400, func(random hmmtest.Source, k int, x float64) float64 {
			y := float64(2*k-1)*x + 0.3*random.NormFloat64()
			if family.Type == emission.Gamma {
				return math.Exp(y)
			}
			return y
		})
		plain := fitted(t, data, regressionOptions(t, family, 2, data))
		hmmtest.Near(t, "slopes", slices.Sorted(slices.Values(slopesOf(plain))), []float64{-1, 1}, 0.06)
		if warned(plain, "indistinguishable_states") || warned(plain, "residuals_not_normal") {
			t.Error(plain.Warnings)
		}
		for _, unit := range [][2]float64{{1e9, 1e12}, {1e-9, 0}} {
			x := floats.ScaleTo(make([]float64, data.Len()), unit[0], data.Covariates[0].Values)
			floats.AddConst(unit[1], x)
			moved := against(x, data.Columns[0].Values)
			r := fitted(t, moved, regressionOptions(t, family, 2, moved))
			hmmtest.Near(t, "log-likelihood", []float64{r.LogLikelihood}, []float64{plain.LogLikelihood}, 1e-7)
			hmmtest.Near(t, "slopes", floats.ScaleTo(make([]float64, 2), unit[0], slopesOf(r)), slopesOf(plain), 1e-4)
		}
	}
}

func TestTheFloorIsOnTheScaleOfTheResiduals(t *testing.T) {
	data := curve(400, func(random hmmtest.Source, k int, x float64) float64 {
		return 1e4*x + 0.1*float64(k) + 0.01*random.NormFloat64()
	})
	r := fitted(t, data, regressionOptions(t, hmmtest.Scalar, 2, data))
	variances := r.Model.Params().Emission.Fields["covariances"].Values
	hmmtest.Near(t, "variances", floats.ScaleTo(variances, 1e4, variances), []float64{1, 1}, 0.3)
}

func TestASpareStateDoesNotCollapseOntoALine(t *testing.T) {
	data := curve(40, func(random hmmtest.Source, _ int, x float64) float64 { return x + random.NormFloat64() })
	o := regressionOptions(t, hmmtest.Scalar, 3, data)
	o.Restarts = 10
	r := solved(t, data, o)
	if least := slices.Min(r.Model.Params().Emission.Fields["covariances"].Values); least < 1e-5 || warned(r, "collapsed_state") {
		t.Errorf("a state has the variance %v: %v", least, r.Warnings)
	}
}

func TestRowsThatLieNearAPlaneByChanceGetNoState(t *testing.T) {
	for seed := range 6 {
		random := hmmtest.Seeded(seed)
		noise := func() []float64 {
			values := make([]float64, 100)
			for i := range values {
				values[i] = random.NormFloat64()
			}
			return values
		}
		data := hmmtest.Table(noise())
		for _, name := range []string{"a", "b", "c", "d"} {
			data.Covariates = append(data.Covariates, series.Covariate{Name: name, Column: series.Column{Values: noise()}})
		}
		o := regressionOptions(t, hmmtest.Scalar, 2, data)
		o.Restarts = 30
		r := solved(t, data, o)
		if least := slices.Min(r.Model.Params().Emission.Fields["covariances"].Values); least < 1e-3 {
			t.Errorf("seed %d: a state of unit noise has the variance %v", seed, least)
		}
	}
}

func TestARegressionOnItsOwnLagIsNotAdvisedToTakeReturns(t *testing.T) {
	random, levels := hmmtest.Seeded(1), []float64{500}
	for row := range 600 {
		levels = append(levels, levels[row]+random.NormFloat64()*random.ExpFloat64())
	}
	if r := solved(t, hmmtest.Table(levels), options(hmmtest.Scalar, 1)); !warnedOf(r, "residuals_correlated", "transform=log_return") {
		t.Errorf("the plain model of a walk drew %v", r.Warnings)
	}
	data := against(levels[:600], levels[1:])
	if r := solved(t, data, regressionOptions(t, hmmtest.Scalar, 1, data)); !warnedOf(r, "residuals_not_normal", "student_t") || warnedOf(r, "residuals_not_normal", "transform") {
		t.Errorf("its regression drew %v", r.Warnings)
	}
}

func TestATermThatVariesOnlyInHeldOutRowsIsRefusedWithARemedy(t *testing.T) {
	data := curve(100, func(random hmmtest.Source, _ int, _ float64) float64 { return random.NormFloat64() })
	clear(data.Covariates[0].Values[:90])
	o := regressionOptions(t, hmmtest.Scalar, 1, data)
	o.ValidationFraction = 0.2
	_, err := newPlan(data, o)
	hmmtest.Refused(t, err, covariate.Collinear, "lower validation_fraction")
}

func TestSeparationGivesAFiniteFitAndAWarning(t *testing.T) {
	flag := func(is bool) float64 { return map[bool]float64{true: 1}[is] }
	group := curve(200, func(random hmmtest.Source, _ int, x float64) float64 { return flag(x < 1) * float64(random.IntN(6)) })
	for i, x := range group.Covariates[0].Values {
		group.Covariates[0].Values[i] = flag(x < 1)
	}
	for _, c := range []struct {
		name      string
		family    emission.Type
		data      *series.Data
		separated bool
	}{
		{"a threshold", emission.Bernoulli, curve(200, func(_ hmmtest.Source, _ int, x float64) float64 { return flag(x > 0) }), true},
		{"a low threshold", emission.Bernoulli, curve(200, func(_ hmmtest.Source, _ int, x float64) float64 { return flag(x > -1.5) }), true},
		{"a high threshold", emission.Bernoulli, curve(200, func(_ hmmtest.Source, _ int, x float64) float64 { return flag(x > 1.5) }), true},
		{"a steep slope", emission.Bernoulli, curve(200, func(r hmmtest.Source, _ int, x float64) float64 { return flag(x > r.NormFloat64()/4) }), false},
		{"a group of zeros", emission.Poisson, group, true},
		{"a group of zeros", emission.NegativeBinomial, group, true},
	} {
		for states := 1; states == 1 || c.separated && states == 2; states++ {
			r := solved(t, c.data, regressionOptions(t, hmmtest.Family{Type: c.family}, states, c.data))
			if warned(r, "perfect_separation") != c.separated || !(floats.Norm(slopesOf(r), 1) < 1e6) {
				t.Errorf("%s, %d %s states: slopes %v, %v", c.name, states, c.family, slopesOf(r), r.Warnings)
			}
		}
	}
}

func TestRepeatedRowsKeepTheirCovariates(t *testing.T) {
	random, x, y := hmmtest.Seeded(1), make([]float64, 5000), make([]float64, 5000)
	for i := range x {
		x[i] = float64(random.IntN(3))
		y[i] = float64(random.IntN(3 + 2*int(x[i]) + 9*(i/50%2)))
	}
	data := against(x, y)
	for _, family := range []hmmtest.Family{hmmtest.Poisson, hmmtest.Scalar} {
		if r := fitted(t, data, regressionOptions(t, family, 2, data)); slices.Min(slopesOf(r)) < 0.05 {
			t.Errorf("the slopes are %v", slopesOf(r))
		}
	}
}

func TestTermsMustVaryWhereTheColumnIsObserved(t *testing.T) {
	nan := math.NaN()
	data := against([]float64{1, 1, 1, 1, 2, nan}, []float64{3, 1, 4, 1, nan, nan})
	_, err := newPlan(data, regressionOptions(t, hmmtest.Poisson, 1, data))
	hmmtest.Refused(t, err, covariate.Collinear, `"x" is the same in every row`)
}
