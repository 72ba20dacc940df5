package input

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/input/sheet"
	"github.com/hmmd/hmmd/internal/series"
	"github.com/hmmd/hmmd/internal/timeline"
)

// Group is a part of a body: one of its sequences, or the rows of its table that share a value in the column of groups.
// It has not been read, so a fault in its cells is its own.
type Group struct {
	Value string // or else its number
	Body  Body   // which lasts until the whole body's Release
}

// Groups splits the body into at most so many groups, in the order of their first rows. The arguments are otherwise those of Read.
func (b *Body) Groups(maxGroups int, symbolic bool, limits Limits) ([]Group, error) {
	t := b.newReader(symbolic, limits).table
	switch {
	case b.validation.given():
		return nil, fault.Errorf(fault.InvalidField, "per_group cannot go with validation_observations or validation_sequences, which belong to no group; send validation_fraction")
	case b.File != nil && !b.File.FASTA && b.labels != nil:
		return nil, fault.Errorf(fault.InvalidField, "per_group takes a table's labels from a column, and not from a list")
	case b.File != nil && !b.File.FASTA:
		return b.tableGroups(&t, maxGroups)
	case b.File == nil && b.Array == nil && b.data.one == nil && b.data.many != nil:
		return b.sequenceGroups(&t, maxGroups)
	case b.Array != nil && b.Array.Lengths != nil && !b.data.given():
		return b.arrayGroups(&t, maxGroups)
	}
	return nil, fault.Errorf(fault.InvalidField, "per_group needs a table or sequences, and cannot go with observations, FASTA or an array without lengths")
}

func tooManyGroups(limit int) error {
	return fault.Errorf(LimitExceeded, "the data has more groups than the limit of %d for per_group; send them in several calls", limit)
}

// newGroup has none of the body's data yet.
func (b *Body) newGroup(value string) Group {
	return Group{Value: value, Body: Body{Memory: b.Memory}}
}

// groupBytes covers a Group, with its File and what that finds.
const groupBytes = 2048

func (b *Body) tableGroups(t *table, maxGroups int) (groups []Group, _ error) {
	text, err := b.decodeFile(t)
	if err != nil {
		return nil, err
	}
	working := sheet.WorkingBytes(text)
	if err := b.Memory.Grow(working); err != nil {
		return nil, err
	}
	defer b.Memory.Shrink(working)
	s, err := sheet.Open(text, b.File.Options)
	if err != nil {
		return nil, err
	}
	r := csvReader{table: t, File: b.File, sheet: s, source: s.Rows()}
	var parts []sheet.Part
	err = r.onPool(len(text), func() (err error) {
		parts, err = r.split(maxGroups)
		return err
	})
	if err := cmp.Or(err, b.Memory.Grow(groupBytes*len(parts))); err != nil {
		return nil, err
	}
	for i, part := range parts {
		group := b.newGroup(strconv.Itoa(i))
		if r.grouping.names != nil {
			group.Value = r.grouping.names[i]
		}
		file := *b.File
		file.Text, file.Found, file.whole, file.part = nil, &Found{}, s, part
		group.Body.File, group.Body.data = &file, b.data // which Read refuses beside a file
		groups = append(groups, group)
	}
	return groups, nil
}

// split finds each row's group, and reads no data. It also settles the order of dates, which a short group may leave in doubt.
func (r *csvReader) split(maxGroups int) ([]sheet.Part, error) {
	s := r.sheet
	rows := min(s.MaxRows(), r.limits.Cells)
	if err := r.memory.Grow(s.SplitBytes() + (4+groupingBytes)*rows); err != nil {
		return nil, err
	}
	if s.Time.Positions != nil {
		working := (timeline.RowBytes + timeline.PendingBytes + layoutBytes) * rows
		if err := r.memory.Grow(working); err != nil {
			return nil, err
		}
		defer r.memory.Shrink(working)
		r.times = s.Time.NewReader(rows)
	}
	r.lines = make([]int32, 0, rows)
	if err := r.findGroups(maxGroups); !errors.Is(err, io.EOF) {
		return nil, err
	}
	if r.times != nil {
		readings := r.times.Readings(r.worker, timeline.DateOrder(r.DateOrder), s.Time.Usual)
		if len(readings) == 1 && readings[0].Order != "" {
			r.usualDateOrder = string(readings[0].Order)
		}
		if r.grouping.count == 0 && r.Order != series.InFile && !r.NoGroup {
			if err := r.splitBySubject(readings[0], r.allRows()); err != nil {
				return nil, err
			}
		}
	}
	switch {
	case r.grouping.count == 0:
		return nil, fault.Errorf(fault.InvalidField, "per_group needs to know whose each row is; name that column in group")
	case r.grouping.count > maxGroups:
		return nil, tooManyGroups(maxGroups)
	}
	parts := s.Split(r.grouping.count, r.lines, r.grouping.ofRow, r.worker.PollAt)
	return parts, s.FindCounters(parts)
}

