package series

import (
	"math"
	"slices"
	"sort"
)

// Span is the rows [From, To).
type Span struct{ From, To int }

// Select returns some spans of rows as sequences of their own. Spans that adjoin share memory with d.
func (d *Data) Select(spans []Span) *Data {
	out := d.Clone()
	out.Ends, out.Origin, out.Order = nil, d.Origin.withoutRows(), nil
	for _, column := range out.AllColumns() {
		column.Values = Pick(column.Values, spans)
	}
	rows := 0
	for _, span := range spans {
		rows += span.To - span.From
		out.Ends = append(out.Ends, rows)
	}
	return out
}

// Pick joins some spans of values.
func Pick[T any](values []T, spans []Span) []T {
	if values == nil {
		return nil
	}
	parts, adjoin := make([][]T, len(spans)), true
	for i, span := range spans {
		parts[i], adjoin = values[span.From:span.To], adjoin && (i == 0 || span.From == spans[i-1].To)
	}
	if adjoin {
		return slices.Clip(values[spans[0].From:spans[len(spans)-1].To])
	}
	return slices.Concat(parts...)
}

// Source maps a row of the result of Select or Pick back to its row in the original.
func Source(row int, spans []Span) int {
	for ; row >= spans[0].To-spans[0].From; spans = spans[1:] {
		row -= spans[0].To - spans[0].From
	}
	return spans[0].From + row
}

// Spans gives the rows of each sequence.
func (d *Data) Spans() []Span {
	spans := make([]Span, len(d.Ends))
	for i := range spans {
		spans[i].From, spans[i].To = d.Bounds(i)
	}
	return spans
}

// Without returns a copy in which some rows are missing.
func (d *Data) Without(rows []int) *Data {
	out := d.Clone()
	for i := range out.Columns {
		out.Columns[i].Values = slices.Clone(d.Columns[i].Values)
		for _, row := range rows {
			out.Columns[i].Values[row] = math.NaN()
		}
	}
	return out
}

// Join returns the sequences of a and then those of b, which has the same columns and covariates.
func Join(a, b *Data) *Data {
	out := a.Clone()
	out.Ends, out.Origin, out.Order = slices.Clone(a.Ends), a.Origin.withoutRows(), nil
	for _, end := range b.Ends {
		out.Ends = append(out.Ends, a.Len()+end)
	}
	columns := out.AllColumns()
	for i, later := range b.AllColumns() {
		column := columns[i]
		column.Values = slices.Concat(column.Values, later.Values)
		for row := a.Len(); later.Symbols != nil && row < out.Len(); row++ {
			column.Values[row] += float64(len(column.Symbols))
		}
		column.Symbols = slices.Concat(column.Symbols, later.Symbols)
	}
	return out
}

// Cut splits spans at the ends of sequences.
func (d *Data) Cut(spans []Span) (pieces []Span) {
	for _, span := range spans {
		for sequence := sort.SearchInts(d.Ends, span.From+1); span.From < span.To; sequence++ {
			to := min(span.To, d.Ends[sequence])
			pieces, span.From = append(pieces, Span{span.From, to}), to
		}
	}
	return pieces
}
