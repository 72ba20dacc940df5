package sheet

import (
	"encoding/csv"
	"slices"
	"strings"

	"github.com/hmmd/hmmd/internal/fault"
)

// findIndex finds the columns that label the rows. The whole name is tried first, since a header may have a comma.
// Beside an error it gives the first few that it found, which will do for an index that a model remembers.
func (s *Sheet) findIndex(name string) ([]int, error) {
	position, err := s.position("index", name)
	if err == nil {
		return []int{position}, nil
	}
	records, _ := csv.NewReader(strings.NewReader(name)).ReadAll() // text that is no list has the error of one name
	if len(records) != 1 || len(records[0]) == 1 {
		return nil, err
	}
	var index []int
	for _, part := range records[0] {
		position, err := s.position("index", part)
		if err != nil {
			return index, err
		}
		if slices.Contains(index, position) {
			return nil, fault.Errorf(fault.InvalidField, "index names %s twice", s.Title(position))
		}
		index = append(index, position)
	}
	return index, nil
}

// UsualIndex names columns that can label the rows, if any. An index also orders the rows and is not data, so it offers
// only columns for which that changes nothing. placed says whether the table's times placed its rows.
func (s *Sheet) UsualIndex(placed bool) string {
	if !placed && s.Time.Positions != nil && !s.Time.Notation.Text { // a counter that goes round
		return ""
	}
	index := s.usualIndex
	if data := slices.IndexFunc(index, func(position int) bool { return slices.Contains(s.Chosen, position) }); data >= 0 {
		index = index[:data]
	}
	return s.indexName(index)
}

// indexName is how a request names an index of these columns.
func (s *Sheet) indexName(index []int) string {
	var names []string
	for _, position := range index {
		names = append(names, s.Columns[position].Name)
	}
	if len(names) == 1 {
		return names[0]
	}
	var text strings.Builder
	_ = csv.NewWriter(&text).WriteAll([][]string{names}) // a Builder cannot fail
	return strings.TrimSuffix(text.String(), "\n")
}

// InIndex reports whether a column is one of those that label the rows.
func (s *Sheet) InIndex(position int) bool { return slices.Contains(s.Index, position) }

// AppendLabel appends a row's cells of the index, with spaces between them.
func (s *Sheet) AppendLabel(label []byte, cells []string) []byte {
	for i, position := range s.Index {
		if i > 0 {
			label = append(label, ' ')
		}
		label = append(label, cells[position]...)
	}
	return label
}
