package diagnose_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/hmmd/hmmd/internal/diagnose"
	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/series"
)

func tensor(values []float64, shape ...int) emission.Tensor {
	return emission.Tensor{Shape: shape, Values: values}
}

// sitters have, in each family, a standard state 0 and a state 1 that sits on the value 40 in column 0.
func sitters() map[string]emission.Params {
	type fields = map[string]emission.Tensor
	means, variances := tensor([]float64{0, 40}, 2, 1), tensor([]float64{1, 1e-7}, 2, 1)
	return map[string]emission.Params{
		"gaussian": {Spec: emission.Spec{Type: emission.Gaussian, Covariance: emission.Diagonal}, Fields: fields{"means": means, "covariances": variances}},
		"student_t": {Spec: emission.Spec{Type: emission.StudentT, Covariance: emission.Diagonal}, Fields: fields{
			"means": means, "scales": variances, "degrees_of_freedom": tensor([]float64{200, 2}, 2, 1),
		}},
		"mixed": {Spec: emission.Spec{Type: emission.Mixed, ColumnTypes: []emission.ColumnType{{Type: emission.Gaussian}}}, Fields: fields{
			"columns[0].means": means, "columns[0].covariances": variances,
		}},
		"mixture": {Spec: emission.Spec{Type: emission.Gaussian, Covariance: emission.Diagonal, Components: 2}, Fields: fields{
			"weights":     tensor([]float64{0.5, 0.5, 0.01, 0.99}, 2, 2),
			"means":       tensor([]float64{0, 0, 40, 40}, 2, 2, 1),
			"covariances": tensor([]float64{1, 1, 400, 1e-7}, 2, 2, 1),
		}},
		"autoregression": {Spec: emission.Spec{Type: emission.Gaussian, Covariance: emission.Diagonal, Order: 1}, Fields: fields{
			"intercepts": means, "covariances": variances, "coefficients": tensor([]float64{0, 0}, 2, 1, 1, 1),
		}},
	}
}

// stuck is standard normal noise with a value in some rows.
func stuck(value float64, at func(row int) bool) *series.Data {
	random, values := hmmtest.Seeded(1), make([]float64, 3000)
	for row := range values {
		values[row] = random.NormFloat64()
		if at(row) {
			values[row] = value
		}
	}
	return hmmtest.Table(values)
}

func codes(r *diagnose.Report) (codes []string) {
	for _, w := range r.Warnings {
		codes = append(codes, w.Code)
	}
	return codes
}

func TestAStateOnOneValueIsCollapsedOnlyOnAHandfulOfRows(t *testing.T) {
	path := hmmtest.Seeded(2).Sample(ladder(hmmtest.Sticky(2, 0.05), 100), 3000).Columns[0].Values
	often, thrice := stuck(40, func(row int) bool { return path[row] > 50 }), stuck(40, func(row int) bool { return row%1000 == 9 })
	for name, e := range sitters() {
		p := model.Params{Start: []float64{0.5, 0.5}, Transition: hmmtest.Sticky(2, 0.05), Emission: e}
		for _, fitted := range []bool{false, true} {
			r := run(t, p, often, diagnose.Options{Fitted: fitted, Brief: fitted})
			message := warning(r, "repeated_value")
			if len(r.Warnings) != 1 || !strings.Contains(message, "column 0, state 1 sits on the value 40 ") || strings.Contains(message, "missing") {
				t.Errorf("%s: %v", name, r.Warnings)
			}
			hmmtest.Near(t, name, []float64{r.Residuals[0].Mean, r.Residuals[0].Variance}, []float64{0, 1}, 0.15)
		}
		if r := run(t, p, thrice, diagnose.Options{}); !strings.Contains(warning(r, "collapsed_state"), "state 1") || warning(r, "repeated_value") != "" {
			t.Errorf("%s, on three rows: %v", name, r.Warnings)
		}
		p.Evidence = &model.Evidence{Sequences: 1, Rows: []float64{2000, 2000}}
		if r := run(t, p, thrice, diagnose.Options{}); warning(r, "collapsed_state") != "" {
			t.Errorf("%s, fitted to many rows: %v", name, r.Warnings)
		}
	}
}

