package service

import (
	"cmp"
	"math"
	"slices"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/input"
	"github.com/hmmd/hmmd/internal/input/sheet"
	"github.com/hmmd/hmmd/internal/series"
)

// DescribeFile says what the file that was loaded holds, and how a fit would read it. The reply is an api.Table.
func (c *Call) DescribeFile(request *api.TableRequest) (*Reply, error) {
	if err := require("a table or a FASTA file", c.body.File != nil); err != nil {
		return nil, err
	}
	found, suggested, err := c.survey(request)
	if err != nil {
		return nil, err
	}
	return jsonReply(&found.Dataset, inference.Start{}, func(out *stream) {
		if suggested != nil {
			out.member("suggested", suggested)
		}
		writeTable(out, found, slices.Contains(request.Include, api.TableIncludeValues))
	}), nil
}

// Suggest gives what DescribeFile suggests, for observations in any format. That is nil if no column holds data.
func (c *Call) Suggest(request *api.TableRequest) (*api.Suggestion, error) {
	_, suggested, err := c.survey(request)
	return suggested, err
}

// survey reads the observations, and describes each of their columns.
func (c *Call) survey(request *api.TableRequest) (*input.Found, *api.Suggestion, error) {
	values := slices.Contains(request.Include, api.TableIncludeValues)
	s := schema{cells: sheet.Either, survey: true, keepTimes: values, skipValues: !values}
	s.ColumnTypes = parseColumnTypes(request.ColumnTypes)
	var err error
	s.covariates, err = terms{request.TransitionCovariates, request.EmissionCovariates}.columns()
	if family := request.EmissionType; family != nil {
		s.Type, s.cells = emission.Type(*family), sheet.Numbers
		err = cmp.Or(err, checkEmissionType(*family))
	}
	c.recycle = true
	if err := cmp.Or(err, emission.CheckColumnTypes(s.Type, typesOf(s.ColumnTypes)), checkInclude(request.Include, api.TableIncludeValues)); err != nil {
		return nil, nil, err
	}
	s.transform, err = parseTransform(request.Transform, false)
	if err != nil {
		return nil, nil, err
	}
	found, err := c.read(s)
	if err != nil {
		return nil, nil, err
	}
	named := c.body.File != nil && len(c.body.File.Columns) > 0
	if c.body.File == nil {
		found.Summarise()
	}
	c.body.Release()
	_, err = parseTransform(request.Transform, found.Symbolic)
	if err := cmp.Or(err, c.applyTransform(found.Recipe.Transform, found.Responses, nil), c.memory.Grow(surveyBytes(len(found.Columns)))); err != nil {
		return nil, nil, err
	}
	return found, suggest(found, named), nil
}

func writeTable(out *stream, found *input.Found, values bool) {
	data := found.Responses
	symbol := func(column, code int) { out.quoted(data.Columns[column].Symbols[code]) }
	out.member("n_rows", data.FileLen())
	out.member("dialect", wireDialect(found))
	out.member("columns", convertAll(found.Columns, func(c input.ColumnSummary) api.TableColumn { return wireColumn(c, data.FileLen()) }))
	out.member("chosen", found.Chosen)
	if found.TimeColumns != nil {
		r := found.Recipe
		out.member("time", api.TableTime{
			Columns: found.TimeColumns, NRowsAdded: data.Len() - data.FileLen(),
			DateOrder: unlessZero(r.DateOrder), TimeStep: unlessZero(r.TimeStep), ClosedDays: r.ClosedDays, OpenHours: r.OpenHours,
		})
	}
	out.member("symbolic", found.Symbolic)
	out.sequences(len(data.Ends), func(sequence int) {
		rows := data.FileRows(sequence)
		out.text(`"n_rows":`)
		out.integer(rows.Len)
		if values {
			out.text(`,"observations":`)
			out.perRow(rows, func(row int) { writeRow(out, data.Columns, row, symbol) })
		}
		if values && data.Moved() {
			first, _ := data.Bounds(sequence)
			out.text(`,"positions":`)
			out.perRow(rows, func(row int) { out.integer(row - first) })
		}
		if found.Times != nil {
			out.text(`,"labels":`)
			out.perRow(rows, func(row int) { out.quoted(found.Times[row]) })
		}
	})
}

// writeRow writes a lone cell, or a list of them. The caller knows how to write a symbol.
func writeRow(out *stream, columns []series.Column, row int, symbol func(column, code int)) {
	cell := func(column int) {
		if x := columns[column].Values[row]; columns[column].Symbols != nil && !math.IsNaN(x) {
			symbol(column, int(x))
		} else {
			out.observation(x)
		}
	}
	if len(columns) == 1 {
		cell(0)
	} else {
		out.list(0, len(columns), cell)
	}
}

func wireDialect(found *input.Found) api.FileOptions {
	if found.Residues != "" {
		return api.FileOptions{Residues: new(api.Residues(found.Residues))}
	}
	d, decimal := found.Dialect, "point"
	if d.Decimal == ',' {
		decimal = "comma"
	}
	return api.FileOptions{Delimiter: new(d.Delimiter.String()), Decimal: &decimal, Header: d.Header, Skip: d.Skip}
}

// wireColumn corrects a column's kind, which was guessed from the first rows, by the counts over all of them.
func wireColumn(c input.ColumnSummary, rows int) api.TableColumn {
	kind := api.ColumnKind(c.Kind)
	switch {
	case c.Missing == rows:
		kind = api.ColumnKindEmpty
	case c.Kind != sheet.Number && c.Kind != sheet.Empty:
	case c.NotCounts > 0 || c.Unreadable > 0:
		kind = api.ColumnKindNumber
	default:
		kind = api.ColumnKindCount
	}
	return api.TableColumn{Name: c.Name, Kind: kind, NMissing: c.Missing, NUnreadable: c.Unreadable, Default: c.Default}
}
