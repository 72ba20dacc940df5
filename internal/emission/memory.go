package emission

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/series"
)

// Footprint is the most room that a layout takes on some data.
type Footprint struct {
	// Numbers for each state: its parameters, what is derived from them, its statistics and its tables.
	Parameters, Derived, Stats, Levels int
	// Bytes for all the rows: of Bind, and of Interleave.
	Bound, Interleaved int
	// Scratch is the bytes that one worker needs to evaluate them.
	Scratch int
}

// Footprint allocates nothing, and takes data that Bind may yet refuse.
func (l *Layout) Footprint(data *series.Data) Footprint {
	rows := data.Len()
	f := Footprint{Parameters: l.size, Derived: l.derived}
	if len(data.Columns) != l.Columns { // refused, or else blank
		f.Bound, data = 8*rows, &series.Data{Columns: make([]series.Column, l.Columns)}
	}
	for i := range l.parts {
		p := &l.parts[i]
		columns, prepared := data.Columns[p.column:][:p.columns], 0
		family, ok := p.family.(summarised)
		if !ok {
			levels := 1 + max(len(p.alphabet), mostLevels(columns[0]))
			f.Stats, f.Levels = f.Stats+levels, f.Levels+levels
			f.Bound, f.Interleaved = f.Bound+4*rows+80*levels, f.Interleaved+4*rows
			continue
		}
		switch family.(type) {
		case autoregression:
			width := p.columns * (1 + l.Order)
			prepared = 8 * rows * width
			f.Scratch += 8 * width * (3*min(rows, gapWindow) + 6*width)
		case full, student, gaussianMixture:
			prepared = gapBytes(columns, rows) + 8*rows*min(l.Components, 1)
			f.Scratch += 8 * (p.columns + 1 + l.Components) * (3*min(rows, gapWindow) + 6*p.columns)
		case preparer:
			prepared = 16 * rows
		}
		f.Stats += family.statsSize()
		f.Bound, f.Interleaved = f.Bound+prepared, f.Interleaved+prepared+8*rows*p.columns
	}
	return f
}

// mostLevels bounds the distinct counts in a column.
func mostLevels(column series.Column) int {
	if column.Symbols != nil {
		return 0
	}
	largest := 0.0
	for _, count := range column.Values {
		if count > largest {
			largest = count
		}
	}
	return int(min(largest+1, float64(len(column.Values))))
}

// gapBytes bounds what full.prepare makes, as if each missing cell had a row to itself.
func gapBytes(columns []series.Column, rows int) int {
	missing := 0
	for _, column := range columns {
		if math.IsNaN(floats.Sum(column.Values)) { // which is many times faster than counting
			missing += floats.Count(math.IsNaN, column.Values)
		}
	}
	partial := min(missing, rows)
	patterns := min(partial, (rows/gapWindow+1)<<min(len(columns), 12))
	return 16*partial + patterns*(8*len(columns)+128)
}
