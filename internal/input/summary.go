package input

import (
	"hash/maphash"
	"math"

	"github.com/hmmd/hmmd/internal/input/sheet"
)

// ColumnSummary describes a column over all its rows, in the file's order.
type ColumnSummary struct {
	sheet.Column
	Missing, Unreadable int
	Varies              bool // it has two different values
	Blocks              int  // the runs of equal cells, in a column of ids

	// The rest describes its numbers.
	Numbers       int
	NotCounts     int // those that are negative or not integers
	Falls         int // those that are less than the one before
	Min, Max, Sum float64
	// NextMin and NextMax are the extremes once Min, or Max, is set aside. They are infinite if no other value is left.
	NextMin, NextMax float64
	Fractional       bool // two different numbers are not integers
	// Variogram has the squared differences of counts that are one and two rows apart, each divided by the pair's sum.
	// Two Poisson counts with the same rate give 1 on average, whatever the rate.
	Variogram [2]TrimmedMean

	before   [2]float64 // the last two numbers, the latest first
	word     uint64     // the hash of the first cell of text
	id       uint64     // the hash of the latest id
	fraction float64    // the latest number that is not an integer
}

// TrimmedMean is the average of the squared differences that are not jumps.
type TrimmedMean struct {
	sum          float64
	Count, Jumps int
}

// minJump is a squared difference that Poisson noise reaches in under one pair of a thousand. A lower one would hide overdispersion.
const minJump = 12

func (m *TrimmedMean) add(squared float64) {
	if squared >= minJump {
		m.Jumps++
		return
	}
	m.sum += squared
	m.Count++
}

func (m TrimmedMean) Value() float64 { return m.sum / float64(m.Count) }

var wordSeed = maphash.MakeSeed()

func (c *ColumnSummary) add(cell string, s *sheet.Sheet, position int) {
	if kind := s.Columns[position].Kind; kind != sheet.Number && kind != sheet.Empty {
		c.addWord(cell, s.Missing(cell))
		if kind == sheet.ID {
			c.addID(cell)
		}
	} else if x, ok := s.Number(cell, position); ok {
		c.addNumber(x)
	} else {
		c.Unreadable++
	}
}

func (c *ColumnSummary) addWord(cell string, missing bool) {
	switch {
	case missing:
		c.Missing++
	case c.word == 0:
		c.word = maphash.String(wordSeed, cell)
	case !c.Varies:
		c.Varies = c.word != maphash.String(wordSeed, cell)
	}
}

func (c *ColumnSummary) addID(cell string) {
	id := maphash.String(wordSeed, cell)
	if id != c.id {
		c.Blocks++
	}
	c.id = id
}

func (c *ColumnSummary) addNumber(x float64) {
	if math.IsNaN(x) {
		c.Missing++
		return
	}
	if c.Numbers == 0 {
		c.Min, c.Max = x, x
		c.NextMin, c.NextMax = math.Inf(1), math.Inf(-1)
	} else if x < c.before[0] {
		c.Falls++
	}
	if x < 0 || x != math.Trunc(x) {
		c.NotCounts++
	}
	if x != math.Trunc(x) {
		c.Fractional = c.Fractional || c.fraction != 0 && x != c.fraction
		c.fraction = x
	}
	if x != c.Min {
		c.NextMin = min(c.NextMin, max(x, c.Min))
	}
	if x != c.Max {
		c.NextMax = max(c.NextMax, min(x, c.Max))
	}
	for lag := 0; c.NotCounts == 0 && lag < min(c.Numbers, len(c.before)); lag++ {
		if y := c.before[lag]; x+y > 0 {
			c.Variogram[lag].add((x - y) * (x - y) / (x + y))
		}
	}
	c.Numbers++
	c.Min, c.Max, c.Sum = min(c.Min, x), max(c.Max, x), c.Sum+x
	c.Varies = c.Min < c.Max
	c.before = [2]float64{x, c.before[0]}
}

// Summarise describes the columns of numbers that came from JSON or an array, as a survey does those of a file.
func (f *Found) Summarise() {
	for position, column := range f.Responses.Columns {
		summary := ColumnSummary{Column: sheet.Column{Kind: sheet.Number}}
		for _, x := range column.Values {
			summary.addNumber(x)
		}
		f.Columns, f.Chosen = append(f.Columns, summary), append(f.Chosen, position)
	}
}
