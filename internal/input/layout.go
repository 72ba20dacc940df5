package input

import (
	"slices"
	"strconv"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/series"
)

// Layout says of an Array what the .npy format cannot. Any field may be nil.
type Layout struct {
	Lengths []int      // of the sequences, which lie end to end
	Names   []string   // of the sequences
	Columns []string   // their names
	Symbols [][]string // for each column, the texts whose positions its cells are; nil where the cells are the values
}

// ends gives the row after each sequence.
func (l *Layout) ends(rows int) ([]int, error) {
	if l.Lengths == nil {
		return []int{rows}, nil
	}
	ends, end := make([]int, len(l.Lengths)), 0
	for i, length := range l.Lengths {
		if length < 1 || length > rows {
			return nil, fault.Errorf(fault.InvalidField, "lengths[%d] is %d, and must be from 1 to the %s", i, length, fault.Count(rows, "row"))
		}
		end += length
		ends[i] = end
	}
	if end != rows {
		return nil, fault.Errorf(fault.InvalidField, "lengths add up to %d, but the array has %s", end, fault.Count(rows, "row"))
	}
	return ends, nil
}

// check holds the lists to the shape of the data.
func (l *Layout) check(sequences, width int) error {
	switch {
	case l.Names != nil && len(l.Names) != sequences:
		return fault.Errorf(fault.InvalidField, "names has %s, not one for each of the %s", fault.Count(len(l.Names), "entry"), fault.Count(sequences, "sequence"))
	case l.Columns != nil && len(l.Columns) != width:
		return fault.Errorf(fault.InvalidField, "columns has %s, not one for each of the %s", fault.Count(len(l.Columns), "entry"), fault.Count(width, "column"))
	case l.Symbols != nil && len(l.Symbols) != width:
		return fault.Errorf(fault.InvalidField, "symbols has %s, not one for each of the %s", fault.Count(len(l.Symbols), "entry"), fault.Count(width, "column"))
	}
	for _, texts := range append([][]string{l.Names, l.Columns}, l.Symbols...) {
		seen := make(map[string]bool, len(texts))
		for _, text := range texts {
			if len(text) > maxToken {
				return fault.Errorf(LimitExceeded, "the layout has a text of %d bytes, above the limit of %d", len(text), maxToken)
			}
			if seen[text] {
				return fault.Errorf(fault.InvalidField, "the layout has %.40q twice in one list", text)
			}
			seen[text] = true
		}
	}
	return nil
}

// nameSymbols replaces the integers that were read as symbols with the texts that they stand for.
func (l *Layout) nameSymbols(t *table) error {
	for column, texts := range l.Symbols {
		if len(texts) == 0 {
			continue
		}
		if !t.holdsSymbols(column) {
			return fault.Errorf(fault.InvalidData, "column %s holds text such as %.40q, and its family takes numbers", l.title(column), texts[0])
		}
		symbols := t.alphabets[column].symbols
		for i, integer := range symbols {
			position, err := strconv.Atoi(integer)
			if err != nil || position < 0 || position >= len(texts) {
				return fault.Errorf(fault.InvalidData, "column %s has %s, which is no position among its %d symbols", l.title(column), integer, len(texts))
			}
			symbols[i] = texts[position]
		}
	}
	return nil
}

func (l *Layout) title(column int) string {
	if l.Columns == nil {
		return strconv.Itoa(column)
	}
	return strconv.Quote(l.Columns[column])
}

// CheckColumns refuses names other than those that a model remembers, since an array's columns are taken in order.
func (l *Layout) CheckColumns(recipe *series.Recipe) error {
	if l.Columns == nil || recipe == nil || recipe.Columns == nil || slices.Equal(l.Columns, recipe.Columns) {
		return nil
	}
	return fault.Errorf(fault.InvalidField, "columns must be the model's, in its order: %s", fault.Names(recipe.Columns))
}
