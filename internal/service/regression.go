package service

import (
	"maps"
	"math"
	"slices"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/covariate"
	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
)

// addEmissionCovariates gives an emission's parameters their formula and slopes, which lie beside them on the wire.
func addEmissionCovariates(p *emission.Params, asked *api.EmissionCovariates) (err error) {
	if asked == nil {
		return nil
	}
	slopes := emission.Tensor{Shape: []int{len(asked.Slopes), 0, 0}}
	for k, state := range asked.Slopes {
		if k == 0 && len(state) > 0 {
			slopes.Shape[1], slopes.Shape[2] = len(state), len(state[0])
		}
		if len(state) != slopes.Shape[1] || slices.ContainsFunc(state, func(column []float64) bool { return len(column) != slopes.Shape[2] }) {
			return fault.Errorf(fault.InvalidModel, "%s[%d] differs in shape from the first, or its lists differ in length", emission.Slopes, k)
		}
		slopes.Values = append(slopes.Values, slices.Concat(state...)...)
	}
	fields := map[string]emission.Tensor{}
	maps.Copy(fields, p.Fields)
	fields[emission.Slopes] = slopes
	p.Fields, p.CovariateColumns = fields, asked.Columns
	p.Covariates, err = parseFormula(covariate.OfEmissions, asked.Terms, asked.Variables)
	return err
}

// checkEmissionCovariates refuses features and intercepts that differ from those that the rest of a model implies.
func checkEmissionCovariates(e *emission.Emission, asked *api.EmissionCovariates) error {
	const tolerance = 1e-4 // relative to the larger terms of an intercept, which may have been rounded
	if asked == nil {
		return nil
	}
	if asked.Features != nil && !slices.Equal(asked.Features, e.Design.Names) {
		return fault.Errorf(fault.InvalidModel, "emission_covariates.features differs from those of the terms, which are %.40q", e.Design.Names)
	}
	implied := e.Intercepts()
	if asked.Intercepts != nil && !slices.EqualFunc(asked.Intercepts, implied, func(a []*float64, b []float64) bool { return len(a) == len(b) }) {
		return fault.Errorf(fault.InvalidModel, "emission_covariates.intercepts must have the shape %d×%d", len(implied), len(implied[0]))
	}
	for k, row := range asked.Intercepts {
		for d, given := range row {
			want := implied[k][d]
			size := math.Abs(want) + math.Abs(e.Design.Intercept(0, asked.Slopes[k][d]))
			if (given != nil) != isFinite(want) || given != nil && math.Abs(*given-want) > tolerance*size+1e-12 {
				return fault.Errorf(fault.InvalidModel, "emission_covariates.intercepts[%d][%d] differs from %v, which the emission at the "+
					"typical covariates and the slopes imply; change the emission instead, and leave intercepts out", k, d, want)
			}
		}
	}
	return nil
}

func wireEmissionCovariates(e *emission.Emission, slopes emission.Tensor) *api.EmissionCovariates {
	if e.Design == nil {
		return nil
	}
	columns := slices.Collect(slices.Chunk(slopes.Values, slopes.Shape[2]))
	return &api.EmissionCovariates{
		Terms: e.Design.Terms, Variables: convertAll(e.Design.Variables, wireVariable), Columns: e.CovariateColumns, Features: e.Design.Names,
		Intercepts: convertAll(e.Intercepts(), func(row []float64) []*float64 { return convertAll(row, finite) }),
		Slopes:     slices.Collect(slices.Chunk(columns, slopes.Shape[1])),
	}
}

// parseCovariateColumns gives each column's position or name as text.
func parseCovariateColumns(asked []any) (columns []string, err error) {
	for _, given := range asked {
		column, ok := positionOrName(given)
		if !ok {
			return nil, fault.Errorf(fault.InvalidField, "emission_covariate_columns must list the positions or the names of columns")
		}
		columns = append(columns, column)
	}
	if asked != nil && columns == nil {
		return nil, fault.Errorf(fault.InvalidField, "emission_covariate_columns is empty; leave it out to regress every column")
	}
	return columns, nil
}
