package service

import (
	"cmp"
	"slices"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/covariate"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
	"github.com/hmmd/hmmd/internal/timeline"
)

// terms are those that a fit asks for.
type terms struct{ transition, emission []string }

// columns lists the covariates that they use.
func (t terms) columns() ([]covariate.Column, error) {
	columns, err := covariate.AddColumns(nil, covariate.OfTransitions, t.transition)
	if err != nil {
		return nil, err
	}
	return covariate.AddColumns(columns, covariate.OfEmissions, t.emission)
}

// describeCovariates gives a specification its formulas, from data that is still being built.
func (c *Call) describeCovariates(spec *fit.Spec, asked terms, dataset *series.Dataset) error {
	data := dataset.Responses
	return c.computeAtCost(float64(cellCost*data.Len()*len(data.Covariates)), func(w *pool.Worker) error {
		var transitionErr, emissionErr error
		spec.TransitionCovariates, transitionErr = covariate.Describe(w, covariate.OfTransitions, asked.transition, data)
		spec.Emission.Covariates, emissionErr = covariate.Describe(w, covariate.OfEmissions, asked.emission, data)
		dataset.Warnings = append(dataset.Warnings, covariate.WarnOfOutliers(data)...)
		covariate.FillHoles(data, covariate.Variables(spec.TransitionCovariates, spec.Emission.Covariates))
		return cmp.Or(transitionErr, emissionErr)
	})
}

// readComingRows gives the covariates of the rows of a forecast or a sample: those that a field has, and clocks
// that are counted on from last. It returns nil for a model without covariates. Times follow the model's grid, unless this one is even.
func (c *Call) readComingRows(m *model.Model, field string, lengths []int, last [][]float64, grid timeline.Grid) ([]series.Covariate, error) {
	variables := m.Variables()
	if variables == nil {
		return nil, nil
	}
	data, rows := new(series.Data), 0
	for _, length := range lengths {
		rows += length
		data.Ends = append(data.Ends, rows)
	}
	if err := cmp.Or(checkLimit("the count of cells in "+field, rows*len(variables), c.Limits.Cells), c.memory.Grow(inference.CovariateBytes(m, rows))); err != nil {
		return nil, err
	}
	var err, gridErr error
	if !grid.Even() {
		grid, gridErr = m.Recipe.Grid()
	}
	c.body.Covariates = covariate.Columns(variables)
	data.Covariates, err = c.body.ReadCovariates(field, data.Ends, c.Limits.Limits)
	if err := cmp.Or(err, gridErr); err != nil {
		return nil, err
	}
	err = covariate.CountOn(field, data, variables, last, grid)
	return data.Covariates, err
}

// parseFormula leaves to covariate.NewDesign all the checks but that of a typical value's type.
func parseFormula(field string, terms []string, variables []api.Variable) (*covariate.Formula, error) {
	formula := &covariate.Formula{Terms: terms}
	for _, asked := range variables {
		v := covariate.Variable{Name: asked.Name, Step: valueOf(asked.Step), Time: valueOf(asked.Time)}
		text, isText := asked.Typical.(string)
		number, isNumber := asked.Typical.(float64)
		switch {
		case isText && len(asked.Values) > 0:
			v.Values, v.Typical = asked.Values, float64(slices.Index(asked.Values, text))
		case isNumber && len(asked.Values) == 0:
			v.Typical, v.Min, v.Max = number, number, number
			override(&v.Min, asked.Min)
			override(&v.Max, asked.Max)
		default:
			return nil, fault.Errorf(fault.InvalidModel, "%s: the typical value of %.40q must be a number or, if it has values, one of those", field, v.Name)
		}
		formula.Variables = append(formula.Variables, v)
	}
	return formula, nil
}

func wireVariable(v covariate.Variable) api.Variable {
	if v.Values != nil {
		return api.Variable{Name: v.Name, Values: v.Values, Typical: wireValue(v, v.Typical)}
	}
	return api.Variable{Name: v.Name, Typical: v.Typical, Min: &v.Min, Max: &v.Max, Step: unlessZero(v.Step), Time: unlessZero(v.Time)}
}
