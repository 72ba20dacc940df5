package server

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/hmm"
)

func isSymbolic(t emission.Type) bool { return t == emission.Discrete }

// symbolColumns marks the discrete ones among mixed columns. It is nil if there are none.
func symbolColumns(types []emission.Type) []bool {
	if !slices.ContainsFunc(types, isSymbolic) {
		return nil
	}
	return convertAll(types, isSymbolic)
}

func typesOf(columns []emission.ColumnType) (types []emission.Type) {
	for _, column := range columns {
		types = append(types, column.Type)
	}
	return types
}

func columnTypes(asked []api.EmissionType) (types []emission.Type) {
	for _, family := range asked {
		types = append(types, emission.Type(family))
	}
	return types
}

// allSymbols joins an alphabet and those of any mixed columns.
func allSymbols(symbols []string, columns []emission.ColumnType) []string {
	symbols = slices.Clip(symbols)
	for _, column := range columns {
		symbols = append(symbols, column.Symbols...)
	}
	return symbols
}

func alphabetsOf(model *hmm.Model) []string {
	return allSymbols(model.Emission.Symbols, model.Emission.ColumnTypes)
}

func emissionParams(t api.EmissionType, e api.Emission) emission.Params {
	p := emission.Params{
		Type: emission.Type(t), Covariance: emission.Covariance(e.CovarianceType), Symbols: e.Symbols,
		Components: e.NComponents, Order: e.AROrder, Fields: map[string]emission.Tensor{},
	}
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

// checkParams holds parameters to the limits, before anything is built from them.
func (l Limits) checkParams(p hmm.Params, states int) error {
	symbols := len(p.Emission.Symbols)
	for d, column := range p.Emission.ColumnTypes {
		if !api.EmissionType(column.Type).Valid() {
			return fault.Errorf(fault.InvalidModel, "emission.columns[%d].emission_type is %.40q, which is not a family", d, column.Type)
		}
		symbols = max(symbols, len(column.Symbols))
	}
	if given := p.Emission.Fields != nil; given && (p.Emission.Type == emission.Mixed) != (p.Emission.ColumnTypes != nil) {
		return fault.Errorf(fault.InvalidModel, "emission.columns goes with emission_type mixed, and each needs the other")
	}
	err := cmp.Or(checkLimit("the number of symbols", symbols, l.Symbols), checkLimit("the number of columns", len(p.Emission.ColumnTypes), l.Columns))
	if p.Dwell != nil {
		err = cmp.Or(err, checkLimit("the sum of dwell.sizes", phases(p.Dwell.Sizes, 0), fit.MostFittedPhases(states)))
	}
	return err
}

func wireModel(model *hmm.Model) api.Model {
	p := model.Params()
	return api.Model{
		EmissionType: api.EmissionType(p.Emission.Type),
		Start:        p.Start,
		Transition:   p.Transition,
		Emission:     wireEmission(p.Emission),
		Dwell:        (*api.DwellTimes)(p.Dwell),
		Evidence:     (*api.Evidence)(p.Evidence),
		StateNames:   p.StateNames,
		Input:        wireRecipe(p.Recipe),
	}
}

func wireEmission(p emission.Params) (e api.Emission) {
	fields := func(prefix string) map[string]api.Tensor {
		found := map[string]api.Tensor{}
		for name, tensor := range p.Fields {
			if name, ok := strings.CutPrefix(name, prefix); ok {
				found[name] = api.Tensor(tensor)
			}
		}
		return found
	}
	if p.Type != emission.Mixed {
		return api.Emission{CovarianceType: api.CovarianceType(p.Covariance), Symbols: p.Symbols, NComponents: p.Components, AROrder: p.Order, Fields: fields("")}
	}
	for d, column := range p.ColumnTypes {
		e.Columns = append(e.Columns, api.Column{EmissionType: api.EmissionType(column.Type), Symbols: column.Symbols, Fields: fields(emission.ColumnField(d, ""))})
	}
	return e
}