func TestAllStatesMaySitOnValues(t *testing.T) {
	p := ladder(hmmtest.Sticky(2, 0.1), 1)
	copy(p.Emission.Fields["covariances"].Values, []float64{1e-6, 1e-6})
	data := hmmtest.Seeded(1).Sample(p, 5000)
	for row, x := range data.Columns[0].Values {
		data.Columns[0].Values[row] = float64(int(x + 0.5))
	}
	r := run(t, p, data, diagnose.Options{Fitted: true, Brief: true})
	if message := warning(r, "repeated_value"); len(r.Warnings) != 1 || !strings.Contains(message, "value 0 ") || !strings.Contains(message, "value 1 ") {
		t.Error(r.Warnings)
	}
}

func TestFillValuesAreToldFromReadings(t *testing.T) {
	fills := []float64{-9999, -999, -999.9, -200, 9999, 2147483647, 9.96921e36}
	for _, value := range append([]float64{0.5, -40, 100, 2000}, fills...) {
		fill := slices.Contains(fills, value)
		p := ladder(hmmtest.Sticky(2, 0.001), value)
		p.Emission.Fields["covariances"].Values[1] = 1e-7
		r := run(t, p, stuck(value, func(row int) bool { return row == 7 || !fill && row < 100 }), diagnose.Options{Fitted: true})
		if message := warning(r, "repeated_value"); message == "" || strings.Contains(message, "missing") != fill {
			t.Errorf("%v: %v", value, codes(r))
		}
	}
}

func TestComponentsOnTheSameValueAreNamedOnce(t *testing.T) {
	e := sitters()["mixture"]
	e.Fields["covariances"].Values[2] = 1e-7
	p := model.Params{Start: []float64{0.5, 0.5}, Transition: hmmtest.Sticky(2, 0.05), Emission: e}
	message := warning(run(t, p, stuck(40, func(row int) bool { return row < 100 }), diagnose.Options{}), "repeated_value")
	if strings.Count(message, "state 1") != 1 {
		t.Error(message)
	}
}

func TestFillValuesAreNamedBesideAStateOnAnotherValue(t *testing.T) {
	data := stuck(40, func(row int) bool { return row < 100 })
	data.Columns[0].Values[500], data.Columns[0].Values[900] = -999, -9999
	for name, e := range sitters() {
		p := model.Params{Start: []float64{0.5, 0.5}, Transition: hmmtest.Sticky(2, 0.05), Emission: e}
		message := warning(run(t, p, data, diagnose.Options{}), "repeated_value")
		if !strings.Contains(message, "sits on the value 40 ") || !strings.Contains(message, "; -9999, -999 looks like a fill value") {
			t.Errorf("%s: %s", name, message)
		}
	}
}

// noise is a model of one state whose columns are independent, with mean 0 and a variance.
func noise(columns int, variance float64) model.Params {
	return model.Params{Start: []float64{1}, Transition: [][]float64{{1}}, Emission: emission.Params{
		Spec: emission.Spec{Type: emission.Gaussian, Covariance: emission.Diagonal},
		Fields: map[string]emission.Tensor{
			"means":       tensor(make([]float64, columns), 1, columns),
			"covariances": tensor(slices.Repeat([]float64{variance}, columns), 1, columns),
		},
	}}
}

func TestColumnsWithOneFillValueShareAWarning(t *testing.T) {
	p := noise(20, 1)
	data := hmmtest.Seeded(1).Sample(p, 200)
	for _, column := range data.Columns {
		column.Values[7] = -999
	}
	data.Columns[19].Values[7] = -9999
	r := run(t, p, data, diagnose.Options{})
	found := slices.DeleteFunc(codes(r), func(code string) bool { return code != "repeated_value" })
	if message := warning(r, "repeated_value"); len(found) != 2 || !strings.Contains(message, "6, 7 and 11 more, -999 looks like") {
		t.Errorf("%d warnings, such as %s", len(found), message)
	}
}

func TestHugeReadingsAreNoFillValues(t *testing.T) {
	for _, variance := range []float64{1e30, 1e40} {
		p := noise(1, variance)
		if message := warning(run(t, p, hmmtest.Seeded(1).Sample(p, 200), diagnose.Options{}), "repeated_value"); message != "" {
			t.Error(message)
		}
	}
}
