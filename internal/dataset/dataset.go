// Package dataset turns the observations in a request's body into a series.Data.
package dataset

import (
	"math"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/series"
)

// Codes of the faults that only reading can find.
const (
	Malformed     = "malformed_body"
	LimitExceeded = "limit_exceeded"
)

// Limits bound the table that one body may become.
type Limits struct {
	Cells   int // rows times columns
	Columns int
	Symbols int // distinct symbols in a column
}

// column collects one column, and numbers its symbols in order of appearance.
type column struct {
	series.Column
	indexes map[string]int
	ascii   *[128]int32 // index + 1 of each one-byte symbol, so that a genome needs no hashing
}

func newColumn(symbolic bool, capacity int) column {
	c := column{Column: series.Column{Values: make([]float64, 0, capacity)}}
	if symbolic {
		c.Symbols, c.indexes, c.ascii = []string{}, map[string]int{}, new([128]int32)
	}
	return c
}

func (c *column) addMissing() { c.Values = append(c.Values, math.NaN()) }

func (c *column) addSymbol(text []byte) {
	if len(text) != 1 || text[0] >= 128 {
		c.Values = append(c.Values, float64(c.index(text)))
		return
	}
	known := &c.ascii[text[0]]
	if *known == 0 {
		*known = int32(c.index(text)) + 1
	}
	c.Values = append(c.Values, float64(*known-1))
}

func (c *column) index(text []byte) int {
	index, known := c.indexes[string(text)]
	if !known {
		index = len(c.Symbols)
		c.Symbols = append(c.Symbols, string(text))
		c.indexes[c.Symbols[index]] = index
	}
	return index
}

// table collects rows. Its width is unknown until the first row that is not missing.
type table struct {
	limits   Limits
	symbolic bool
	columns  []column
	rows     int
	ends     []int
}

// open sets the width, with room for about so many more cells, and fills in the rows so far as missing.
func (t *table) open(width, cells int) error {
	if width > t.limits.Columns {
		return fault.Errorf(LimitExceeded, "%d columns are more than the limit of %d", width, t.limits.Columns)
	}
	if width*(t.rows+1) > t.limits.Cells {
		return t.tooManyCells()
	}
	t.columns = make([]column, width)
	for i := range t.columns {
		t.columns[i] = newColumn(t.symbolic, min(t.rows+cells/width, t.limits.Cells/width))
		for range t.rows {
			t.columns[i].addMissing()
		}
	}
	return nil
}

// endRow counts a row whose cells have been added.
func (t *table) endRow() error {
	if (t.rows+1)*max(len(t.columns), 1) > t.limits.Cells {
		return t.tooManyCells()
	}
	t.rows++
	return nil
}

func (t *table) tooManyCells() error {
	return fault.Errorf(LimitExceeded, "the data has more cells than the limit of %d", t.limits.Cells)
}

func (t *table) addSymbol(c *column, text []byte) error {
	c.addSymbol(text)
	if len(c.Symbols) > t.limits.Symbols {
		return fault.Errorf(LimitExceeded, "the data has more distinct symbols than the limit of %d", t.limits.Symbols)
	}
	return nil
}

func (t *table) data() *series.Data {
	data := &series.Data{Ends: t.ends}
	for _, c := range t.columns {
		data.Columns = append(data.Columns, c.Column)
	}
	return data
}
