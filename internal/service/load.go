package service

import (
	"cmp"
	"io"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/input"
	"github.com/hmmd/hmmd/internal/input/sheet"
)

// Load reads text of size bytes, or of any length if size is negative, and reserves memory as it arrives.
// The text is valid until the next load has ended.
func (c *Call) Load(r io.Reader, size int64) ([]byte, error) { return c.body.Load(r, size) }

// ParseRequest decodes a JSON object into an api request. Its observations and labels stay with the call, unparsed,
// until the use case knows how to read them.
func (c *Call) ParseRequest(text []byte, request any) error {
	fields, err := c.body.Split(text, c.Limits.Limits)
	if err != nil {
		return err
	}
	return Unmarshal(fields, request)
}

// HasLabels reports whether the observations that were loaded come with known states.
func (c *Call) HasLabels() bool { return c.body.HasLabels() }

// UseArray takes the call's observations from an .npy file, which the use case will read.
// If size is negative, maxSize bounds what the file's header may claim.
func (c *Call) UseArray(r io.Reader, size, maxSize int64, layout api.ArrayLayout) {
	c.body.Array = &input.Array{
		Reader: r, Size: size, MaxBytes: maxSize,
		Layout: input.Layout{Lengths: layout.Lengths, Names: layout.Names, Columns: layout.Columns, Symbols: layout.Symbols},
	}
}

type FileFormat int

// A table may have any delimiter.
const (
	Table FileFormat = iota
	FASTA
)

// LoadFile takes the call's observations from a text file. Its size is as for Load.
func (c *Call) LoadFile(format FileFormat, r io.Reader, size int64, options *api.FileOptions) error {
	file, err := newFile(format, options)
	if err != nil {
		return err
	}
	c.body.File = file
	file.Text, err = c.Load(r, size)
	return err
}

var decimalMarks = map[string]byte{"point": '.', ".": '.', "comma": ',', ",": ','}

func newFile(format FileFormat, o *api.FileOptions) (file *input.File, err error) {
	file = &input.File{FASTA: format == FASTA, NoIndex: o.Index != nil, NoLabels: o.Labels != nil, Found: &input.Found{}}
	file.Columns, file.Missing = o.Columns, o.Missing
	file.Header, file.Skip, file.SkipFooter = o.Header, o.Skip, o.SkipFooter
	override(&file.Index, o.Index)
	override(&file.Group, o.Group)
	file.NoGroup = o.Group != nil && file.Group == ""
	override(&file.Labels, o.Labels)
	file.NoBlankLines, file.NoOrder, file.NoTimeStep = o.BlankLines != nil, o.Order != nil, o.TimeStep != nil
	setTiming(&file.Recipe, o.BlankLines, o.Order, o.DateOrder, o.TimeStep)
	override(&file.Encoding, o.Encoding)
	override(&file.Residues, (*input.Residues)(o.Residues))
	if o.Delimiter != nil {
		file.Delimiter, err = sheet.ParseDelimiter(*o.Delimiter)
	}
	if o.Decimal != nil {
		file.Decimal = decimalMarks[*o.Decimal]
	}
	switch {
	case o.Decimal != nil && file.Decimal == 0:
		return nil, fault.Errorf(fault.InvalidField, "decimal is %.40q, and must be point or comma", *o.Decimal)
	case o.Residues != nil && !o.Residues.Valid():
		return nil, fault.Errorf(fault.InvalidField, "residues is %.40q, and must be nucleotide or protein", *o.Residues)
	case o.Skip != nil && *o.Skip < 0 || o.SkipFooter != nil && *o.SkipFooter < 0:
		return nil, fault.Errorf(fault.InvalidField, "skip and skip_footer must not be negative")
	}
	return file, cmp.Or(err, checkRecipe("", file.Recipe))
}
