package service

import (
	"cmp"
	"math"
	"slices"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/covariate"
	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

// This file reads the data of a comparison once, checks that the models describe the same thing, and gives each its own view.

func incomparable(a, b *candidate, format string, args ...any) error {
	return fault.Errorf(CodeIncomparable, "the models %v and %v cannot be compared: "+format, append([]any{a, b}, args...)...)
}

// readForAll reads the observations as the leading model does: the first that names its columns, or else the first.
func (c *Call) readForAll(r *comparison, request *api.CompareRequest) error {
	lead := r.models[max(0, slices.IndexFunc(r.models, func(m *candidate) bool { return m.HMM.Recipe.Columns != nil }))]
	recipe, remembersMissing := lead.HMM.Recipe, false
	for _, m := range r.models {
		if err := m.matchColumns(lead); err != nil {
			return err
		}
		recipe.Missing = union(recipe.Missing, m.HMM.Recipe.Missing)
		remembersMissing = remembersMissing || m.HMM.Recipe.UnknownAsMissing
	}
	variables, variablesErr := r.variables()
	transform, transformErr := c.transformFor(recipe.Transform, isSymbolic(lead.HMM.Emission.Type), request.Transform)
	dropUnknown, unknownErr := parseUnknownSymbols(request.UnknownSymbols, remembersMissing)
	start, startErr := parseStart(lead.HMM, dataFields{start: request.Start})
	symbolCount := 0
	for _, m := range r.models {
		symbolCount += len(allSymbols(m.HMM.Emission.Spec))
	}
	const symbolBytes = 128 // in a list and a map
	if err := cmp.Or(variablesErr, transformErr, unknownErr, startErr, checkRecipe("the models' ", recipe),
		c.memory.Grow(symbolBytes*min(symbolCount, c.Limits.Symbols))); err != nil {
		return err
	}
	spec := r.withAllSymbols(lead.HMM.Emission.Spec)
	read, err := c.read(schema{Spec: spec, covariates: covariate.Columns(variables), transform: transform, recipe: &recipe})
	isTable := c.body.File != nil && !c.body.File.FASTA
	c.body.Release()
	if err != nil {
		return err
	}
	c.recycle = true
	r.Dataset, r.start, r.refuseUnknown = &read.Dataset, start, request.UnknownSymbols != nil && !dropUnknown
	covariate.FillHoles(r.Responses, variables)
	if err := c.applyTransform(read.Recipe.Transform, r.Responses, nil); err != nil {
		return err
	}
	if width := len(r.Responses.Columns); width != spec.Columns && width > 0 {
		return fault.Errorf(fault.InvalidData, "observations: rows have %s, but the models have %d", fault.Count(width, "column"), spec.Columns)
	}
	if isTable {
		r.warnOfOtherLayouts(lead)
	}
	return c.computeAtCost(float64(cellCost*(symbolCount+r.Responses.Len()*spec.Columns)), func(w *pool.Worker) error {
		if !r.refuseUnknown {
			r.dropSymbols(w, spec, dropUnknown)
		}
		return r.checkZeros()
	})
}

// union appends to a copy of a list what it lacks of another.
func union(list, more []string) []string {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(slices.Clip(list), item)
		}
	}
	return list
}

