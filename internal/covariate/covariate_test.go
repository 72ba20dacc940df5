package covariate_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/hmmd/hmmd/internal/covariate"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/series"
)

func numbers(name string, values ...float64) series.Covariate {
	return series.Covariate{Name: name, Column: series.Column{Values: values}}
}

func text(name string, symbols []string, codes ...float64) series.Covariate {
	return series.Covariate{Name: name, Column: series.Column{Values: codes, Symbols: symbols}}
}

func dataOf(covariates ...series.Covariate) *series.Data {
	return &series.Data{Ends: []int{len(covariates[0].Values)}, Covariates: covariates}
}

// featuresOf does all that a fit does with some terms.
func featuresOf(data *series.Data, terms ...string) (*covariate.Design, [][]float64, error) {
	formula, err := covariate.Describe(nil, "terms", terms, data)
	if err != nil {
		return nil, nil, err
	}
	design, err := covariate.NewDesign("terms", formula)
	if err != nil {
		return nil, nil, err
	}
	features, err := design.Features(nil, data, nil)
	if err != nil {
		return nil, nil, err
	}
	return design, features, design.CheckRank(nil, features, func(int) bool { return true })
}

func randomData(rows int, scale, offset float64) *series.Data {
	random := rand.New(rand.NewPCG(1, 2))
	x, y, hour, season := make([]float64, rows), make([]float64, rows), make([]float64, rows), make([]float64, rows)
	for row := range rows {
		x[row], y[row] = offset+scale*random.NormFloat64(), random.ExpFloat64()
		hour[row], season[row] = float64((row+7)%24), float64(min(random.IntN(5), 2))
	}
	return dataOf(numbers("x", x...), numbers("a:b", y...), numbers("hour", hour...), text("season", []string{"wet", "cold", "dry"}, season...))
}

func TestFeaturesAreTheirDefinitions(t *testing.T) {
	data := randomData(200, 3, 10)
	design, features, err := featuresOf(data, "x", " x ^ 3", "x : `a:b`", "cycle(hour/24)", "season", "season:x")
	hmmtest.OK(t, err)
	names := []string{"x", "x^3", "x:a:b", "cos(hour/24)", "sin(hour/24)", "season=dry", "season=wet", "season=dry:x", "season=wet:x"}
	if !slices.Equal(design.Names, names) {
		t.Fatalf("the features are %q", design.Names)
	}
	for row := range data.Len() {
		cell := func(i int) float64 { return data.Covariates[i].Values[row] }
		x, angle, is := cell(0), math.Pi*cell(2)/12, map[float64]float64{cell(3): 1}
		var got []float64
		for f, column := range features {
			got = append(got, design.Origins[f]+design.Units[f]*column[row])
			if math.Abs(column[row]) > 1+1e-15 {
				t.Fatalf("%s is %v when standardised", names[f], column[row])
			}
		}
		hmmtest.Near(t, "features", got, []float64{x, x * x * x, x * cell(1), math.Cos(angle), math.Sin(angle), is[2], is[0], is[2] * x, is[0] * x}, 1e-11)
	}
	typical, err := design.Features(nil, dataOf(covariate.AtTypical(design.Variables, 1)...), nil)
	hmmtest.OK(t, err)
	hmmtest.Near(t, "typical features", slices.Concat(typical...), make([]float64, len(names)), 0)
	if season := design.Variables[3]; season.Values[int(season.Typical)] != "dry" {
		t.Errorf("got %+v", season)
	}
}

func TestStandardisedFeaturesDoNotDependOnUnits(t *testing.T) {
	_, want, err := featuresOf(randomData(50, 1, 0), "x", "x^2", "x:season")
	hmmtest.OK(t, err)
	for _, scale := range []float64{1e-100, 1e-7, 1e9, 1e100} {
		_, got, err := featuresOf(randomData(50, scale, 0), "x", "x^2", "x:season")
		hmmtest.OK(t, err)
		hmmtest.Near(t, "features", slices.Concat(got...), slices.Concat(want...), 1e-12)
	}
	_, _, err = featuresOf(randomData(50, 5, 2000), "x", "x^2") // years
	hmmtest.OK(t, err)
}

func TestRefusalsNameTheirCause(t *testing.T) {
	data := randomData(200, 1, 0)
	fahrenheit := numbers("f")
	for _, x := range data.Covariates[0].Values {
		fahrenheit.Values = append(fahrenheit.Values, 32+1.8*x)
	}
	gap := numbers("gap", slices.Clone(fahrenheit.Values)...)
	gap.Values[12] = math.NaN()
	data.Covariates = append(data.Covariates, fahrenheit, gap, numbers("flat", slices.Repeat([]float64{0.1}, 200)...), text("one", []string{"u"}, make([]float64, 200)...))
	for _, c := range []struct{ terms, code, mention string }{
		{"hour,x,f", covariate.Collinear, `"f" is collinear with "x", so`},
		{"x,x", covariate.Collinear, `"x" is collinear with "x"`},
		{"x,flat", covariate.Collinear, `"flat" is the same in every row`},
		{"one", covariate.Collinear, `"one" is "u" in every row`},
		{"cycle(hour/2)", covariate.Collinear, `"sin(hour/2)"`},
		{"cycle(hour/1)", covariate.Collinear, `"cos(hour/1)" is the same`},
		{"gap", fault.InvalidData, `row 12: "gap" is missing`},
		{"absent", fault.InvalidField, `needs the covariate "absent"`},
		{"season^2", fault.InvalidData, `"season" holds text`},
		{"x^1.5", fault.InvalidField, "needs a power"},
		{"cycle(hour)", fault.InvalidField, "needs a period"},
		{"cycle(hour/0)", fault.InvalidField, "needs a period above 0"},
		{"x:", fault.InvalidField, "is not a term"},
		{"`x", fault.InvalidField, "is not a term"},
		{"", fault.InvalidField, "is not a term"},
		{strings.Repeat("season:", 7) + "x", fault.InvalidField, "above the limit of 100"},
	} {
		_, _, err := featuresOf(data, strings.Split(c.terms, ",")...)
		hmmtest.Refused(t, err, c.code, c.mention)
	}
}

