// Package input turns the observations in a request's body into a series.Data.
package input

import (
	"math"

	"github.com/hmmd/hmmd/internal/budget"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/input/sheet"
	"github.com/hmmd/hmmd/internal/series"
)

// Codes of the faults that only reading can find.
const (
	Malformed     = "malformed_body"
	LimitExceeded = "limit_exceeded"
)

// Limits bound the table that one body may become.
type Limits struct {
	Cells     int // rows times columns
	Sequences int
	Columns   int
	Symbols   int // distinct symbols in a column
	Nesting   int // of lists and objects, apart from the observations, whose forms bound theirs
}

// table collects rows. Its width is unknown, and 0, until the first row that is not missing.
type table struct {
	workers
	limits    Limits
	memory    *budget.Reservation
	symbolic  bool       // every column holds symbols
	mixed     []bool     // or else, unless this is nil, those that are marked do
	flags     []bool     // see Body.Flags
	integers  bool       // whether it is worth trying to read cells as unsigned integers first
	alphabets []alphabet // for each column

	cells             []float64 // column after column, each with room for so many rows
	width, rows, room int
	ends              []int
}

// open sets the width, makes room for about so many more rows, and fills in the rows so far as missing.
func (t *table) open(width, rows int) (err error) {
	if width > t.limits.Columns {
		return fault.Errorf(LimitExceeded, "%d columns are more than the limit of %d; %s", width, t.limits.Columns, sheet.SequencePerRow)
	}
	if err := t.checkCells(t.rows+1, width); err != nil {
		return err
	}
	t.width, t.room = width, min(t.rows+rows, t.limits.Cells/width)
	t.cells, err = cellPool.get(width*t.room, t.memory)
	if err != nil {
		return err
	}
	if t.symbolic || t.mixed != nil {
		t.alphabets = make([]alphabet, width)
	}
	for row := range t.rows {
		t.setMissing(row)
	}
	return nil
}

func (t *table) holdsFlags(column int) bool {
	return len(t.flags) == 1 && t.flags[0] || column < len(t.flags) && t.flags[column]
}

func (t *table) holdsSymbols(column int) bool {
	return t.symbolic || column < len(t.mixed) && t.mixed[column]
}

func (t *table) checkCells(rows, width int) error {
	if rows > t.limits.Cells/max(width, 1) {
		return fault.Errorf(LimitExceeded, "the data has more cells than the limit of %d", t.limits.Cells)
	}
	return nil
}

func (t *table) checkSequences(count int) error {
	if count > t.limits.Sequences {
		return fault.Errorf(LimitExceeded, "the data has more sequences than the limit of %d", t.limits.Sequences)
	}
	return nil
}

// column includes the rows that are still to be written.
func (t *table) column(i int) []float64 { return t.cells[i*t.room:][:t.room:t.room] }

// beginRow makes room for one more row.
func (t *table) beginRow() (err error) {
	if t.rows < t.room {
		return nil
	}
	if err := t.checkCells(t.rows+1, t.width); err != nil || t.width == 0 {
		return err
	}
	old := *t
	t.room = min(t.room+t.room/2+1, t.limits.Cells/t.width)
	t.cells, err = cellPool.get(t.width*t.room, t.memory)
	if err != nil {
		return err
	}
	for i := range t.width {
		copy(t.column(i), old.column(i))
	}
	cellPool.put(old.cells, t.memory)
	return nil
}

func (t *table) endSequence() error {
	const batch, bytesEach = 4096, 20 // the list is held twice while it grows
	t.ends = append(t.ends, t.rows)
	if err := t.checkSequences(len(t.ends)); err != nil {
		return err
	}
	if len(t.ends)%batch == 0 {
		return t.memory.Grow(batch * bytesEach)
	}
	return nil
}

// set writes a cell of the row that was begun.
func (t *table) set(column int, value float64) { t.cells[column*t.room+t.rows] = value }

func (t *table) setMissing(row int) {
	for i := range t.width {
		t.column(i)[row] = math.NaN()
	}
}

func (t *table) setSymbol(column int, text []byte) error {
	t.set(column, float64(t.alphabets[column].index(text)))
	if len(t.alphabets[column].symbols) > t.limits.Symbols {
		return t.tooManySymbols()
	}
	return t.alphabets[column].reserveGrowth(t.memory)
}

func (t *table) tooManySymbols() error {
	return fault.Errorf(LimitExceeded, "the data has more distinct symbols than the limit of %d", t.limits.Symbols)
}

func (t *table) data() *series.Data {
	data := &series.Data{Ends: t.ends}
	for i := range t.width {
		column := series.Column{Values: t.column(i)[:t.rows:t.rows]}
		if t.holdsSymbols(i) {
			column.Symbols = append([]string{}, t.alphabets[i].symbols...)
		}
		data.Columns = append(data.Columns, column)
	}
	return data
}
