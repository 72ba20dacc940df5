package fit_test

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/series"
)

var familyAdvice = regexp.MustCompile(`try emission_type=(\w+)(?: with column_types=([\w,]*\w))?`)

// advisedFamilies gives the first change of family that a fit's warnings offer, apart from Student's t.
func advisedFamilies(r *fit.Result) (family, columns string) {
	for _, w := range r.Warnings {
		if found := familyAdvice.FindStringSubmatch(w.Message); found != nil && found[1] != string(emission.StudentT) {
			return found[1], found[2]
		}
	}
	return "", ""
}

// switching draws a column whose state changes every 50 rows.
func switching(draw func(state float64) float64) []float64 {
	values := make([]float64, 1500)
	for row := range values {
		values[row] = draw(float64(row / 50 % 2))
	}
	return values
}

func TestFollowingTheAdviceOnFamiliesLowersTheBIC(t *testing.T) {
	random := hmmtest.Seeded(1)
	of := func(family emission.Type, first, second []float64) []float64 {
		return switching(func(state float64) float64 {
			return hmmtest.Scalars[family].Draw([][]float64{first, second}[int(state)], random)
		})
	}
	steps, turns := of(emission.Gamma, []float64{1, 1}, []float64{12, 2}), of(emission.VonMises, []float64{math.Pi, 1}, []float64{0, 4})
	for _, c := range []struct {
		name      string
		from      emission.Type
		transform series.Transform
		columns   [][]float64
		want      []string // any of them
	}{
		{"skewed", emission.Gaussian, "", [][]float64{steps}, []string{"gamma", "weibull"}},
		{"very skewed", emission.Gamma, "", [][]float64{switching(func(k float64) float64 { return math.Exp(5*k + 1.5*random.NormFloat64()) })}, []string{"log_normal"}},
		{"shares", emission.Gaussian, "", [][]float64{of(emission.Beta, []float64{0.1, 6}, []float64{0.9, 6})}, []string{"beta"}},
		{"angles", emission.Gaussian, "", [][]float64{of(emission.VonMises, []float64{math.Pi, 6}, []float64{0, 30})}, []string{"von_mises"}},
		{"peaked angles", emission.VonMises, "", [][]float64{of(emission.WrappedCauchy, []float64{math.Pi, 0.9}, []float64{0, 0.9})}, []string{"wrapped_cauchy"}},
		{"excess zeros", emission.Poisson, "", [][]float64{switching(func(k float64) float64 {
			return float64(min(random.IntN(4), 1)) * hmmtest.Scalars[emission.Poisson].Draw([]float64{8 + 30*k}, random)
		})}, []string{"zero_inflated_poisson", "zero_inflated_negative_binomial"}},
		{"two kinds", emission.Gaussian, "", [][]float64{switching(func(k float64) float64 { return 4*k + random.NormFloat64() }), steps}, []string{"mixedgaussian,gamma", "mixedgaussian,weibull"}},
		{"movement", emission.Gaussian, series.Movement, [][]float64{steps, turns}, []string{"mixedgamma,von_mises"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			data, o := hmmtest.Table(c.columns...), options(column(c.from), 2)
			o.Recipe.Transform = c.transform
			before := solved(t, data, o)
			family, columns := advisedFamilies(before)
			if !slices.Contains(c.want, family+columns) {
				t.Fatalf("got %v", before.Warnings)
			}
			o.Emission.Type = emission.Type(family)
			for name := range strings.FieldsFuncSeq(columns, func(r rune) bool { return r == ',' }) {
				o.Emission.ColumnTypes = append(o.Emission.ColumnTypes, emission.ColumnType{Type: emission.Type(name)})
			}
			if after := solved(t, data, o); !(after.BIC < before.BIC-10) || warned(after, "unsuitable_family") {
				t.Errorf("the BIC went from %v to %v, with %v", before.BIC, after.BIC, after.Warnings)
			}
		})
	}
}

