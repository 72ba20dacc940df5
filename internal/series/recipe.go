package series

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/hmmd/hmmd/internal/timeline"
)

// Recipe is how observations are taken from a file. A model keeps that of its fit. Any part may be empty.
type Recipe struct {
	Columns   []string  `cbor:"Columns"` // names, or positions from 0
	Index     string    `cbor:"Index"`
	Group     string    `cbor:"Group"`   // the columns that label the rows, and that group them into sequences
	Missing   []string  `cbor:"Missing"` // further marks of a missing cell
	Transform Transform `cbor:"Transform"`

	Labels           string `cbor:"Labels,omitzero"`           // the column of known states
	UnknownAsMissing bool   `cbor:"UnknownAsMissing,omitzero"` // of symbols, which are otherwise refused

	// The rest are the options of the same names, or what was worked out in their place. Package timeline reads them.
	BlankLines string   `cbor:"BlankLines,omitzero"` // Separate, or empty
	Order      string   `cbor:"Order,omitzero"`      // InFile, or empty
	DateOrder  string   `cbor:"DateOrder,omitzero"`
	TimeStep   string   `cbor:"TimeStep,omitzero"`
	ClosedDays []string `cbor:"ClosedDays,omitzero"`
	OpenHours  []string `cbor:"OpenHours,omitzero"`
}

// InFile keeps rows in their file's order, and Separate has empty lines part the sequences.
const InFile, Separate = "file", "separate"

// Grid is the times at which rows are due. Its step is zero if that is for each file to say.
func (r Recipe) Grid() (timeline.Grid, error) {
	return timeline.ParseGrid(r.TimeStep, r.ClosedDays, r.OpenHours)
}

func (r Recipe) IsZero() bool {
	return len(r.Columns)+len(r.Missing) == 0 && r.Transform == "" && !r.UnknownAsMissing &&
		cmp.Or(r.Index, r.Group, r.Labels, r.BlankLines, r.Order, r.DateOrder, r.TimeStep) == ""
}

// Responses names the columns that are modelled, or is nil if they have only positions.
func (r Recipe) Responses() []string {
	if r.Transform.IsMovement() {
		return movementNames
	}
	return r.Columns
}

// Name gives a response's column as its file has it, for a message: by its quoted header, or by its position there.
func (r Recipe) Name(column int) string {
	names := r.Responses()
	switch {
	case column >= len(names):
		return strconv.Itoa(column)
	case strings.Trim(names[column], "0123456789") == "":
		return names[column]
	}
	return fmt.Sprintf("%.40q", names[column])
}
