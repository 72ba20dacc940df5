package sheet

import (
	"encoding/csv"
	"errors"
	"slices"
	"strings"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/series"
)

// Rows reads a sheet's rows in turn.
//
// An empty line is a missing row in a table of one column, and nothing in a wider one. A line of bare delimiters
// is a missing row too, unless the rows have dates, ids or groups, which even a missing row would keep.
// If empty lines separate sequences, neither is a row.
type Rows struct {
	Cells  []string // one for each column, until the next call of Next
	Line   int
	Parted bool // empty lines separate the row from the one before

	sheet                    *Sheet
	records                  records
	lone, labelled, separate bool

	blank, padded []string
	ahead         []string // a record that waits behind empty lines
	aheadLine     int      // in the text
	nextLine      int      // the one after the last record's

	emptyRows, firstEmpty int
}

// Rows starts reading.
func (s *Sheet) Rows() *Rows {
	r := &Rows{sheet: s, records: records{text: s.text, delimiter: s.Delimiter}, nextLine: 1, blank: make([]string, len(s.Columns))}
	r.lone, r.separate = s.filledColumns() <= 1, s.options.BlankLines == series.Separate
	for position, c := range s.Columns {
		isLabel := c.Kind == Date || c.Kind == ID || s.InIndex(position) || position == s.Group
		r.labelled = r.labelled || isLabel && !slices.Contains(s.Chosen, position)
	}
	return r
}

// Next moves to the next row. It returns io.EOF after the last.
func (r *Rows) Next() error {
	r.Parted = false
	for {
		if r.ahead == nil {
			if err := r.read(); err != nil {
				return err
			}
		}
		if r.separate {
			r.Parted = r.Parted || r.nextLine < r.aheadLine
		} else if r.lone && r.nextLine < r.aheadLine {
			r.takeEmpty(r.nextLine)
			r.nextLine++
			return nil
		}
		cells := r.ahead
		r.ahead = nil
		if r.lone || r.separate {
			r.nextLine = r.aheadLine + 1 + strings.Count(strings.Join(cells, ""), "\n")
		}
		cells = trimCells(cells, r.sheet.Delimiter)
		switch {
		case extent(cells) > 0:
			return r.take(cells)
		case r.separate:
			r.Parted = true
		case r.lone || len(cells) > 1 && !r.labelled:
			r.takeEmpty(r.aheadLine)
			return nil
		}
	}
}

func (r *Rows) read() (err error) {
	r.ahead, r.aheadLine, err = r.records.next()
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errLongRow):
		return fault.Errorf(fault.InvalidData, "the row after line %d has more than %d bytes; is a quote left open?", max(r.Line, *r.sheet.Skip), maxRow)
	}
	if cause, ok := errors.AsType[*csv.ParseError](err); ok {
		return fault.Errorf(fault.InvalidData, "line %d: %v; a cell with a quote in it must be in quotes, and have that quote doubled",
			r.sheet.lineOf(r.aheadLine), cause.Err)
	}
	return r.finish(err)
}

func (r *Rows) take(cells []string) error {
	s := r.sheet
	r.Line = s.lineOf(r.aheadLine)
	if len(cells) < s.narrowest || extent(cells) > len(s.Columns) {
		return fault.Errorf(fault.InvalidData, "line %d has %s where the table has %d, with delimiter=%v; check delimiter and decimal, "+
			"or see skip and skip_footer if the line is not data; %s", r.Line, fault.Count(len(cells), "cell"), s.narrowest, s.Delimiter, SequencePerRow)
	}
	if len(cells) < len(s.Columns) {
		r.padded = append(append(r.padded[:0], cells...), r.blank[len(cells):]...)
		cells = r.padded
	}
	r.Cells = cells[:len(s.Columns)]
	return nil
}

func (r *Rows) takeEmpty(line int) {
	r.Cells, r.Line = r.blank, r.sheet.lineOf(line)
	r.emptyRows++
	if r.emptyRows == 1 {
		r.firstEmpty = r.Line
	}
}

func (r *Rows) finish(err error) error {
	if r.emptyRows > 0 && !r.sheet.oneLine {
		r.sheet.warn("empty_rows", "empty rows were read as missing, so that later rows keep their places: %d, the first on line %d", r.emptyRows, r.firstEmpty)
	}
	return err
}
