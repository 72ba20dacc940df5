package input

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/input/sheet"
	"github.com/hmmd/hmmd/internal/series"
	"github.com/hmmd/hmmd/internal/timeline"
)

// File is a body that is a table or FASTA. Reading it fills in Found, which outlives it.
type File struct {
	Text     []byte // from Load; reading changes it
	FASTA    bool
	Encoding string // empty for UTF-8
	Residues Residues
	sheet.Options
	// These, and NoGroup, keep DefaultTo from filling in what the request has cleared.
	NoIndex, NoLabels, NoBlankLines, NoOrder, NoTimeStep bool
	// Before is the time of the last row before each sequence, if they go on from a continuation.
	Before []timeline.Moment

	KeepTimes  bool // of the index column, and the bins of a track
	KeepLabels bool
	StateNames []string // which are labels even if they look like marks of a missing cell
	Survey     bool     // describe every column
	SkipValues bool     // read no column as data

	Found *Found

	// A model's step and order of dates give way to a file that plainly has others.
	rememberedStep bool
	usualDateOrder string

	// A group's rows are a part of a table that is open already, in place of Text.
	whole *sheet.Sheet
	part  sheet.Part
}

// DefaultTo takes from a model's recipe whatever the request has left out.
func (f *File) DefaultTo(recipe series.Recipe) {
	if f.Columns == nil {
		f.Columns, f.Remembered.Columns = recipe.Columns, true
	}
	if f.Index == "" && !f.NoIndex {
		f.Index, f.Remembered.Index = recipe.Index, true
	}
	if f.Group == "" && !f.NoGroup {
		f.Group, f.Remembered.Group = recipe.Group, true
	}
	if f.Labels == "" && !f.NoLabels {
		f.Labels, f.Remembered.Labels = recipe.Labels, true
	}
	if f.Missing == nil {
		f.Missing = recipe.Missing
	}
	if !f.NoBlankLines && (f.Group == "" || f.Remembered.Group) {
		f.BlankLines = cmp.Or(f.BlankLines, recipe.BlankLines)
	}
	if !f.NoOrder {
		f.Order = cmp.Or(f.Order, recipe.Order)
	}
	// A request's order=file also sets aside the step that was fitted in time order.
	if f.TimeStep == "" && !f.NoTimeStep && f.Order == recipe.Order {
		f.TimeStep, f.ClosedDays, f.OpenHours, f.rememberedStep = recipe.TimeStep, recipe.ClosedDays, recipe.OpenHours, true
	}
	f.usualDateOrder = recipe.DateOrder
}

// Found is what a file has beside its observations.
type Found struct {
	series.Dataset // apart from the responses, which are for the caller of Read to add, as is the transform unless this is a table

	labels *Labels // of its column, if they were kept

	Dialect  sheet.Dialect // of a table
	Residues Residues      // of FASTA
	Symbolic bool
	Chosen   []int           // positions of the columns of data
	Columns  []ColumnSummary // if there was a survey

	UsualIndex  string            // the columns that can label the rows, as a request names them
	TimeColumns []int             // positions of those that placed the rows in time
	Grid        timeline.Grid     // that the rows lie on
	LastTimes   []timeline.Moment // of each sequence, or nil
}

// LastTime is that of a sequence's last row.
func (f *Found) LastTime(sequence int) timeline.Moment {
	if f.LastTimes == nil {
		return timeline.Unknown()
	}
	return f.LastTimes[sequence]
}

// Found has the names in an array's layout, and is otherwise empty until Read has read a file.
func (b *Body) Found() *Found {
	if b.File != nil {
		return b.File.Found
	}
	var found Found
	if b.Array != nil {
		found.Names, found.Recipe.Columns = b.Array.Names, b.Array.Columns
	}
	return &found
}

// decodeFile gives the file's text, and tells the file what the table expects of it.
func (b *Body) decodeFile(t *table) ([]byte, error) {
	f := b.File
	f.Covariates, f.Booleans = b.Covariates, slices.Contains(b.Flags, true)
	if t.symbolic {
		f.Cells = sheet.Symbols
	} else if t.mixed != nil {
		f.Cells, f.Width = sheet.Both, len(t.mixed)
	}
	if f.whole != nil {
		return f.part.Text, nil
	}
	return sheet.Decode(f.Text, f.Encoding, b.Memory)
}

func (b *Body) readFile(t *table) (*series.Data, error) {
	f := b.File
	text, err := b.decodeFile(t)
	if err != nil {
		return nil, err
	}
	if f.FASTA {
		var data *series.Data
		err = t.onPool(len(text), func() (err error) {
			data, err = f.readFASTA(text, t)
			return err
		})
		return data, err
	}
	working := sheet.WorkingBytes(text)
	if err := b.Memory.Grow(working); err != nil {
		return nil, err
	}
	defer b.Memory.Shrink(working)
	return f.readCSV(text, t)
}

// keep copies a text that outlives the file, and reserves its memory.
func (t *table) keep(text string) (string, error) {
	const overhead = 64 // for its place in a list and a map
	return strings.Clone(text), t.memory.Grow(len(text) + overhead)
}

func warnOfSimilarSymbols(symbols []string, readAs string) []fault.Warning {
	if one, other, found := similarSymbols(symbols); found {
		return []fault.Warning{fault.Warnf("similar_symbols", "%.40q and %.40q were read as different %s", one, other, readAs)}
	}
	return nil
}

// similarSymbols finds two that may be one, typed in two ways.
func similarSymbols(symbols []string) (string, string, bool) {
	seen := map[string]string{}
	for _, symbol := range symbols {
		key := strings.ToLower(strings.TrimRight(series.PlainSymbol(norm.NFKC.String(symbol)), "."))
		if other, found := seen[key]; found && series.PlainSymbol(other) != series.PlainSymbol(symbol) {
			return other, symbol, true
		}
		seen[key] = symbol
	}
	return "", "", false
}
