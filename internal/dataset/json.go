package dataset

import (
	"bytes"
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/series"
)

// HasData reports whether the body has observations or sequences.
func (j JSON) HasData() bool { return j.data.given() }

// Read parses the observations, as symbols or else as numbers. The result shares no memory with the body.
func (j JSON) Read(symbolic bool, limits Limits) (*series.Data, error) {
	if !j.HasData() {
		return nil, fault.Errorf(fault.InvalidField, "observations (or sequences) is required")
	}
	return j.data.read("", symbolic, limits)
}

// ReadValidation is Read for the held-out observations. It returns nil if the body has none.
func (j JSON) ReadValidation(symbolic bool, limits Limits) (*series.Data, error) {
	if !j.validation.given() {
		return nil, nil
	}
	return j.validation.read("validation_", symbolic, limits)
}

func (s source) read(prefix string, symbolic bool, limits Limits) (*series.Data, error) {
	r := reader{table: table{limits: limits, symbolic: symbolic}, column: -1}
	var err error
	switch {
	case s.one != nil && s.many != nil:
		return nil, fault.Errorf(fault.InvalidField, "give either %sobservations or %[1]ssequences, not both", prefix)
	case s.one != nil:
		r.text = s.one
		err = r.sequence()
	default:
		r.text, r.many = s.many, true
		err = r.sequences()
	}
	if err == nil {
		err = r.end()
	}
	if err != nil {
		return nil, within(prefix+r.place(), err)
	}
	return r.data(), nil
}

// reader parses JSON straight into columns, in one pass.
type reader struct {
	cursor
	table

	// Where the reader is, for errors.
	many, inSequence, inRow bool
	column                  int // -1 outside a list of cells
}

func (r *reader) place() string {
	place, separator, firstRow := "observations", ": ", 0
	if r.many {
		place = "sequences"
	}
	if r.many && r.inSequence {
		place, separator = fmt.Sprintf("sequences: sequence %d", len(r.ends)), ", "
	}
	if len(r.ends) > 0 {
		firstRow = r.ends[len(r.ends)-1]
	}
	if r.inRow {
		place += fmt.Sprintf("%srow %d", separator, r.rows-firstRow)
	}
	if r.column >= 0 {
		place += fmt.Sprintf(", column %d", r.column)
	}
	return place
}

func (r *reader) sequences() error {
	if !r.take('[') || r.peek() == ']' {
		return fault.Errorf(fault.InvalidData, "must be a list of one or more sequences")
	}
	for more := true; more; more = r.take(',') {
		if err := r.sequence(); err != nil {
			return err
		}
	}
	return r.endList()
}

func (r *reader) sequence() error {
	r.inSequence = true
	var err error
	switch {
	case r.peek() == '"':
		err = r.characters()
	case r.take('['):
		err = r.rowList()
	default:
		err = fault.Errorf(fault.InvalidData, "must be a list, or a string of symbols")
	}
	if err == nil {
		r.ends, r.inSequence, r.inRow = append(r.ends, r.rows), false, false
	}
	return err
}

var errEmpty = fault.Errorf(fault.InvalidData, "is empty")

// characters reads a string, each character of which is a row.
func (r *reader) characters() error {
	if !r.symbolic {
		return fault.Errorf(fault.InvalidData, "is a string, which only the discrete emission_type reads")
	}
	if err := r.expectWidth(1, len(r.text)-r.at); err != nil {
		return err
	}
	text, ok := r.quoted()
	if !ok {
		return errBadString
	}
	if len(text) == 0 {
		return errEmpty
	}
	for r.inRow = true; len(text) > 0; {
		_, size := utf8.DecodeRune(text)
		if err := r.addSymbol(&r.columns[0], text[:size]); err != nil {
			return err
		}
		if err := r.endRow(); err != nil {
			return err
		}
		text = text[size:]
	}
	return nil
}

func (r *reader) rowList() error {
	if r.peek() == ']' {
		return errEmpty
	}
	r.inRow = true
	for more := true; more; more = r.take(',') {
		var err error
		switch next := r.peek(); {
		case next == '[':
			err = r.cellList()
		case next == 'n' && r.word("null"):
			for i := range r.columns {
				r.columns[i].addMissing()
			}
		case len(r.columns) == 1:
			err = r.cell(&r.columns[0])
		default:
			if err = r.expectWidth(1, r.cellsLeft()); err == nil {
				err = r.cell(&r.columns[0])
			}
		}
		if err != nil {
			return err
		}
		if err := r.endRow(); err != nil {
			return err
		}
	}
	return r.endList()
}

// cellList reads a row that is a list.
func (r *reader) cellList() error {
	r.at++
	from := r.at
	if r.peek() == ']' {
		return errEmpty
	}
	if r.columns == nil {
		if err := r.open(r.widthAt(from), r.cellsLeft()); err != nil {
			return err
		}
	}
	for r.column = 0; ; r.column++ {
		if err := r.cell(&r.columns[r.column]); err != nil {
			return err
		}
		last := r.column == len(r.columns)-1
		switch next := r.peek(); {
		case next == ',' && !last:
			r.at++
		case next == ']' && last:
			r.at, r.column = r.at+1, -1
			return nil
		case next == ',' || next == ']':
			r.column = -1
			return r.wrongWidth(r.widthAt(from))
		default:
			return r.unexpected("a comma or ]")
		}
	}
}

var errBadString = fault.Errorf(Malformed, "the string is not valid JSON in UTF-8")

func (r *reader) cell(c *column) error {
	next := r.peek()
	value, end := scanNumber(r.text, r.at)
	switch {
	case end > r.at && r.symbolic:
		text := r.text[r.at:end]
		r.at = end
		return r.addSymbol(c, text)
	case math.Abs(value) > math.MaxFloat64:
		return fault.Errorf(fault.InvalidData, "%.40s is too large for a 64-bit float", r.text[r.at:end])
	case end > r.at:
		r.at, c.Values = end, append(c.Values, value)
	case r.word("null"):
		c.addMissing()
	case next == '"':
		text, ok := r.quoted()
		if !ok {
			return errBadString
		}
		if !r.symbolic {
			return fault.Errorf(fault.InvalidData, "%.40q is text, not a number (a missing value is null)", text)
		}
		return r.addSymbol(c, text)
	case next == '[' || next == '{' || r.word("true") || r.word("false"):
		return fault.Errorf(fault.InvalidData, "must be a number, a symbol or null")
	default:
		return r.unexpected("a value (a missing one is null)")
	}
	return nil
}

func (r *reader) expectWidth(width, cells int) error {
	switch len(r.columns) {
	case 0:
		return r.open(width, cells)
	case width:
		return nil
	}
	return r.wrongWidth(width)
}

func (r *reader) wrongWidth(width int) error {
	return fault.Errorf(fault.InvalidData, "has width %d, but the rows before it have width %d", width, len(r.columns))
}

// widthAt counts the cells of the row whose first cell is at text[from].
func (r *reader) widthAt(from int) int {
	width := 1
	for c := (cursor{r.text, from}); c.at < len(c.text) && c.text[c.at] != ']'; {
		switch c.text[c.at] {
		case '"':
			c.skipString()
			continue
		case ',':
			width++
		}
		c.at++
	}
	return width
}

// cellsLeft estimates what is still to come, so that columns are allocated once.
func (r *reader) cellsLeft() int { return bytes.Count(r.text[r.at:], []byte(",")) + 1 }