// matchColumns finds the model's columns among the leading model's, by name if both have names.
func (m *candidate) matchColumns(lead *candidate) error {
	own, other := m.HMM, lead.HMM
	if own.Recipe.Transform != other.Recipe.Transform {
		return incomparable(lead, m, "their transforms are %s and %s", cmp.Or(other.Recipe.Transform, "none"), cmp.Or(own.Recipe.Transform, "none"))
	}
	m.columns = numeric.Indices(own.Emission.Columns)
	if names, wanted := own.Recipe.Columns, other.Recipe.Columns; names != nil && !slices.Equal(names, wanted) {
		// The order of a pair of positions says which is which, and the columns that they become have no names in the file.
		if own.Recipe.Transform.IsMovement() || len(names) != len(m.columns) || !slices.Equal(slices.Sorted(slices.Values(names)), slices.Sorted(slices.Values(wanted))) {
			return incomparable(lead, m, "their columns are %s in the first and %s in the second", fault.Names(wanted), fault.Names(names))
		}
		for d, name := range names {
			m.columns[d] = slices.Index(wanted, name)
		}
	}
	if own.Emission.Columns != other.Emission.Columns {
		return incomparable(lead, m, "they have %d and %d columns", other.Emission.Columns, own.Emission.Columns)
	}
	for d, column := range m.columns {
		switch a, b := other.Emission.Outcome(column), own.Emission.Outcome(d); {
		case a == b:
		case a == emission.OfSymbol && b == emission.OfCount || a == emission.OfCount && b == emission.OfSymbol:
			// Both are probabilities, so only the reading stands in the way.
			return incomparable(lead, m, "%s and %s read column %s in different ways, one as symbols and one as numbers, "+
				"and the data is read once for all the models", other.Emission.Family(column).Type, own.Emission.Family(d).Type, other.Recipe.Name(column))
		default:
			return incomparable(lead, m, "in column %s, %s gives %s, and %s gives %s", other.Recipe.Name(column),
				other.Emission.Family(column).Type, a, own.Emission.Family(d).Type, b)
		}
	}
	return nil
}

// variables lists the covariates that any model needs.
func (r *comparison) variables() (all []covariate.Variable, err error) {
	var users []*candidate
	for _, m := range r.models {
		for _, v := range m.HMM.Variables() {
			i := slices.IndexFunc(all, func(other covariate.Variable) bool { return other.Name == v.Name })
			if i < 0 {
				all, users = append(all, v), append(users, m)
			} else if columns := covariate.Columns([]covariate.Variable{all[i], v}); columns[0] != columns[1] {
				return nil, incomparable(users[i], m, "they read the covariate %.40q in different ways, such as numbers and categories; "+
					"give it another name for one of them", v.Name)
			}
		}
	}
	return all, checkLimit("the count of the models' covariates", len(all), covariate.MaxFeatures)
}

// alphabets gives every model's for a column of the data.
func (r *comparison) alphabets(column int) [][]string {
	return convertAll(r.models, func(m *candidate) []string { return m.HMM.Emission.SymbolsOf(slices.Index(m.columns, column)) })
}

// withAllSymbols gives each column of the leading model's Spec the symbols that any model has there.
func (r *comparison) withAllSymbols(spec emission.Spec) emission.Spec {
	spec.ColumnTypes = slices.Clone(spec.ColumnTypes)
	for d := range spec.Columns {
		if spec.SymbolsOf(d) == nil {
			continue
		}
		var all []string
		seen := map[string]bool{}
		for _, alphabet := range r.alphabets(d) {
			for _, symbol := range alphabet {
				if !seen[symbol] {
					all, seen[symbol] = append(all, symbol), true
				}
			}
		}
		if spec.Type == emission.Mixed {
			spec.ColumnTypes[d].Symbols = all
		} else {
			spec.Symbols = all
		}
	}
	return spec
}

// dropSymbols makes a cell missing if no model has its symbol or, if asked, if any lacks it. So all score the same cells.
func (r *comparison) dropSymbols(w *pool.Worker, all emission.Spec, ifAnyLacks bool) {
	for d, column := range r.Responses.Columns {
		if column.Symbols == nil || !ifAnyLacks {
			continue
		}
		shared := slices.Clone(column.Symbols)
		for _, alphabet := range r.alphabets(d) {
			w.Poll()
			probe := series.Column{Symbols: shared, Values: convertAll(numeric.Indices(len(shared)), func(i int) float64 { return float64(i) })}
			probe = respelled(probe, alphabet)
			known, kept := knownSymbols(probe.Symbols, alphabet), []string{}
			for i, code := range probe.Values {
				if known[int(code)] {
					kept = append(kept, shared[i])
				}
			}
			shared = kept
		}
		if all.Type == emission.Mixed {
			all.ColumnTypes[d].Symbols = shared
		} else {
			all.Symbols = shared
		}
	}
	dropUnknownSymbols(r.Dataset, all)
}

