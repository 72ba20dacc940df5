package covariate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

// Formula is the terms of one regression, and the variables that they use. Nothing changes it once it is built.
type Formula struct {
	Terms     []string   `cbor:"Terms"`
	Variables []Variable `cbor:"Variables"`
}

// Variable is what a model remembers of one covariate.
type Variable struct {
	Name string `cbor:"Name"`
	// Values is nil for numbers. For text it lists the values, of which the first is the reference and has no slope.
	Values []string `cbor:"Values"`
	// Typical is the mean (see bulk.typical) or, for text, the place in Values of the commonest.
	Typical float64 `cbor:"Typical"`

	// The rest describes numbers.
	Min  float64 `cbor:"Min"`
	Max  float64 `cbor:"Max"`
	Step float64 `cbor:"Step"` // by which it rose at every row, apart from where a cycle began again; or 0
	Time bool    `cbor:"Time"` // see series.Covariate
}

// Describe learns the variables of a field's terms from the training data. It returns nil if there are no terms.
func Describe(w *pool.Worker, field string, texts []string, data *series.Data) (*Formula, error) {
	terms, err := parseTerms(field, texts)
	if err != nil || len(terms) == 0 {
		return nil, err
	}
	formula, factors := &Formula{Terms: texts}, slices.Concat(terms...)
	for _, f := range factors {
		if formula.variable(f.name) != nil {
			continue
		}
		w.Poll()
		column := data.Covariate(f.name)
		if column == nil {
			return nil, errAbsent(field, f.name)
		}
		v, observed := describe(column)
		if !observed {
			return nil, fault.Errorf(fault.InvalidData, "%s: the covariate %.40q is missing in every row", field, f.name)
		}
		periods := periodsOf(factors, f.name)
		if err := checkPeriods(field, data, column, periods); err != nil {
			return nil, err
		}
		if v.Values == nil {
			v.Step = findStep(data, column.Values, periods)
		}
		formula.Variables = append(formula.Variables, v)
	}
	return formula, nil
}

func errAbsent(field, name string) error {
	return fault.Errorf(fault.InvalidField, "%s needs the covariate %.40q: send it in covariates, or as a column of a table", field, name)
}

// variable returns nil for a name that the formula does not have.
func (f *Formula) variable(name string) *Variable {
	if i := slices.IndexFunc(f.Variables, func(v Variable) bool { return v.Name == name }); i >= 0 {
		return &f.Variables[i]
	}
	return nil
}

func describe(column *series.Covariate) (v Variable, observed bool) {
	v = Variable{Name: column.Name, Time: column.Time}
	count, counts := 0.0, make([]float64, len(column.Symbols))
	least, greatest, mean := math.Inf(1), math.Inf(-1), 0.0
	for _, x := range column.Values {
		if math.IsNaN(x) {
			continue
		}
		count++
		least, greatest, mean = min(least, x), max(greatest, x), mean+(x-mean)/count
		if column.Symbols != nil {
			counts[int(x)]++
		}
	}
	if column.Symbols == nil || count == 0 {
		v.Min, v.Max, v.Typical = least, greatest, bulkOf(column.Values).typical(mean)
		return v, count > 0
	}
	byValue := map[string]float64{}
	for i, symbol := range column.Symbols {
		plain := series.PlainSymbol(symbol)
		if byValue[plain] == 0 && counts[i] > 0 {
			v.Values = append(v.Values, plain)
		}
		byValue[plain] += counts[i]
	}
	v.Values, counts = series.SortSymbols(v.Values), counts[:len(v.Values)]
	for i, value := range v.Values {
		counts[i] = byValue[value]
	}
	v.Typical = float64(floats.MaxIdx(counts))
	return v, true
}

// periodsOf gives the period of each factor of a variable, which is 0 where it is no cycle.
func periodsOf(factors []factor, name string) (periods []float64) {
	for _, f := range factors {
		if f.name == name {
			periods = append(periods, f.period)
		}
	}
	return periods
}

