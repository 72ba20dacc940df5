package input

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/hmmd/hmmd/internal/covariate"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/input/sheet"
	"github.com/hmmd/hmmd/internal/series"
	"github.com/hmmd/hmmd/internal/timeline"
)

// The fields that hold covariates.
const (
	GivenCovariates   = "covariates"
	FutureCovariates  = "future_covariates"
	heldOutCovariates = "validation_covariates"
)

// HasCovariates reports whether the request has the field covariates.
func (b *Body) HasCovariates() bool { return b.data.covariates != nil }

// ReadCovariates reads those of Covariates that a field has, if the request has that field, for sequences with these ends.
func (b *Body) ReadCovariates(field string, ends []int, limits Limits) (covariates []series.Covariate, err error) {
	lists, err := b.locateCovariates(field, *b.member([]byte(field)))
	for i := 0; i < len(lists) && err == nil; i++ {
		if lists[i] == nil {
			continue
		}
		wanted := b.Covariates[i]
		var data *series.Data
		data, err = b.readCovariate(wanted.Kind, lists[i], limits)
		if err == nil {
			err = checkLengths(data.Ends, ends)
		}
		if err == nil {
			covariates = append(covariates, series.Covariate{Name: wanted.Name, Column: data.Columns[0]})
		}
		err = within(fmt.Sprintf("%s: %.40q", field, wanted.Name), err)
	}
	return covariates, err
}

// locateCovariates gives the text of each of Covariates, or nil where the object lacks it.
func (b *Body) locateCovariates(field string, object []byte) ([][]byte, error) {
	if object == nil {
		return nil, nil
	}
	c, lists := cursor{text: object}, make([][]byte, len(b.Covariates))
	ok := c.members(func(name []byte) bool {
		isList := c.peek() == '['
		from := c.at
		if !isList || !c.skipList() {
			return false
		}
		i := slices.IndexFunc(b.Covariates, func(wanted covariate.Column) bool { return wanted.Name == string(name) })
		if i < 0 {
			return true
		}
		repeated := lists[i] != nil
		lists[i] = object[from:c.at]
		return !repeated
	})
	if !ok {
		return nil, fault.Errorf(fault.InvalidField, "%s must be an object that gives each name, once, a list with an entry for each row", field)
	}
	return lists, nil
}

// readCovariate reads a list, or a list of lists, as data of one column.
func (b *Body) readCovariate(kind covariate.Kind, list []byte, limits Limits) (*series.Data, error) {
	firstCell := bytes.TrimLeft(list, "[], \t\r\nnul")
	r := b.newReader(kind == covariate.Text || kind == covariate.Either && bytes.HasPrefix(firstCell, []byte(`"`)), limits)
	r.text, r.mixed, r.flags = list, nil, []bool{!r.symbolic}
	read := r.sequence
	r.many = after('[', list, 1) >= 0
	if r.many {
		read = r.sequences
	}
	err := r.onPool(len(list), read)
	if err == nil {
		err = r.end()
	}
	if place := strings.TrimLeft(strings.TrimPrefix(strings.TrimPrefix(r.place(), "observations"), "sequences"), ": "); place != "" {
		err = within(place, err)
	}
	switch {
	case err != nil:
		return nil, err
	case r.width > 1:
		return nil, fault.Errorf(fault.InvalidData, "must have one number or text for each row, and not a list")
	case r.width == 0: // every entry is null
		err = r.open(1, 0)
	}
	return r.data(), err
}

// checkLengths takes one list for all the sequences too, since a table's column is that.
func checkLengths(ends, wanted []int) error {
	rows := wanted[len(wanted)-1]
	if len(ends) == 1 && ends[0] != rows {
		return fault.Errorf(fault.InvalidField, "has %s, not one for each of the %s", fault.Count(ends[0], "entry"), fault.Count(rows, "row"))
	}
	if len(ends) > 1 && len(ends) != len(wanted) {
		return fault.Errorf(fault.InvalidField, "has %s, not one for each of the %s", fault.Count(len(ends), "list"), fault.Count(len(wanted), "sequence"))
	}
	for i, from := 0, 0; len(ends) > 1 && i < len(ends); i, from = i+1, ends[i] {
		if ends[i] != wanted[i] {
			return fault.Errorf(fault.InvalidField, "sequence %d has %s, not one for each of its %s", i, fault.Count(ends[i]-from, "entry"), fault.Count(wanted[i]-from, "row"))
		}
	}
	return nil
}