// respelled copies a column of symbols, with its integers spelled as an alphabet has them.
func respelled(column series.Column, alphabet []string) series.Column {
	column = series.Column{Values: slices.Clone(column.Values), Symbols: slices.Clone(column.Symbols)}
	column.UnifySymbols(alphabet)
	return column
}

// checkZeros refuses an exact zero that has a probability under one model and a density under another.
func (r *comparison) checkZeros() error {
	for column, cells := range r.Responses.Columns {
		var byMass, byDensity *candidate
		for _, m := range r.models {
			switch e, d := &m.HMM.Emission, slices.Index(m.columns, column); {
			case e.Outcome(d) != emission.OfValue || e.Excludes(d, 0):
			case e.ZeroIsPointMass(d):
				byMass = cmp.Or(byMass, m)
			default:
				byDensity = cmp.Or(byDensity, m)
			}
		}
		if byMass == nil || byDensity == nil {
			continue
		}
		if row := slices.Index(cells.Values, 0); row >= 0 {
			return incomparable(byMass, byDensity, "%s is 0, to which the first gives a probability and the second a density", r.Responses.Cell(row, column))
		}
	}
	return nil
}

// warnOfOtherLayouts names a model that would by itself have put a table's rows in another order, or in other sequences.
func (r *comparison) warnOfOtherLayouts(lead *candidate) {
	layout := func(m *candidate) [4]string {
		return [4]string{m.HMM.Recipe.Group, m.HMM.Recipe.BlankLines, m.HMM.Recipe.Order, m.HMM.Recipe.TimeStep}
	}
	for _, m := range r.models {
		if m.HMM.Recipe.Columns != nil && layout(m) != layout(lead) {
			r.Warnings = append(r.Warnings, fault.Warnf("inputs_differ", "the models %v and %v remember a different group, blank_lines, "+
				"order or time_step; where the request gives none, that of the first was used for all", lead, m))
			return
		}
	}
}

// arrange gives data with the model's order of columns, whose cells it shares.
func (m *candidate) arrange(data *series.Data) *series.Data {
	own := data.Clone()
	for d := range own.Columns {
		own.Columns[d] = data.Columns[m.columns[d]]
	}
	return own
}

// hideImpossibleCells finds the sequences with a cell that a model cannot emit, which a call on that model alone would refuse.
// It makes their rows missing, in copies of the columns.
func hideImpossibleCells(w *pool.Worker, m *model.Model, data *series.Data, refuseUnknown bool) (sequences map[int]series.Span) {
	sequences, spans := map[int]series.Span{}, data.Spans()
	for d, column := range data.Columns {
		w.Poll()
		excludes := func(x float64) bool { return m.Emission.Excludes(d, x) }
		if alphabet := m.Emission.SymbolsOf(d); alphabet != nil {
			column = respelled(column, alphabet)
			data.Columns[d] = column
			known := knownSymbols(column.Symbols, alphabet)
			excludes = func(code float64) bool { return !refuseUnknown && !math.IsNaN(code) && !known[int(code)] }
		} else if m.Emission.Admits(d, column.Values) {
			continue
		}
		for sequence, span := range spans {
			if slices.ContainsFunc(column.Values[span.From:span.To], excludes) {
				sequences[sequence] = span
			}
		}
	}
	for d := 0; d < len(data.Columns) && len(sequences) > 0; d++ {
		values := slices.Clone(data.Columns[d].Values)
		for _, span := range sequences {
			for row := span.From; row < span.To; row++ {
				values[row] = math.NaN()
			}
		}
		data.Columns[d].Values = values
	}
	return sequences
}

// ownCellsBytes bounds what hideImpossibleCells takes.
func ownCellsBytes(m *model.Model, data *series.Data) (bytes int) {
	for d, column := range data.Columns {
		bytes += 8 * data.Len()
		if column.Symbols != nil {
			bytes += 8*data.Len() + 128*(len(column.Symbols)+len(m.Emission.SymbolsOf(d)))
		}
	}
	return bytes + 80*len(data.Ends)
}
