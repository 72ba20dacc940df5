package sheet

import (
	"bytes"
	"slices"

	"github.com/hmmd/hmmd/internal/fault"
)

// Part is some of a sheet's rows.
type Part struct {
	Text  []byte
	lines []int32 // the line of the file that each line of the text was
}

// SplitBytes is the memory that Split takes.
func (s *Sheet) SplitBytes() int { return len(s.text) + 1 + 4*s.MaxRows() }

// Split deals the rows to some number of parts. It takes the line that each row begins on, and the row's part.
// Empty lines stay with the row before them.
func (s *Sheet) Split(count int, lines, partOf []int32, poll func(step int)) []Part {
	eachLine := func(visit func(part int32, text []byte, line int)) {
		row, line := 0, s.firstLine
		for text := range bytes.Lines(s.text) {
			poll(line)
			if row+1 < len(lines) && int(lines[row+1]) == line {
				row++
			}
			visit(partOf[row], text, line)
			line++
		}
	}
	sizes := make([]struct{ bytes, lines int }, count)
	eachLine(func(part int32, text []byte, _ int) {
		sizes[part].bytes += len(text)
		sizes[part].lines++
	})
	parts := make([]Part, count)
	for i, size := range sizes {
		parts[i] = Part{make([]byte, 0, size.bytes), make([]int32, 0, size.lines)}
	}
	eachLine(func(part int32, text []byte, line int) {
		parts[part].Text = append(parts[part].Text, text...)
		parts[part].lines = append(parts[part].lines, int32(line))
	})
	return parts
}

// FindCounters looks again at the columns of numbers. One that counts or times each part's rows can pass for data while the
// parts are mixed. The two largest parts must agree, so that one odd part does not take a column from the rest.
func (s *Sheet) FindCounters(parts []Part) error {
	largest := slices.SortedStableFunc(slices.Values(parts), func(a, b Part) int { return len(b.lines) - len(a.lines) })
	var samples [][]record
	for _, part := range largest[:min(len(parts), 2)] {
		samples = append(samples, s.with(part).sample(s.Delimiter, sampleRows))
	}
	found := false
	for position, c := range s.Columns {
		counts := c.Kind == Number && position != s.Group
		for i := 0; i < len(samples) && counts; i++ {
			c.classify(s.present(samples[i], position), false)
			counts = c.Kind == ID || c.Kind == Date
		}
		if counts {
			c.Default = false
			s.Columns[position], found = c, true
		}
	}
	if !found || len(s.options.Columns) > 0 {
		return nil
	}
	if s.Group >= 0 {
		s.options.Group = s.Columns[s.Group].Name // which the rows may have shown, and not the request
	}
	s.Chosen, s.Covariates = nil, nil
	return s.choose()
}

func (s *Sheet) with(part Part) *Sheet {
	own := *s
	own.text, own.lines = bytes.TrimSuffix(part.Text, newline), part.lines
	return &own
}

// aboutRows are the warnings of a whole table that need not hold for a part.
var aboutRows = []string{"times_unread", "empty_rows", "sequences_split"}

// Of returns a sheet that has only a part's rows. The dialect and the choice of columns are those of the whole
// table, which a few rows could not settle as well. The units and the times are worked out from the part.
func (s *Sheet) Of(part Part) *Sheet {
	own := s.with(part)
	own.Columns, own.Time = slices.Clone(s.Columns), TimeColumns{}
	own.Warnings = slices.DeleteFunc(slices.Clone(s.Warnings), func(w fault.Warning) bool { return slices.Contains(aboutRows, w.Code) })
	rows := own.sample(own.Delimiter, sampleRows)
	own.findUnits(rows)
	own.findTime(rows)
	return own
}