// prepareCovariates adds their columns to those that are read, and settles which hold text.
func (r *csvReader) prepareCovariates() error {
	s := r.sheet
	if r.SkipValues || s.Covariates == nil {
		return nil
	}
	symbolic := make([]bool, len(r.read))
	for column := range symbolic {
		symbolic[column] = r.holdsSymbols(column)
	}
	r.covariates = r.Covariates
	for i, position := range s.Covariates {
		column, kind := &s.Columns[position], r.covariates[i].Kind
		if err := r.checkTimeCovariate(position, kind); err != nil {
			return err
		}
		symbolic = append(symbolic, kind == covariate.Text || kind == covariate.Either && column.HoldsWords() && !column.HoldsBooleans())
	}
	r.read, r.symbolic, r.mixed = slices.Concat(r.read, s.Covariates), false, symbolic
	return nil
}

// checkTimeCovariate refuses dates that cannot be counted in days, and a column that would be on another scale than the model's.
func (r *csvReader) checkTimeCovariate(position int, kind covariate.Kind) error {
	s := r.sheet
	dates, isTime, problem := s.Columns[position].HoldsDates(), s.IsCalendarTime(position), ""
	switch {
	case kind == covariate.Numbers && dates:
		problem = "holds dates or times, and the model takes this covariate as numbers"
	case kind == covariate.Text || isTime:
	case dates && s.InIndex(position):
		problem = "was not understood as times; write them as 2024-01-31 09:30 or 09:30, or turn them into numbers"
	case dates:
		problem = "holds dates or times, which are a covariate only if they place the rows in time; name it in index, or turn it into numbers"
	case kind == covariate.Times:
		problem = "must hold the rows' dates or times, as it did when the model was fitted"
	}
	if problem == "" {
		return nil
	}
	return fault.Errorf(fault.InvalidData, "covariates: %s %s", s.Title(position), problem)
}

// holdsTimes reports whether a covariate is read as the rows' times.
func (r *csvReader) holdsTimes(i int) bool {
	kind := r.covariates[i].Kind
	return r.sheet.IsCalendarTime(r.sheet.Covariates[i]) && (kind == covariate.Either || kind == covariate.Times)
}

// notNumber takes a cell that is no number, in a column of them. A flag or a covariate may have other forms.
func (r *csvReader) notNumber(column, position int, cell string) error {
	i := column - (len(r.read) - len(r.covariates))
	truth, isBoolean := sheet.Boolean(cell)
	switch {
	case i < 0 && isBoolean && r.holdsFlags(column):
		r.set(column, truth)
	case i < 0 || !isBoolean && !r.holdsTimes(i) && !r.sheet.Columns[position].HoldsWords():
		return r.fault(position, r.sheet.NotNumber(cell, position))
	case isBoolean:
		r.set(column, truth)
	case !r.holdsTimes(i): // which setTimeCovariates fills in
		return r.fault(position, fmt.Sprintf("%.40q is text, and this covariate holds numbers, or true and false", cell))
	}
	return nil
}

// setTimeCovariates fills in those that are the rows' times, and reports whether there are any.
func (r *csvReader) setTimeCovariates(t *timeline.Times) (found bool) {
	for i := range r.covariates {
		if !r.holdsTimes(i) {
			continue
		}
		found = true
		days := r.column(len(r.read) - len(r.covariates) + i)
		for row := range r.rows {
			days[row] = t.Moment(int32(row)).LocalDays()
		}
	}
	return found
}
