// Package sheet reads tables as people save them. From the top of a file it works out the delimiter, the header,
// the decimal mark and what each column holds. It refuses an ambiguous file, and names the option that settles it.
package sheet

import (
	"bytes"
	"cmp"
	"strconv"

	"github.com/hmmd/hmmd/internal/covariate"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/series"
)

// Ambiguous is the code of a refusal that an option settles.
const Ambiguous = "ambiguous_file"

// SequencePerRow is advice for a table whose rows may be sequences, to follow other advice.
const SequencePerRow = `if each row is a sequence, send them in JSON as "sequences", a list of lists or of strings of letters, ` +
	`or give each observation a row and name its sequence's column in group`

// Dialect is how a table is written. Whatever is zero is worked out.
type Dialect struct {
	Delimiter        Delimiter
	Decimal          byte // '.' or ','
	Header           *bool
	Skip, SkipFooter *int // lines above the table, and below it
}

// Options says what to take from a table.
type Options struct {
	Dialect
	series.Recipe
	// Remembered marks the parts of the recipe that come from a model, and so need not suit this file.
	Remembered struct{ Columns, Index, Group, Labels bool }

	Covariates []covariate.Column

	NoGroup bool // the request has cleared the group, so none may be chosen for it

	Cells    Cells
	Booleans bool     // columns of true and false are data too
	Symbols  []string // the alphabet, if it is known
	Width    int      // the columns that a model takes, or 0
}

// Cells is what the chosen columns must hold.
type Cells int

// Either is numbers if the chosen columns have any, and otherwise symbols. Both is some columns of each.
const (
	Numbers Cells = iota
	Symbols
	Either
	Both
)

// Sheet is a table whose layout is known, and whose rows are still to be read.
type Sheet struct {
	Dialect    // all of it, but for SkipFooter
	Columns    []Column
	Chosen     []int  // positions of the columns of data
	Index      []int  // positions of the columns that label the rows, or nil
	Group      int    // a position, or −1
	Labels     int    // likewise
	Covariates []int  // the position of each that the options name
	Track      *Track // nil unless the rows are bins, and the sequences chromosomes
	Time       TimeColumns
	Symbolic   bool
	Warnings   []fault.Warning

	usualIndex []int // the columns of time, or else dates that were not understood

	options  Options
	marks    marks
	numbers  numberFormat
	allPlain bool // no column has a unit, and no number marks a gap

	text       []byte // from the first row to the last
	firstLine  int
	lines      []int32 // see Part; nil in a whole table
	oneLine    bool    // the text was one line, and now has a cell on each
	bareQuotes bool    // its quotes are text, and have been hidden
	narrowest  int     // the cells that a row must have
}

const (
	// maxRow bounds a row's bytes, and the sample's, since encoding/csv takes memory for each cell.
	maxRow     = 256 << 10
	maxColumns = 1 << 14 // as in a spreadsheet
)

// WorkingBytes bounds the memory that opening and reading a text take, apart from what the caller keeps.
func WorkingBytes(text []byte) int {
	working := 128 * min(len(text), maxRow)
	if !bytes.Contains(bytes.TrimSpace(text), newline) {
		working += 2 * len(text) // for splitLetters
	}
	return working
}

// Open works out the layout of a text from Decode, which it may change.
func Open(text []byte, o Options) (*Sheet, error) {
	s := &Sheet{Dialect: o.Dialect, options: o, marks: newMarks(o.Missing, o.Symbols), text: text, firstLine: 1}
	if err := s.trim(); err != nil {
		return nil, err
	}
	s.splitLetters()
	if err := s.findDelimiter(); err != nil {
		return nil, err
	}
	s.hideBareQuotes()
	if err := s.transposeSingleLine(); err != nil {
		return nil, err
	}
	header, rows, err := s.findTable(s.sample(s.Delimiter, sampleRows))
	if err != nil {
		return nil, err
	}
	s.describeColumns(header, rows)
	if err := s.choose(); err != nil {
		return nil, err
	}
	if err := cmp.Or(s.findDecimal(rows), s.checkFooter(rows)); err != nil {
		return nil, err
	}
	s.findUnits(rows)
	s.findTime(rows)
	return s, nil
}

