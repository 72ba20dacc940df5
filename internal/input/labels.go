package input

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/hmmd/hmmd/internal/budget"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/input/decimal"
	"github.com/hmmd/hmmd/internal/series"
)

// Labels is the known states of some rows, as the caller wrote them.
type Labels struct {
	Rows     []int32  // for each row of the data: a state's number, series.Unlabelled, or the series.NameLabel of a place in Names
	Names    []string // in the order of their first rows
	InColumn bool     // where every label is read as a name, though it may be a number
}

// HasLabels reports whether the request gives labels.
func (b *Body) HasLabels() bool { return b.labels != nil || b.File != nil && b.File.Labels != "" }

// ReadLabels gives the labels of the data that Read returned, from a list or else from the file's column. It returns nil if there are none.
func (b *Body) ReadLabels(data *series.Data, limits Limits) (*Labels, error) {
	if b.labels == nil {
		return b.Found().labels, nil
	}
	if err := b.Memory.Grow(4 * data.Len()); err != nil {
		return nil, err
	}
	r := labelReader{cursor: cursor{text: b.labels}, workers: workers{each: b.Each}, data: data}
	r.limit, r.memory, r.rows = limits.Symbols, b.Memory, slices.Repeat([]int32{series.Unlabelled}, data.Len())
	err := r.onPool(len(b.labels), func() error {
		switch {
		case b.data.many != nil || len(data.Ends) > 1 && (b.File == nil && b.Array == nil || !isFlat(b.labels, data.FileLen())):
			return r.sequences()
		case data.Order != nil:
			return r.list("", data.FileLen(), func(i int) int { return int(data.Order.Places[i]) })
		default:
			return r.list("", data.Len(), func(i int) int { return i })
		}
	})
	if err == nil {
		err = r.end()
	}
	return &Labels{Rows: r.rows, Names: r.names.symbols}, within("labels", err)
}

// isFlat reports whether JSON text is a list of so many values, none of them a list.
func isFlat(text []byte, length int) bool {
	var o outline
	o.add(text)
	return o.deepest == 1 && o.values == length
}

// labelList collects labels, and numbers their names.
type labelList struct {
	rows   []int32
	names  alphabet
	limit  int // on the names
	memory *budget.Reservation
}

func (l *labelList) byName(name []byte) (int32, error) {
	place := l.names.index(name)
	if place >= l.limit {
		return 0, fault.Errorf(LimitExceeded, "there are more different labels than the limit of %d", l.limit)
	}
	return series.NameLabel(int32(place)), l.names.reserveGrowth(l.memory)
}

// within adds a location to a fault.
func within(place string, err error) error {
	if cause, ok := errors.AsType[*fault.Error](err); ok {
		return fault.Errorf(cause.Code, "%s: %s", place, cause.Detail)
	}
	return err
}

func (r *csvReader) prepareLabels(rows int) error {
	if r.sheet.Labels < 0 || !r.KeepLabels {
		return nil
	}
	if err := r.memory.Grow(8 * rows); err != nil { // the list, twice while it is arranged
		return err
	}
	r.known = &labelList{rows: make([]int32, 0, rows), limit: r.limits.Symbols, memory: r.memory}
	return nil
}

// addKnownState reads a cell of the column of labels.
func (r *csvReader) addKnownState(cell string) (err error) {
	name, label := series.PlainSymbol(r.sheet.Symbol(cell)), int32(series.Unlabelled)
	missing := r.sheet.Missing(cell)
	if (missing || name != cell) && slices.Contains(r.StateNames, cell) {
		name, missing = cell, false
	}
	if len(name) > maxToken {
		return r.fault(r.sheet.Labels, "is too long for a label")
	}
	if !missing {
		label, err = r.known.byName([]byte(name))
	}
	r.known.rows = append(r.known.rows, label)
	return within("labels", err)
}

// labelReader reads labels from JSON.
type labelReader struct {
	cursor
	labelList
	workers
	data *series.Data
}

func (r *labelReader) sequences() error {
	wrongShape := fault.Errorf(fault.InvalidField, "must be a list that holds a list for each of the %s", fault.Count(len(r.data.Ends), "sequence"))
	if !r.take('[') {
		return wrongShape
	}
	for sequence := range r.data.Ends {
		if sequence > 0 && !r.take(',') {
			return wrongShape
		}
		if r.peek() == 'n' && r.word("null") {
			continue
		}
		rows := r.data.FileRows(sequence)
		if err := r.list(fmt.Sprintf("sequence %d ", sequence), rows.Len, rows.At); err != nil {
			return err
		}
	}
	if r.peek() == ',' {
		return wrongShape
	}
	return r.endList()
}

// list reads so many labels. RowOf gives the row of the data that each belongs to.
func (r *labelReader) list(subject string, length int, rowOf func(i int) int) error {
	count := 0
	if r.take('[') && r.peek() != ']' {
		for more := true; more; more = count < length && r.take(',') {
			r.worker.PollAt(count)
			label, err := r.label()
			if err != nil {
				return within(r.data.Row(rowOf(count)), err)
			}
			r.rows[rowOf(count)] = label
			count++
		}
	}
	if count < length || r.peek() == ',' {
		return fault.Errorf(fault.InvalidField, "%smust be a list with an entry for each of the %s", subject, fault.Count(length, "row"))
	}
	return r.endList()
}

func (r *labelReader) label() (int32, error) {
	if r.peek() == '"' {
		name, ok := r.quoted(maxToken)
		if !ok {
			return 0, errBadString
		}
		return r.byName(name)
	}
	if r.word("null") {
		return series.Unlabelled, nil
	}
	value, end := decimal.ScanJSON(r.text, r.at)
	if end == r.at || value < 0 || value > math.MaxInt32 || value != math.Trunc(value) {
		return 0, fault.Errorf(fault.InvalidField, "must be a state's number, its name or null")
	}
	r.at = end
	return int32(value), nil
}