// checkPeriods refuses a cycle of a table's times whose period was plainly meant in hours or in rows, since times count in days.
func checkPeriods(field string, data *series.Data, column *series.Covariate, periods []float64) error {
	const (
		week, year = 7, 365.25
		slack      = 0.1 // relative, since the shortest month is not a twelfth of a year
	)
	if !column.Time {
		return nil
	}
	step := math.Inf(1)
	for _, change := range data.Changes(column.Values) {
		if change > 0 {
			step = min(step, change)
		}
	}
	for _, period := range periods {
		hoursOfDay := step < 1 && period == 24
		rowsOfYear := step >= week && math.Abs(period*step/year-1) < slack
		if hoursOfDay || rowsOfYear {
			return fault.Errorf(fault.InvalidField, "%[1]s: %.40[2]q holds times, which count in days, so this cycle would last %[3]g days; "+
				"a daily one is cycle(%.40[2]s/1), and a yearly one is cycle(%.40[2]s/365.25)", field, column.Name, period)
		}
	}
	return nil
}

// findStep recognises a clock: a variable that rises evenly, and falls back only by whole periods of all its cycles.
func findStep(data *series.Data, values, periods []float64) float64 {
	const (
		rounding = 1e-6 // relative to the step
		minRises = 3
	)
	step, rises := 0.0, 0
	for _, change := range data.Changes(values) {
		if change > 0 {
			step = max(step, change)
			rises++
		}
	}
	for _, change := range data.Changes(values) {
		// Under a period of 365.25, the day of the year falls back by a little more or less than a period.
		outOfPhase := func(period float64) bool { return !(math.Abs(math.Remainder(change-step, period)) < step) }
		if change >= 0 && step-change > rounding*step || change < 0 && slices.ContainsFunc(periods, outOfPhase) {
			return 0
		}
	}
	if rises < minRises {
		return 0
	}
	return step
}

// Variables lists those of some formulas, each once. A formula may be nil.
func Variables(formulas ...*Formula) (variables []Variable) {
	for _, f := range formulas {
		for i := 0; f != nil && i < len(f.Variables); i++ {
			v := f.Variables[i]
			earlier := slices.IndexFunc(variables, func(other Variable) bool { return other.Name == v.Name })
			if earlier < 0 {
				variables = append(variables, v)
			} else if v.Step == 0 { // it wraps round, and this formula does not use it in cycles alone
				variables[earlier].Step = 0
			}
		}
	}
	return variables
}

// Columns says what to read for some variables.
func Columns(variables []Variable) (columns []Column) {
	for _, v := range variables {
		column := Column{v.Name, Numbers}
		if v.Values != nil {
			column.Kind = Text
		} else if v.Time {
			column.Kind = Times
		}
		columns = append(columns, column)
	}
	return columns
}

// AtTypical gives so many rows in which each variable has its typical value.
func AtTypical(variables []Variable, rows int) (covariates []series.Covariate) {
	for _, v := range variables {
		column := series.Column{Values: slices.Repeat([]float64{v.Typical}, rows), Symbols: v.Values}
		covariates = append(covariates, series.Covariate{Name: v.Name, Column: column, Time: v.Time})
	}
	return covariates
}

// FillHoles gives covariates to the rows that holes in time added, in data that is still being built. Each takes those of the
// row that ends its hole, since they govern the move into that row, except that a variable with a Step counts up to it.
func FillHoles(data *series.Data, variables []Variable) {
	if data.FileLen() == data.Len() || len(variables) == 0 {
		return
	}
	sent := make([]bool, data.Len())
	for _, row := range data.Order.Places {
		sent[row] = true
	}
	for _, v := range variables {
		column := data.Covariate(v.Name)
		for row := data.Len() - 2; column != nil && row >= 0; row-- {
			if !sent[row] {
				column.Values[row] = column.Values[row+1] - v.Step
			}
		}
	}
}
