package input

import (
	"cmp"
	"fmt"
	"unicode/utf8"

	"github.com/hmmd/hmmd/internal/fault"
)

// reader parses JSON straight into columns, in one pass.
type reader struct {
	cursor
	table

	// Where the reader is, for errors.
	many, inSequence, inRow bool
	cellAt                  int // −1 outside a list of cells
}

func (r *reader) read(prefix string, s source) (err error) {
	switch {
	case s.one != nil && s.many != nil:
		return fault.Errorf(fault.InvalidField, "give either %sobservations or %[1]ssequences, not both", prefix)
	case s.one != nil:
		r.text = s.one
		err = r.onPool(len(r.text), r.sequence)
	default:
		r.text, r.many = s.many, true
		err = r.onPool(len(r.text), r.sequences)
	}
	if err == nil {
		err = r.end()
	}
	if err != nil {
		return within(prefix+r.place(), err)
	}
	return nil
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
	if r.cellAt >= 0 {
		place += fmt.Sprintf(", column %d", r.cellAt)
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
	r.worker.Poll()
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
	if err != nil {
		return err
	}
	r.inSequence, r.inRow = false, false
	return r.endSequence()
}

var errEmpty = fault.Errorf(fault.InvalidData, "is empty")

// characters reads a string, each character of which is a row.
func (r *reader) characters() error {
	if !r.symbolic {
		return fault.Errorf(fault.InvalidData, "is a string, which only the discrete emission_type reads")
	}
	if r.width == 0 {
		// The text is reserved again, for the copy that undoes any escapes.
		if err := cmp.Or(r.memory.Grow(len(r.text)), r.open(1, len(r.text)-r.at)); err != nil {
			return err
		}
	}
	if r.width != 1 {
		return r.wrongWidth(1)
	}
	text, ok := r.quoted(len(r.text))
	if !ok {
		return errBadString
	}
	if len(text) == 0 {
		return errEmpty
	}
	for r.inRow = true; len(text) > 0; r.rows++ {
		r.worker.PollAt(r.rows)
		known := r.alphabets[0].indexKnownBytes(r.cells[r.rows:], text)
		r.rows, text = r.rows+known, text[known:]
		if len(text) == 0 {
			break
		}
		_, size := utf8.DecodeRune(text)
		if err := r.beginRow(); err != nil {
			return err
		}
		if err := r.setSymbol(0, text[:size]); err != nil {
			return err
		}
		text = text[size:]
	}
	return nil
}