func TestPeriodsOfTimesAreInDays(t *testing.T) {
	for _, c := range []struct {
		step         float64
		wrong, right string
	}{{1.0 / 24, "24", "1"}, {1.0 / 12, "24", "7"}, {7, "52", "365.25"}, {30.4, "12", "365.25"}, {91, "4", "1461"}} {
		times := series.Covariate{Name: "t", Time: true}
		for row := range 50 {
			times.Values = append(times.Values, 19000+c.step*float64(row))
		}
		_, _, err := featuresOf(dataOf(times), "cycle(t/"+c.wrong+")")
		hmmtest.Refused(t, err, fault.InvalidField, "would last "+c.wrong+" days; a daily one is cycle(t/1)")
		if _, _, err := featuresOf(dataOf(times), "cycle(t/"+c.right+")"); err != nil {
			t.Errorf("a period of %s at a step of %g: %v", c.right, c.step, err)
		}
	}
}

func TestOtherDataIsMatchedByValue(t *testing.T) {
	design, _, err := featuresOf(dataOf(text("site", []string{"10", "2.0", "7"}, 0, 1, 2, 1)), "factor(site)")
	hmmtest.OK(t, err)
	features, err := design.Features(nil, dataOf(text("site", []string{"7.0", "2", "10", "unused"}, 0, 1, 2, math.NaN())), func(row int) bool { return row == 3 })
	hmmtest.OK(t, err)
	hmmtest.Near(t, "site=7 and site=10", slices.Concat(features...), []float64{1, 0, 0, 0, 0, 0, 1, 0}, 0)
	_, err = design.Features(nil, dataOf(text("site", []string{"7", "8"}, 0, 1)), nil)
	hmmtest.Refused(t, err, fault.InvalidData, `row 1: "site" is "8", a value that the model has not seen`)
}

func TestClocksHaveAStep(t *testing.T) {
	for _, c := range []struct {
		term   string
		values []float64
		want   float64
	}{
		{"x", []float64{0.1, 0.2, 0.3, math.NaN(), 0.5, 0.6}, 0.1},
		{"cycle(x/12)", []float64{11, 12, 1, 2, 3}, 1},
		{"cycle(x/365.25)", []float64{364, 365, 366, 1, 2}, 1},
		{"x", []float64{11, 12, 1, 2, 3}, 0},
		{"cycle(x/24)", []float64{11, 12, 1, 2, 3}, 0},
		{"cycle(x/12)", []float64{10, 11, 12, 2, 3}, 0},
		{"cycle(x/24)", []float64{1, 1, 2, 2, 3, 3, 4}, 0},
		{"x", []float64{1, 2, 4, 5, 6}, 0},
	} {
		formula, err := covariate.Describe(nil, "terms", []string{c.term}, dataOf(numbers("x", c.values...)))
		hmmtest.OK(t, err)
		hmmtest.Near(t, c.term, []float64{formula.Variables[0].Step}, []float64{c.want}, 1e-12)
	}
}

func TestHolesTakeTheCovariatesOfTheNextRow(t *testing.T) {
	gap := math.NaN()
	data := dataOf(numbers("rain", 3, gap, gap, 5, gap), numbers("day", 1, gap, gap, 4, 5))
	data.Order = series.NewFileOrder([]int32{0, 3, 4}, data.Ends)
	covariate.FillHoles(data, []covariate.Variable{{Name: "rain"}, {Name: "day", Step: 1}})
	hmmtest.Near(t, "day", data.Covariates[1].Values, []float64{1, 2, 3, 4, 5}, 0)
	hmmtest.Near(t, "rain", data.Covariates[0].Values[:4], []float64{3, 5, 5, 5}, 0)
	if !math.IsNaN(data.Covariates[0].Values[4]) {
		t.Error("a cell that the file lacks was filled in")
	}
}

func TestAnOutlierDoesNotMoveTheTypicalValue(t *testing.T) {
	for _, rows := range []int{30, 5000} {
		data := randomData(rows, 1, 10)
		for outlier, tolerance := range map[float64]float64{12: 1e-14, 1e9: 0.05, -9999e3: 0.05} {
			x, want := data.Covariates[0].Values, 10.0
			x[7] = outlier
			if outlier == 12 {
				want = stat.Mean(x, nil)
			}
			formula, err := covariate.Describe(nil, "terms", []string{"x"}, data)
			hmmtest.OK(t, err)
			hmmtest.Near(t, "typical", []float64{formula.Variables[0].Typical}, []float64{want}, tolerance)
			warnings := covariate.WarnOfOutliers(data)
			if named := len(warnings) == 1 && strings.Contains(warnings[0].Message, "at row 7,"); named != (outlier != 12) || len(warnings) > 1 {
				t.Errorf("%v in %d rows drew %v", outlier, rows, warnings)
			}
		}
	}
}
