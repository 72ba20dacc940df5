// Package series holds observations: sequences joined end to end, stored by column.
package series

import (
	"fmt"
	"math"
	"slices"
	"sort"
)

// Column is one variable over all rows. NaN is a missing cell.
type Column struct {
	Values []float64
	// Symbols is not nil in a column of text, whose values are then indexes into it, in any order.
	Symbols []string
}

// Data is one or more non-empty sequences. Nothing changes it once it is built.
type Data struct {
	Columns []Column // none if every row is missing and so the width is unknown
	Ends    []int    // the row after the last of each sequence
}

// Len is the number of rows in all sequences.
func (d *Data) Len() int { return d.Ends[len(d.Ends)-1] }

// Bounds gives the rows [from, to) of a sequence.
func (d *Data) Bounds(sequence int) (from, to int) {
	if sequence > 0 {
		from = d.Ends[sequence-1]
	}
	return from, d.Ends[sequence]
}

// Missing reports whether every cell of a row is missing.
func (d *Data) Missing(row int) bool {
	for i := range d.Columns {
		if !math.IsNaN(d.Columns[i].Values[row]) {
			return false
		}
	}
	return true
}

// Observed counts the rows that are not wholly missing.
func (d *Data) Observed() int {
	count := 0
	for row := range d.Len() {
		if !d.Missing(row) {
			count++
		}
	}
	return count
}

// Row names a row of the joined sequences as the caller counts it: "sequence 2, row 12".
func (d *Data) Row(row int) string {
	if len(d.Ends) == 1 {
		return fmt.Sprintf("row %d", row)
	}
	sequence := sort.SearchInts(d.Ends, row+1)
	from, _ := d.Bounds(sequence)
	return fmt.Sprintf("sequence %d, row %d", sequence, row-from)
}

// Cell names a cell with the field that it came in: "observations: row 12, column 0".
func (d *Data) Cell(row, column int) string {
	field := "observations"
	if len(d.Ends) > 1 {
		field = "sequences"
	}
	return fmt.Sprintf("%s: %s, column %d", field, d.Row(row), column)
}

// Span is the rows [From, To).
type Span struct{ From, To int }

// Select returns some spans of rows as sequences of their own. A lone span shares memory with d.
func (d *Data) Select(spans []Span) *Data {
	out := &Data{Columns: make([]Column, len(d.Columns))}
	for i, column := range d.Columns {
		out.Columns[i] = Column{Pick(column.Values, spans), column.Symbols}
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
	if len(spans) == 1 {
		return values[spans[0].From:spans[0].To:spans[0].To]
	}
	parts := make([][]T, len(spans))
	for i, span := range spans {
		parts[i] = values[span.From:span.To]
	}
	return slices.Concat(parts...)
}