// findGroups ends with io.EOF if all is well.
func (r *csvReader) findGroups(maxGroups int) error {
	for s := r.sheet; r.grouping.count <= maxGroups; r.rows++ {
		r.worker.PollAt(r.rows)
		if err := cmp.Or(r.source.Next(), r.checkCells(r.rows, 1)); err != nil {
			return err
		}
		if err := r.addToGroup(r.source.Cells); err != nil {
			return err
		}
		if r.times != nil {
			s.AddTime(r.times, &s.Time, r.source.Cells)
		}
		r.lines = append(r.lines, int32(r.source.Line))
	}
	return tooManyGroups(maxGroups)
}

func (b *Body) sequenceGroups(t *table, maxGroups int) (groups []Group, _ error) {
	err := t.onPool(len(b.data.many), func() error {
		sequences, err := t.elements(b.data.many, maxGroups)
		if err != nil {
			return within("sequences", err)
		}
		if len(sequences) > maxGroups {
			return tooManyGroups(maxGroups)
		}
		for i, sequence := range sequences {
			groups = append(groups, b.newGroup(strconv.Itoa(i)))
			groups[i].Body.data.one = sequence
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return groups, b.dealLists(t, groups)
}

func (b *Body) arrayGroups(t *table, maxGroups int) (groups []Group, _ error) {
	const pieceBytes = 64 // a group may have a reader for each column
	a := b.Array
	if len(a.Lengths) > maxGroups {
		return nil, tooManyGroups(maxGroups)
	}
	h, ends, err := a.open(t)
	if err == nil {
		err = b.Memory.Grow(pieceBytes * h.width * len(ends))
	}
	if err != nil {
		return nil, err
	}
	b.arrayCells, err = load(a, h.cellBytes(), b.Memory)
	if err != nil {
		return nil, explainReadError(err, npyFile)
	}
	for i, end := range ends {
		group := b.newGroup(strconv.Itoa(i))
		if a.Names != nil {
			group.Value = a.Names[i]
		}
		group.Body.Array = a.slice(h, b.arrayCells, end-a.Lengths[i], end)
		groups = append(groups, group)
	}
	return groups, cmp.Or(a.expectEnd(), b.dealLists(t, groups))
}

// dealLists gives groups that are sequences their labels and covariates, and reserves their memory.
func (b *Body) dealLists(t *table, groups []Group) error {
	covariates, err := b.locateCovariates(GivenCovariates, b.data.covariates)
	if err := cmp.Or(err, b.Memory.Grow(2*len(b.data.covariates)+(groupBytes+64*len(covariates))*len(groups))); err != nil {
		return err
	}
	return t.onPool(len(b.data.covariates)+len(b.labels), func() error {
		err := t.deal("labels", b.labels, groups, func(own *Body, list []byte) { own.labels = list })
		for i := 0; i < len(covariates) && err == nil; i++ {
			name := b.Covariates[i].Name
			err = t.deal(fmt.Sprintf("%s: %.40q", GivenCovariates, name), covariates[i], groups, func(own *Body, list []byte) {
				own.data.covariates = withMember(own.data.covariates, name, list)
			})
		}
		return err
	})
}

// deal gives each group its own list from a field that has one for each, if the request has that field.
func (t *table) deal(field string, text []byte, groups []Group, give func(own *Body, list []byte)) error {
	if text == nil {
		return nil
	}
	lists, err := t.elements(text, len(groups))
	if err != nil {
		return within(field, err)
	}
	isCell := func(list []byte) bool { return list[0] != '[' && string(list) != "null" }
	if len(lists) != len(groups) || slices.ContainsFunc(lists, isCell) {
		return fault.Errorf(fault.InvalidField, "%s: with per_group, it must hold a list for each of the %s", field, fault.Count(len(groups), "sequence"))
	}
	for i, list := range lists {
		if list[0] == '[' {
			give(&groups[i].Body, list)
		}
	}
	return nil
}

// elements gives the text of each element of a JSON list. It stops once it has more than some number.
func (t *table) elements(list []byte, limit int) (elements [][]byte, _ error) {
	c := cursor{text: list}
	if !c.take('[') || c.peek() == ']' {
		return nil, fault.Errorf(fault.InvalidData, "must be a list of one or more sequences")
	}
	for more := true; more; more = c.take(',') {
		if len(elements) > limit {
			return elements, nil
		}
		c.peek()
		from := c.at
		for depth := 0; c.at < len(list) && (depth > 0 || list[c.at] != ',' && list[c.at] != ']'); {
			t.worker.PollAt(c.at)
			switch list[c.at] {
			case '"':
				c.skipString()
				continue
			case '[':
				depth++
			case ']':
				depth--
			}
			c.at++
		}
		if c.at == from {
			return nil, c.unexpected("a sequence")
		}
		elements = append(elements, bytes.TrimSpace(list[from:c.at]))
	}
	return elements, cmp.Or(c.endList(), c.end())
}

// withMember adds to a JSON object, which may be nil.
func withMember(object []byte, name string, value []byte) []byte {
	if object == nil {
		object = []byte("{")
	} else {
		object[len(object)-1] = ','
	}
	object, _ = jsontext.AppendQuote(object, name) // the name was found in JSON, so it is UTF-8
	return append(append(append(object, ':'), value...), '}')
}
