package service

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/model"
)

// parseEmission flattens mixed columns, which are a list on the wire, into one set of fields named by emission.ColumnField.
func parseEmission(family api.EmissionType, e api.Emission) emission.Params {
	p := emission.Params{Fields: map[string]emission.Tensor{}, Spec: emission.Spec{
		Type: emission.Type(family), Covariance: emission.Covariance(e.CovarianceType), Symbols: e.Symbols,
		Components: e.NComponents, Order: e.AROrder,
	}}
	for name, tensor := range e.Fields {
		p.Fields[name] = emission.Tensor(tensor)
	}
	for d, column := range e.Columns {
		p.ColumnTypes = append(p.ColumnTypes, emission.ColumnType{Type: emission.Type(column.EmissionType), Symbols: column.Symbols})
		for name, tensor := range column.Fields {
			p.Fields[emission.ColumnField(d, name)] = emission.Tensor(tensor)
		}
	}
	return p
}

// asParameterNames rewords a fault in column_types for parameters, which give the types in emission.columns.
var asParameterNames = strings.NewReplacer("column_types", "emission.columns", "] is", "].emission_type is")

// checkParams holds parameters to the limits, before anything is built from them.
func (l Limits) checkParams(p model.Params, states int) error {
	if err := emission.CheckColumnTypes(p.Emission.Type, typesOf(p.Emission.ColumnTypes)); err != nil {
		return fault.Errorf(fault.InvalidModel, "%s", asParameterNames.Replace(err.Error()))
	}
	symbols := len(p.Emission.Symbols)
	for _, column := range p.Emission.ColumnTypes {
		symbols = max(symbols, len(column.Symbols))
	}
	err := cmp.Or(
		checkLimit("the number of symbols", symbols, l.Symbols),
		checkLimit("the number of columns", len(p.Emission.ColumnTypes), l.Columns),
	)
	if p.Dwell != nil {
		err = cmp.Or(err, checkLimit("the sum of dwell.sizes", p.Phases(), fit.MaxFittedPhases(states)))
	}
	return err
}

func wireModel(m *model.Model) api.Model {
	p := m.Params()
	var startType *api.StartType
	if p.StationaryStart {
		startType = new(api.StartType(fit.StationaryStart))
	}
	return api.Model{
		EmissionType:         api.EmissionType(p.Emission.Type),
		Start:                p.Start,
		StartType:            startType,
		Transition:           p.Transition,
		Emission:             wireEmission(p.Emission),
		Dwell:                (*api.DwellTimes)(p.Dwell),
		TransitionCovariates: wireLogit(m),
		Evidence:             (*api.Evidence)(p.Evidence),
		StateNames:           p.StateNames,
		Input:                wireRecipe(p.Recipe),
		EmissionCovariates:   wireEmissionCovariates(&m.Emission, p.Emission.Fields[emission.Slopes]),
	}
}

func wireEmission(p emission.Params) api.Emission {
	var columns []api.Column
	for d, column := range p.ColumnTypes {
		fields := wireFields(p, emission.ColumnField(d, ""))
		columns = append(columns, api.Column{EmissionType: api.EmissionType(column.Type), Symbols: column.Symbols, Fields: fields})
	}
	if columns != nil {
		return api.Emission{Columns: columns}
	}
	return api.Emission{
		CovarianceType: api.CovarianceType(p.Covariance), Symbols: p.Symbols,
		NComponents: p.Components, AROrder: p.Order, Fields: wireFields(p, ""),
	}
}

// wireFields returns the fields whose names have a prefix, without it.
func wireFields(p emission.Params, prefix string) map[string]api.Tensor {
	fields := map[string]api.Tensor{}
	for name, tensor := range p.Fields {
		if name, ok := strings.CutPrefix(name, prefix); ok && name != emission.Slopes {
			fields[name] = api.Tensor(tensor)
		}
	}
	return fields
}

func parseColumnTypes(asked []api.EmissionType) (columns []emission.ColumnType) {
	for _, family := range asked {
		columns = append(columns, emission.ColumnType{Type: emission.Type(family)})
	}
	return columns
}

// allSymbols joins an alphabet and those of any mixed columns.
func allSymbols(spec emission.Spec) []string {
	symbols := slices.Clip(spec.Symbols)
	for _, column := range spec.ColumnTypes {
		symbols = append(symbols, column.Symbols...)
	}
	return symbols
}

func typesOf(columns []emission.ColumnType) (types []emission.Type) {
	for _, column := range columns {
		types = append(types, column.Type)
	}
	return types
}
