// Package series holds observations: sequences joined end to end, stored by column.
package series

import (
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/hmmd/hmmd/internal/fault"
)

// Column is one variable over all rows. NaN is a missing cell.
type Column struct {
	Values []float64 `cbor:"Values"`
	// Symbols is not nil in a column of text, whose values are then indexes into it, in any order.
	Symbols []string `cbor:"Symbols"`
}

// Data is one or more non-empty sequences. Nothing changes it once it is built.
type Data struct {
	Columns []Column   `cbor:"Columns"`         // none if every row is missing and so the width is unknown
	Ends    []int      `cbor:"Ends"`            // the row after the last of each sequence
	Origin  *Origin    `cbor:"Origin,omitzero"` // nil unless the data is from a file
	Order   *FileOrder `cbor:"Order,omitzero"`  // nil unless a file's rows were moved

	Covariates []Covariate `cbor:"Covariates,omitzero"` // those that a model's terms use
}

// Origin places cells in their file, for messages.
type Origin struct {
	Columns    []string `cbor:"Columns"`    // how to name each, or nil
	Lines      []int32  `cbor:"Lines"`      // of each row; or, where a line has many rows,
	LineStarts []int    `cbor:"LineStarts"` // the first row at or after each line
}

// withoutRows is what still holds once rows have been picked or joined.
func (o *Origin) withoutRows() *Origin {
	if o == nil {
		return nil
	}
	return &Origin{Columns: o.Columns}
}

func (o *Origin) line(row int) string {
	switch {
	case o == nil || o.Lines == nil && o.LineStarts == nil:
		return ""
	case o.Lines != nil:
		return fmt.Sprintf(" (line %d)", o.Lines[row])
	}
	return fmt.Sprintf(" (line %d)", sort.SearchInts(o.LineStarts, row+1))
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
	if len(d.Columns) == 0 {
		return 0
	}
	count := d.Len()
	for row, first := range d.Columns[0].Values {
		if math.IsNaN(first) && d.Missing(row) {
			count--
		}
	}
	return count
}

// Row names a row of the joined sequences as the caller counts it: "sequence 2, row 12".
func (d *Data) Row(row int) string {
	sequence := sequenceOf(row, d.Ends)
	rows := d.FileRows(sequence)
	number := row - rows.first
	if d.Moved() {
		number = slices.Index(rows.rows, int32(row))
	}
	name := fmt.Sprintf("row %d%s", number, d.Origin.line(row))
	if number < 0 {
		name = "a hole in time"
	}
	if len(d.Ends) == 1 {
		return name
	}
	return fmt.Sprintf("sequence %d, %s", sequence, name)
}

// Cell names a cell with the field that it came in: "observations: row 12, column 0".
func (d *Data) Cell(row, column int) string {
	field := "observations"
	if len(d.Ends) > 1 {
		field = "sequences"
	}
	return fmt.Sprintf("%s: %s, %s", field, d.Row(row), d.Title(column))
}

// Title names a column in a message, as its file does if it has one: `column 2 ("flow")`.
func (d *Data) Title(column int) string {
	if d.Origin != nil && d.Origin.Columns != nil {
		return d.Origin.Columns[column]
	}
	return fmt.Sprintf("column %d", column)
}

// Unlabelled is the label of a row whose state is not known.
const Unlabelled = -1

// NameLabel is the label of a row that is known only to be in a state with the name at some place in a list.
// Such labels lie below Unlabelled, and NameLabel is its own inverse.
func NameLabel(place int32) int32 { return Unlabelled - 1 - place }

// Bin is the stretch of a chromosome that a row of a track describes, in the track's own coordinates.
type Bin struct {
	Start int `cbor:"Start"`
	End   int `cbor:"End"`
}

// Dataset is what a request says of some sequences. Each role that a column can have is a field with an
// entry for each row, and is nil if no column has it.
type Dataset struct {
	Responses *Data    // what the states emit, beside their covariates; it also says where each sequence ends
	Labels    []int32  // the state of each row, Unlabelled, or the NameLabel of the first of the states that share a name
	Times     []string // the cells of the index column, as they were written, if a reply needs them
	Bins      []Bin    // likewise, in a binned track

	Names   []string // of the sequences, or nil
	HeldOut *Dataset // further sequences, which are only for validation

	Recipe   Recipe          // that reads another such file
	Warnings []fault.Warning // from reading this one
}

// Parts lists the dataset, and then what it holds out.
func (d *Dataset) Parts() []*Dataset {
	if d.HeldOut == nil {
		return []*Dataset{d}
	}
	return []*Dataset{d, d.HeldOut}
}

// Bytes is the memory that the responses and covariates take, with those that are held out and any times and bins.
func (d *Dataset) Bytes() (bytes int) {
	for _, part := range d.Parts() {
		bytes += 8 * part.Responses.Len() * len(part.Responses.AllColumns())
		if order := part.Responses.Order; order != nil {
			bytes += 4 * (len(order.Places) + len(order.Rows))
		}
	}
	return bytes + 40*len(d.Times) + 16*len(d.Bins)
}

// Select returns some spans of rows as sequences of their own, with the roles that a fit uses.
func (d *Dataset) Select(spans []Span) *Dataset {
	return &Dataset{Responses: d.Responses.Select(spans), Labels: Pick(d.Labels, spans)}
}

// WithHeldOut returns those roles for all the sequences. The held-out ones come last, and are unlabelled.
func (d *Dataset) WithHeldOut() *Dataset {
	if d.HeldOut == nil {
		return d
	}
	all := &Dataset{Responses: Join(d.Responses, d.HeldOut.Responses)}
	if d.Labels != nil {
		all.Labels = slices.Concat(d.Labels, slices.Repeat([]int32{Unlabelled}, d.HeldOut.Responses.Len()))
	}
	return all
}