// trim drops the lines that the options say are not the table's, and empty rows at the end.
func (s *Sheet) trim() error {
	if s.Skip != nil {
		s.dropLines(*s.Skip)
	}
	for s.Skip == nil && trackLine.Match(s.text) {
		s.dropLines(1)
	}
	// Excel's own way to name the delimiter.
	if line, _, _ := bytes.Cut(s.text, newline); len(line) == len("sep=;") && bytes.HasPrefix(line, []byte("sep=")) {
		s.dropLines(1)
		if s.Delimiter == 0 {
			s.Delimiter = delimiters[string(line[len("sep="):])]
		}
	}
	s.dropEmptyEnd()
	for i := 0; s.SkipFooter != nil && i < *s.SkipFooter && len(s.text) > 0; i++ {
		s.text = s.text[:max(bytes.LastIndexByte(s.text, '\n'), 0)]
	}
	s.dropEmptyEnd()
	switch {
	case len(s.text) == 0:
		return errNoRows
	case s.Header == nil && s.Skip == nil:
		return checkIsTable(s.text)
	}
	return nil
}

var (
	newline   = []byte("\n")
	errNoRows = fault.Errorf(fault.InvalidData, "the file has no rows of data")
)

func (s *Sheet) dropLines(count int) {
	for ; count > 0 && len(s.text) > 0; count-- {
		_, s.text, _ = bytes.Cut(s.text, newline)
		s.firstLine++
	}
}

// dropEmptyEnd drops lines of white space and bare delimiters. It leaves the last line whole, with any empty cells at
// its end. A character that this line lacks is no delimiter, so a comma after a column of words is a symbol.
func (s *Sheet) dropEmptyEnd() {
	const spaces, marks = "\t \n", ",;|"
	filled := len(bytes.TrimRight(s.text, spaces+marks))
	last, _, _ := bytes.Cut(s.text[bytes.LastIndexByte(s.text[:filled], '\n')+1:], newline)
	empty := spaces
	for _, mark := range marks {
		if s.Delimiter == Delimiter(mark) || s.Delimiter == 0 && (filled == 0 || bytes.ContainsRune(last, mark)) {
			empty += string(mark)
		}
	}
	end := len(bytes.TrimRight(s.text, empty))
	if rest, _, _ := bytes.Cut(s.text[end:], newline); end > 0 {
		end += len(rest)
	}
	s.text = s.text[:end]
}

// MaxRows bounds the number of rows.
func (s *Sheet) MaxRows() int { return bytes.Count(s.text, newline) + 1 }

// Recipe is what a model must remember in order to read another file of this kind.
func (s *Sheet) Recipe() series.Recipe {
	o := &s.options
	recipe := series.Recipe{Missing: o.Missing, Order: o.Order, BlankLines: o.BlankLines, Transform: o.Transform}
	everyColumn := !*s.Header && len(s.Chosen) == s.filledColumns()
	for i, position := range s.Chosen {
		recipe.Columns, everyColumn = append(recipe.Columns, s.Columns[position].Name), everyColumn && i == position
	}
	if everyColumn { // the positions would add nothing, and would not suit a file with an index
		recipe.Columns = nil
	}
	recipe.Index = s.indexName(s.Index)
	if s.Group >= 0 {
		recipe.Group = s.Columns[s.Group].Name
	}
	if s.Labels >= 0 {
		recipe.Labels = s.Columns[s.Labels].Name
	}
	return recipe
}

// Title names a column in a message: `column 2 ("flow")`.
func (s *Sheet) Title(position int) string {
	title := "column " + strconv.Itoa(position)
	if header := s.Columns[position].header; header != "" {
		title += " (" + quote(header) + ")"
	}
	return title
}

func (s *Sheet) warn(code, format string, args ...any) {
	s.Warnings = append(s.Warnings, fault.Warnf(code, format, args...))
}