// Both columns are positive and skewed, but only one has a mean that the covariate multiplies.
func TestAFamilyIsAdvisedForARegressionOnlyIfItsOwnRegressionIsBetter(t *testing.T) {
	random, x := hmmtest.Seeded(1), make([]float64, 500)
	added, multiplied := slices.Clone(x), slices.Clone(x)
	for i := range x {
		x[i] = 10 * random.ExpFloat64()
		added[i], multiplied[i] = 1+x[i]+0.1*random.ExpFloat64(), math.Exp(x[i]/30)*random.ExpFloat64()
	}
	for advised, y := range map[bool][]float64{false: added, true: multiplied} {
		data := against(x, y)
		r := solved(t, data, regressionOptions(t, hmmtest.Scalar, 1, data))
		if family, _ := advisedFamilies(r); (family != "") != advised || !warned(r, "residuals_not_normal") {
			t.Errorf("want a family: %v; got %v", advised, r.Warnings)
		}
	}
}

// A Gaussian state on one value has a density that the floor sets, so these BICs do not compare.
func TestStatesOnZeroOrOneLeadToFamiliesWithAProbabilityForThem(t *testing.T) {
	random := hmmtest.Seeded(1)
	flags := func() []float64 {
		return switching(func(k float64) float64 { return math.Floor(0.1 + 0.8*k + random.Float64()) })
	}
	rain := switching(func(k float64) float64 { return math.Floor(0.1+0.7*k+random.Float64()) * random.ExpFloat64() })
	for _, c := range []struct {
		data *series.Data
		want []string
	}{
		{hmmtest.Table(flags()), []string{"bernoulli"}},
		{hmmtest.Table(flags(), flags(), flags()), []string{"bernoulli"}},
		{hmmtest.Table(rain), []string{"gamma", "weibull"}},
	} {
		o := options(column(emission.Gaussian), 2)
		r := solved(t, c.data, o)
		family, _ := advisedFamilies(r)
		if !slices.Contains(c.want, family) {
			t.Fatalf("want %v, got %v", c.want, r.Warnings)
		}
		o.Emission.Type = emission.Type(family)
		if after := solved(t, c.data, o); warned(after, "repeated_value") || warned(after, "residuals_not_normal") {
			t.Errorf("%s drew %v", family, after.Warnings)
		}
	}
}

func TestFamiliesThatCannotEmitStepsAndTurnsAreLedToThoseThatCan(t *testing.T) {
	for _, family := range []emission.Type{emission.Gamma, emission.VonMises, emission.Poisson} {
		o := options(column(family), 1)
		o.Recipe.Transform = series.Movement
		_, err := newPlan(hmmtest.Table([]float64{1, 20, 3}, []float64{-1, 0, 2}), o)
		hmmtest.Refused(t, err, fault.InvalidField, "column_types=gamma,von_mises")
	}
}

func TestNoFamilyIsAdvisedThatWouldNotHelp(t *testing.T) {
	random := hmmtest.Seeded(1)
	heavy := func(k float64) float64 { return 1000 + 10*k + random.NormFloat64()/(0.1+random.Float64()) }
	skewed := switching(func(k float64) float64 { return (1 + 9*k) * random.ExpFloat64() })
	twin, negative := slices.Clone(skewed), slices.Clone(skewed)
	for row := range twin {
		twin[row] += 0.05 * random.Float64()
	}
	negative[1] = -0.1
	for name, data := range map[string]*series.Data{
		"symmetric tails": hmmtest.Table(switching(heavy)), "correlated columns": hmmtest.Table(skewed, twin), "one negative value": hmmtest.Table(negative),
	} {
		r := solved(t, data, options(column(emission.Gaussian), 2))
		if family, _ := advisedFamilies(r); family != "" || !warned(r, "residuals_not_normal") {
			t.Errorf("%s: %v", name, r.Warnings)
		}
	}
	if r := solved(t, hmmtest.Table(skewed), options(hmmtest.Diagonal, 2)); !warnedOf(r, "residuals_not_normal", "(without covariance_type)") {
		t.Errorf("the option that would be refused is not named: %v", r.Warnings)
	}
}
