package sheet

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/hmmd/hmmd/internal/fault"
)

// choose finds the columns of the recipe or, if it names none, those that hold data.
func (s *Sheet) choose() error {
	o := &s.options
	var indexErr, groupErr, labelsErr error
	if o.Index != "" {
		s.Index, indexErr = s.findIndex(o.Index)
	}
	if o.Remembered.Index {
		indexErr = nil
	}
	s.Group, groupErr = s.optional("group", o.Group, o.Remembered.Group)
	s.Labels, labelsErr = s.optional("labels", o.Labels, o.Remembered.Labels)
	if err := cmp.Or(indexErr, groupErr, labelsErr, s.chooseNamed(), s.checkLabels(), s.chooseCovariates()); err != nil {
		return err
	}
	if o.Remembered.Group && slices.Contains(s.Chosen, s.Group) {
		s.Group = -1
	}
	s.choosePositions()
	s.chooseTrack()
	holdsNumbers := func(position int) bool { return s.Columns[position].form == numeric }
	usual := s.usualColumns(o.Cells == Symbols || o.Cells == Both)
	switch {
	case o.Cells != Either:
		s.Symbolic = o.Cells == Symbols
	case s.Chosen != nil:
		s.Symbolic = !slices.ContainsFunc(s.Chosen, holdsNumbers)
	case !slices.ContainsFunc(usual, holdsNumbers):
		s.Symbolic, usual = true, s.usualColumns(true)
	}
	for _, position := range usual {
		s.Columns[position].Default = true
	}
	if s.Chosen == nil {
		s.Chosen = usual
		s.warnOfTheRest()
	}
	return nil
}

// checkLabels keeps the labels out of the data. A file that has only the model's columns has no labels, whatever the model remembers.
func (s *Sheet) checkLabels() error {
	switch chosen := slices.Contains(s.Chosen, s.Labels); {
	case s.options.Remembered.Labels && (chosen || s.filledColumns() == s.options.Width):
		s.Labels = -1
	case chosen:
		return fault.Errorf(fault.InvalidField, "%s is both in columns and in labels; labels are never read as data", s.Title(s.Labels))
	}
	return nil
}

// chooseCovariates keeps a column from explaining itself, which would fit perfectly and mean nothing.
func (s *Sheet) chooseCovariates() error {
	for _, wanted := range s.options.Covariates {
		position, err := s.position("covariates", wanted.Name)
		if err != nil {
			return err
		}
		if slices.Contains(s.Chosen, position) {
			return fault.Errorf(fault.InvalidField, "%s is both in columns and a covariate of the same row; "+
				"for the effect of earlier rows, send ar_order, or add a column that has them", s.Title(position))
		}
		s.Covariates = append(s.Covariates, position)
	}
	return nil
}

// hasRole reports whether a column describes the rows, and so is not data unless it is named in columns.
func (s *Sheet) hasRole(position int) bool {
	return s.InIndex(position) || position == s.Group || position == s.Labels || slices.Contains(s.Covariates, position) ||
		s.Track != nil && (position == s.Track.Start || position == s.Track.End)
}

func (s *Sheet) optional(field, name string, remembered bool) (int, error) {
	if name == "" {
		return -1, nil
	}
	position, err := s.position(field, name)
	if remembered && err != nil {
		return -1, nil
	}
	return position, err
}

func (s *Sheet) chooseNamed() error {
	o := &s.options
	for _, name := range o.Columns {
		position, err := s.position("columns", name)
		switch {
		case err != nil && o.Remembered.Columns && !*s.Header && len(s.Columns) == len(o.Columns):
			s.Chosen = nil
			if len(o.Columns) > 1 {
				s.warn("columns_assumed", "the file has no header, so its columns were taken to be the model's, in order: %s", list(o.Columns, quote))
			}
			return nil
		case err != nil && o.Remembered.Columns:
			return fault.Errorf(fault.InvalidData, "the model remembers its %v; send columns to choose others", err)
		case err != nil:
			return err
		case slices.Contains(s.Chosen, position):
			return fault.Errorf(fault.InvalidField, "columns names %s twice", s.Title(position))
		}
		s.Chosen = append(s.Chosen, position)
	}
	return nil
}

// position finds a column by its header or, failing that, by its number.
func (s *Sheet) position(field, name string) (int, error) {
	headers := make([]string, len(s.Columns))
	for position, c := range s.Columns {
		headers[position] = c.header
	}
	found := matches(headers, name)
	position, err := strconv.Atoi(name)
	switch {
	case len(found) == 1:
		return found[0], nil
	case err == nil && 0 <= position && position < len(s.Columns):
		return position, nil
	case len(found) > 1:
		return 0, fault.Errorf(Ambiguous, "%s: %s heads columns %s; send the number of one", field, quote(name), list(found, strconv.Itoa))
	case !*s.Header:
		return 0, fault.Errorf(fault.InvalidField, "%s: %s is not a column: no header was found (see header, skip and delimiter), so they are numbered 0 to %d",
			field, quote(name), len(s.Columns)-1)
	}
	return 0, fault.Errorf(fault.InvalidField, "%s: %s is not in the header on line %d, which has %s", field, quote(name), *s.Skip+1, list(headers, quote))
}

