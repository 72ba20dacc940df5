package input

import (
	"bytes"
	"math"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/input/decimal"
)

func (r *reader) rowList() error {
	if r.peek() == ']' {
		return errEmpty
	}
	r.inRow = true
	for more := true; more; more = r.take(',') {
		r.worker.Poll()
		before := r.rows
		if err := r.plainRows(); err != nil {
			return err
		}
		if r.rows > before {
			continue
		}
		if err := r.row(); err != nil {
			return err
		}
		r.rows++
	}
	return r.endList()
}

// plainRows reads as many plain rows as come next. The first row that is not null opens the table.
func (r *reader) plainRows() error {
	next := r.peek()
	nested := next == '['
	var runs []run
	if r.width == 0 && !bytes.HasPrefix(r.text[r.at:], []byte("null")) {
		width, rows := 1, 1
		if nested {
			width = r.widthAt(r.at + 1)
		}
		runs = r.cut(width, nested)
		if runs != nil {
			rows += runs[len(runs)-1].endRow - r.rows
		}
		r.integers = r.symbolic || !bytes.ContainsAny(r.text[r.at:min(r.at+256, len(r.text))], ".-")
		if err := r.open(width, rows); err != nil {
			return err
		}
	}
	switch {
	case next == '"' || r.mixed != nil || r.width != 1 && (!nested || r.symbolic):
		return nil
	case len(runs) > 2 && r.each != nil:
		return r.readRuns(runs, nested)
	}
	return r.advance(r.scanRows(r.text, r.at, r.rows, r.room, nested))
}

// row reads one row of any form, or says what is wrong with it.
func (r *reader) row() error {
	if err := r.beginRow(); err != nil {
		return err
	}
	switch {
	case r.peek() == '[':
		return r.cellList()
	case r.word("null"):
		r.setMissing(r.rows)
		return nil
	case r.width != 1:
		return r.wrongWidth(1)
	}
	return r.cell(0)
}

// cellList reads a row that is a list.
func (r *reader) cellList() error {
	r.at++
	from := r.at
	if r.peek() == ']' {
		return errEmpty
	}
	for r.cellAt = 0; ; r.cellAt++ {
		if err := r.cell(r.cellAt); err != nil {
			return err
		}
		last := r.cellAt == r.width-1
		switch next := r.peek(); {
		case next == ',' && !last:
			r.at++
		case next == ']' && last:
			r.at, r.cellAt = r.at+1, -1
			return nil
		case next == ',' || next == ']':
			r.cellAt = -1
			return r.wrongWidth(r.widthAt(from))
		default:
			return r.unexpected("a comma or ]")
		}
	}
}

var errBadString = fault.Errorf(Malformed, "the string is not valid JSON in UTF-8, or is a symbol or name of more than %d bytes", maxToken)

func (r *reader) cell(column int) error {
	next := r.peek()
	value, end := decimal.ScanJSON(r.text, r.at)
	switch {
	case end > r.at && r.holdsSymbols(column):
		text := r.text[r.at:end]
		r.at = end
		return r.setSymbol(column, text)
	case math.Abs(value) > math.MaxFloat64:
		return fault.Errorf(fault.InvalidData, "%.40s is too large for a 64-bit float", r.text[r.at:end])
	case end > r.at:
		r.at = end
		r.set(column, value)
	case r.word("null"):
		r.set(column, math.NaN())
	case r.holdsFlags(column) && r.word("true"):
		r.set(column, 1)
	case r.holdsFlags(column) && r.word("false"):
		r.set(column, 0)
	case next == '"':
		text, ok := r.quoted(maxToken)
		if !ok {
			return errBadString
		}
		if !r.holdsSymbols(column) {
			return fault.Errorf(fault.InvalidData, "%.40q is text, not a number (a missing value is null)", text)
		}
		return r.setSymbol(column, text)
	case next == '[' || next == '{' || r.word("true") || r.word("false"):
		return fault.Errorf(fault.InvalidData, "must be a number, a symbol or null")
	default:
		return r.unexpected("a value (a missing one is null)")
	}
	return nil
}

func (r *reader) wrongWidth(width int) error {
	return fault.Errorf(fault.InvalidData, "has width %d, but the rows before it have width %d", width, r.width)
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
