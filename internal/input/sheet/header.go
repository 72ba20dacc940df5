package sheet

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/hmmd/hmmd/internal/fault"
)

// headerSearch looks for the table's first line in a sample from the top of the file.
type headerSearch struct {
	*Sheet
	records     []record
	width, used int    // the usual number of cells, and how many of them are ever filled
	forms       []form // of each column that is used
}

// findTable splits a sample into the header, if there is one, and the rows. It drops the text above the rows.
func (s *Sheet) findTable(records []record) (header []string, rows []record, err error) {
	if len(records) == 0 {
		return nil, nil, errNoRows
	}
	t := headerSearch{Sheet: s, records: records}
	if err := t.measure(); err != nil {
		return nil, nil, err
	}
	top := records[0].line
	if !s.oneLine {
		t.tidy()
	}
	at, headed, err := t.find()
	if err != nil {
		return nil, nil, err
	}
	first := t.records[at]
	if headed && at == len(t.records)-1 {
		return nil, nil, fault.Errorf(fault.InvalidData, "the file has no rows of data below line %d (%s), which was read as a header; "+
			"if it is data, send header=false, and for symbols emission_type=discrete", first.line, quote(s.source(first)))
	}
	if first.line > top {
		s.warn("lines_skipped", "the table begins on line %d, and what is above it was not read; skip says where it begins", first.line)
	}
	// Empty rows at the start are kept if the caller or the header says that the table has begun.
	rows, s.narrowest = t.records[at:], t.used
	switch {
	case headed:
		header, rows, s.narrowest, t.width = first.cells, rows[1:], max(t.used, extent(first.cells)), 0
		s.dropLines(first.lastLine - s.firstLine + 1)
	case !s.oneLine && (first.line > top || s.Skip == nil):
		s.dropLines(first.line - s.firstLine)
	}
	s.Header, s.Skip, s.Columns = &headed, new(first.line-1), make([]Column, max(s.narrowest, t.width))
	return header, rows, nil
}

func (t *headerSearch) measure() error {
	rows, widths := laterHalf(t.records), map[int]int{}
	if len(t.records) < 4 {
		widths[len(t.records[0].cells)]++ // to break a tie
	}
	for _, r := range rows {
		widths[len(r.cells)]++
		if widths[len(r.cells)] > widths[t.width] {
			t.width = len(r.cells)
		}
	}
	if len(widths) > 2 && 2*widths[t.width] < len(rows) && t.Skip == nil {
		return fault.Errorf(fault.InvalidData, "from line %d on, with delimiter=%v, the lines have no usual number of cells; "+
			"check delimiter, skip and skip_footer; %s", rows[0].line, t.Delimiter, SequencePerRow)
	}
	rows = slices.DeleteFunc(slices.Clone(rows), func(r record) bool { return len(r.cells) != t.width })
	for _, r := range rows {
		t.used = max(t.used, extent(r.cells))
	}
	if slices.ContainsFunc(t.records, func(r record) bool { return len(r.cells) > maxColumns }) {
		return fault.Errorf(fault.InvalidData, "a line has more than %d cells; a long series goes down a column, or alone on one line", maxColumns)
	}
	for position := range t.used {
		t.forms = append(t.forms, usualForm(t.present(rows, position)))
	}
	return nil
}

// find gives the record that the table begins with, and whether that is a header.
func (t *headerSearch) find() (at int, headed bool, err error) {
	if t.oneLine {
		return 0, false, nil
	}
	if t.Skip != nil {
		headed, err = t.isHeader(0)
		return 0, headed, err
	}
	at = slices.IndexFunc(t.records, t.namesTheColumns)
	if at >= 0 {
		return at, true, nil
	}
	at = t.firstOfTable()
	headed, err = t.isHeader(at)
	if err != nil || at == 0 {
		return at, headed, err
	}
	// A title is set off by its shape, or by an empty line. Anything else may be the real header, or data.
	first, above := t.records[at], t.records[at-1]
	switch {
	case slices.ContainsFunc(t.records[:at], func(r record) bool { return isNumber(r.cells[0]) }):
		return 0, false, fault.Errorf(Ambiguous, "line %d has %s, unlike the numbers above it; if those are not data, send skip=%d; "+
			"otherwise check delimiter and decimal; %s", first.line, fault.Count(len(first.cells), "cell"), first.line-1, SequencePerRow)
	case above.isComment() || above.lastLine < first.line-1:
	case !headed:
		return 0, false, fault.Errorf(Ambiguous, "line %d is not a header for the %d columns below it; if it is a title, send skip=%[1]d; "+
			"otherwise check delimiter and decimal; %[3]s", above.line, t.used, SequencePerRow)
	case t.fits(above) && above.filled() >= first.filled():
		return 0, false, fault.Errorf(Ambiguous, "line %d and line %d (%s) could each be the header; if the first is a title, send skip=%[1]d; "+
			"if the second holds units, remove it or list them in missing", above.line, first.line, quote(t.source(first)))
	}
	return at, headed, nil
}

func (t *headerSearch) fits(r record) bool {
	return len(r.cells) >= t.used && extent(r.cells) <= t.width
}