// matches lists the headers that are a name exactly or, if none is, in another letter case.
func matches(headers []string, name string) []int {
	var exact, folded []int
	plain := fold(name)
	for position, header := range headers {
		if header == name && name != "" {
			exact = append(exact, position)
		} else if header != "" && fold(header) == plain {
			folded = append(folded, position)
		}
	}
	if exact != nil {
		return exact
	}
	return folded
}

// usualColumns lists those that hold data. One that is empty at the top may have numbers further down.
func (s *Sheet) usualColumns(symbolic bool) []int {
	var sure, possible []int
	for position, c := range s.Columns {
		switch {
		case s.hasRole(position):
		case c.Kind == Number || c.Kind == Symbol && (symbolic || c.booleans && s.options.Booleans) || c.Kind == Empty && (c.header != "" || !*s.Header && !symbolic):
			sure, possible = append(sure, position), append(possible, position)
		case c.guessed && c.Kind == ID:
			possible = append(possible, position)
		}
	}
	// A few rows can look like a counter by chance, and a model knows how many columns it needs.
	if len(possible) == s.options.Width {
		return possible
	}
	return sure
}

var leftOutAs = map[Kind]string{Date: "dates or times", ID: "ids or a row counter", Symbol: "text", Empty: "nothing"}

func (s *Sheet) leftOut() string {
	var rest []int
	for position, c := range s.Columns {
		if !c.Default && !s.hasRole(position) && (c.Kind != Empty || c.header != "") {
			rest = append(rest, position)
		}
	}
	return list(rest, func(position int) string { return s.Title(position) + " holds " + leftOutAs[s.Columns[position].Kind] })
}

func (s *Sheet) warnOfTheRest() {
	s.Warnings = slices.DeleteFunc(s.Warnings, func(w fault.Warning) bool { return w.Code == "columns_left_out" })
	if rest := s.leftOut(); rest != "" {
		s.warn("columns_left_out", "not read as data: %s; columns chooses the data, index labels the rows, and group splits them into sequences", rest)
	}
}

// DropEmpty leaves out the columns that were chosen only in case they had values further down, and have none.
// It never leaves fewer columns than a model takes.
func (s *Sheet) DropEmpty(isEmpty func(position int) bool) {
	if len(s.options.Columns) > 0 || len(s.Chosen) == s.options.Width {
		return
	}
	s.Chosen = slices.DeleteFunc(slices.Clone(s.Chosen), func(position int) bool {
		c := &s.Columns[position]
		c.Default = c.Kind != Empty || !isEmpty(position)
		return !c.Default
	})
	s.warnOfTheRest()
}

// CheckChoice refuses columns that no model, or not this model, can take.
func (s *Sheet) CheckChoice() error {
	want := s.options.Width
	if s.Symbolic {
		want = 1
	}
	switch {
	case len(s.Chosen) == 0:
		return fault.Errorf(Ambiguous, "no column holds data: %s; name one in columns to read it all the same, and a date or an id in index; "+
			"text needs emission_type=discrete; %s", cmp.Or(s.leftOut(), "all are empty, or named in index, group, labels and the covariates"), SequencePerRow)
	case want == 0 || len(s.Chosen) == want:
		return nil
	}
	advice := "choose with columns, or check delimiter"
	if s.options.Width == 0 {
		advice += "; to model them side by side, send emission_type=mixed and column_types=" +
			strings.ReplaceAll(list(s.Chosen, func(int) string { return "discrete" }), " ", "")
	}
	return fault.Errorf(Ambiguous, "the model takes %d of the file's columns, and %d were chosen (%s); %s; %s",
		want, len(s.Chosen), list(s.Chosen, s.Title), advice, SequencePerRow)
}

// filledColumns leaves out those that only trailing delimiters make.
func (s *Sheet) filledColumns() int {
	return count(s.Columns, func(c Column) bool { return c.Kind != Empty || c.header != "" })
}

// list shows the first few items in a message.
func list[T any](items []T, show func(T) string) string {
	const maxShown = 20
	var shown []string
	for _, item := range items[:min(len(items), maxShown)] {
		shown = append(shown, show(item))
	}
	if len(items) > maxShown {
		shown = append(shown, "…")
	}
	return strings.Join(shown, ", ")
}
