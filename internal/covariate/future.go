package covariate

import (
	"math"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/series"
	"github.com/hmmd/hmmd/internal/timeline"
)

// LastValues gives, for one sequence, each variable's value in the last row. It is NaN for one that the data lacks.
func LastValues(data *series.Data, variables []Variable, sequence int) []float64 {
	values := make([]float64, len(variables))
	for i, v := range variables {
		values[i] = math.NaN()
		if column := data.Covariate(v.Name); column != nil && v.Values == nil {
			values[i] = column.Values[data.Ends[sequence]-1]
		}
	}
	return values
}

// CountOn gives rows that are yet to come the variables that they lack, if those are clocks: times on a grid, or numbers with a Step.
// Each sequence goes on from its LastValues or, if last is nil, begins at each clock's least value. Field is where the caller sends the others.
func CountOn(field string, data *series.Data, variables []Variable, last [][]float64, grid timeline.Grid) error {
	for i, v := range variables {
		if data.Covariate(v.Name) != nil {
			continue
		}
		onGrid := v.Time && grid.Even() && grid.Step.Unit != timeline.Plain
		if !onGrid && v.Step == 0 {
			return fault.Errorf(fault.InvalidField, "%s must give %.40q for each row, since the model depends on it and cannot work it out", field, v.Name)
		}
		values := make([]float64, data.Len())
		for sequence, span := range data.Spans() {
			from, rows := v.Min, values[span.From:span.To]
			if last == nil {
				rows[0], rows = from, rows[1:]
			} else {
				from = last[sequence][i]
			}
			for row := range rows {
				rows[row] = from + float64(row+1)*v.Step
			}
			if onGrid && !math.IsNaN(from) {
				grid.DaysAfter(rows, from)
			}
		}
		data.Covariates = append(data.Covariates, series.Covariate{Name: v.Name, Column: series.Column{Values: values}, Time: v.Time})
	}
	return nil
}