func (t *headerSearch) namesTheColumns(r record) bool {
	wanted := t.options.Columns
	if other := cmp.Or(t.options.Labels, t.options.Group); len(wanted) == 0 && other != "" {
		wanted = []string{other}
	}
	return (t.Header == nil || *t.Header) && len(wanted) > 0 && len(r.cells) >= t.used &&
		!slices.ContainsFunc(wanted, func(name string) bool { return isNumber(name) || len(matches(r.cells, name)) == 0 })
}

// firstOfTable finds the first row by its numbers and dates, and steps back to any header.
// Among words alone, it takes the first line that has the table's shape.
func (t *headerSearch) firstOfTable() int {
	at := slices.IndexFunc(t.records, t.hasValues)
	for at > 0 && t.fits(t.records[at-1]) && !slices.ContainsFunc(t.records[at-1].cells, func(cell string) bool { return !t.isGap(cell) }) {
		at--
	}
	switch {
	case at == 0 || at > 0 && !t.fillsWidth(t.records[at-1]):
		return at
	case at > 0 && !t.recurs(at-1) && (t.used > 1 || !t.recurs(0)):
		return at - 1
	}
	at = max(slices.IndexFunc(t.records, func(r record) bool { return t.fillsWidth(r) && !r.isComment() }), 0)
	if next := at + 1; t.used == 1 && next < len(t.records) && t.records[next].line > t.records[at].line+1 && !t.recurs(at) && !t.recurs(next) {
		return next
	}
	return at
}

// fillsWidth tells a header from a title that a spreadsheet has padded with empty cells. An index may lack a name.
func (t *headerSearch) fillsWidth(r record) bool {
	return t.fits(r) && (t.used < 2 || 2*(record{cells: r.cells[1:]}).filled() >= t.used-1)
}

// hasValues reports whether a record has a number or a date in most of the places where the rows do.
func (t *headerSearch) hasValues(r record) bool {
	alike, unlike := 0, 0
	for position, usual := range t.forms {
		cell := r.cell(position)
		switch _, isBoolean := Boolean(cell); {
		case isBoolean && t.options.Booleans:
			alike++
		case usual == words || t.isGap(cell):
		case formOf(cell) == usual:
			alike++
		default:
			unlike++
		}
	}
	return t.fits(r) && !r.isComment() && alike > 0 && alike >= unlike
}

// recurs reports whether a record has a symbol that is known, or that comes again in its column.
func (t *headerSearch) recurs(at int) bool {
	for position, cell := range t.records[at].cells {
		again := func(r record) bool { return r.cell(position) == cell }
		if t.options.Cells != Numbers && cell != "" && (slices.Contains(t.options.Symbols, cell) || slices.ContainsFunc(t.records[at+1:], again)) {
			return true
		}
	}
	return false
}

var (
	spreadsheetError = regexp.MustCompile(`^#[A-Z/\d]+[!?]$`)
	// badNumber matches an infinity, a spreadsheet's error, and words before a number.
	badNumber = regexp.MustCompile(spreadsheetError.String() + `|(?i)^[-+]?inf(?:inity)?$|\s[-+]?\d[\d.,]*$`)
)

func (t *headerSearch) isHeader(at int) (bool, error) {
	first, rest := t.records[at], t.records[at+1:]
	doubt := fault.Errorf(Ambiguous, "line %d (%s) may be a header or data; send header=true or header=false", first.line, quote(t.source(first)))
	switch {
	case t.Header != nil:
		return *t.Header, nil
	case t.namesTheColumns(first) || first.unnamedIndex():
		return true, nil
	case t.mayBeNumbered(first, rest):
		return false, doubt
	case at == 0 && t.used == 1 && t.forms[0] == numeric && !t.hasValues(first) && !first.isComment() && badNumber.MatchString(first.cells[0]):
		return false, doubt
	case t.hasValues(first) || t.recurs(at) || count(first.cells, t.isGap) == len(first.cells):
		return false, nil
	case t.options.Cells == Numbers || len(rest) == 0 || slices.ContainsFunc(t.forms, func(f form) bool { return f != words }):
		return true, nil
	case t.options.Symbols == nil && !t.allRepeat(rest):
		return false, fault.Errorf(Ambiguous, "%v; %s", doubt, SequencePerRow)
	}
	t.warn("header_assumed", "line %d (%s) is unlike the symbols below it, and was read as a header; if it is data, send header=false",
		first.line, quote(t.source(first)))
	return true, nil
}

// allRepeat reports whether the rows are many, and have a column with no rare symbol. A new symbol above them is then likely a header.
func (t *headerSearch) allRepeat(rows []record) bool {
	for position := range t.used {
		cells := t.present(rows, position)
		if times := tally(cells); len(cells) >= many && !slices.ContainsFunc(cells, func(cell string) bool { return times[cell] == 1 }) {
			return true
		}
	}
	return false
}

func tally[T comparable](items []T) map[T]int {
	times := map[T]int{}
	for _, item := range items {
		times[item]++
	}
	return times
}
