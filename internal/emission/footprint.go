package emission

import (
	"github.com/hmmd/hmmd/internal/series"
)

// Footprint bounds the memory that a layout takes on some data.
type Footprint struct {
	// Numbers for each state: its parameters, what is derived from them, its statistics and its tables.
	Parameters, Derived, Stats, Levels int
	// Bytes for all the rows: of Bind and Tabulate, and of Interleave.
	Bound, Interleaved int
	// Estimator is the bytes of the layout and of what an Estimator measures of the columns.
	Estimator int
	// Scratch is the bytes that one worker needs to evaluate them.
	Scratch int
}

const (
	perPart      = 384 // bytes of its cells, apart from the numbers
	perRegressor = 32  // bytes of a part's reference to a column
)

// Footprint allocates nothing, and takes data that Bind may yet refuse.
func (l *Layout) Footprint(data *series.Data) Footprint {
	rows := data.Len()
	f := Footprint{Parameters: l.size, Derived: l.derived, Bound: perPart * len(l.parts), Interleaved: perPart * len(l.parts)}
	f.Estimator = 4*perPart*len(l.parts) + 48*l.size + 256*len(l.placed) + 16*l.derived
	if features := l.Design.Len(); features > 0 {
		references := perRegressor * features * len(l.parts)
		f.Bound += l.Design.Bytes(rows) + references
		f.Interleaved += 8*rows*features + references
		f.Estimator += 16 * rows * l.Columns // the residuals of each column under the pooled fit
	}
	if len(data.Columns) != l.Columns { // refused, or else blank
		f.Bound, data = f.Bound+8*rows, &series.Data{Columns: make([]series.Column, l.Columns)}
	} else {
		f.addDistinctRows(l, data)
	}
	for i := range l.parts {
		p := &l.parts[i]
		columns := data.Columns[p.column:][:p.columns]
		f.Estimator += p.columns*scaleBytes(&p.family.Support, rows) + 64*len(p.alphabet)
		if p.tabulated {
			levels := 1 + max(p.size, maxLevels(columns[0], &p.family.Support))
			f.Stats, f.Levels = f.Stats+levels, f.Levels+levels
			f.Bound, f.Interleaved = f.Bound+4*rows+80*levels, f.Interleaved+4*rows
			continue
		}
		prepared, scratch := p.footprint(columns, rows)
		f.Stats += p.statsSize()
		f.Scratch += scratch
		f.Bound, f.Interleaved = f.Bound+prepared, f.Interleaved+prepared+8*rows*p.columns
	}
	return f
}

// maxLevels bounds the distinct numbers in a column.
func maxLevels(column series.Column, support *Support) int {
	if column.Symbols != nil {
		return 0
	}
	if support.Continuous || support.Min < 0 {
		return len(column.Values)
	}
	largest := 0.0
	for _, count := range column.Values {
		if count > largest {
			largest = count
		}
	}
	return int(min(largest+1, float64(len(column.Values))))
}
