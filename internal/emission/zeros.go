package emission

import (
	"math"
	"slices"

	"github.com/hmmd/hmmd/internal/series"
)

// FindZeros sets Zeros. A column has a probability of zero if some fields give it one, or if some data holds a zero there.
// Rows that are held out belong among the data, or a model could not score them.
func (s *Spec) FindZeros(fields map[string]Tensor, data ...*series.Dataset) {
	s.Zeros = nil
	if s.Type == Mixed && len(s.ColumnTypes) != s.Columns { // which validate refuses
		return
	}
	zeros := make([]bool, s.Columns)
	for d := range zeros {
		holdsZero := func(part *series.Dataset) bool {
			return d < len(part.Responses.Columns) && slices.Contains(part.Responses.Columns[d].Values, 0)
		}
		zeros[d] = s.Family(d).TakesZeros && (s.givesZeros(fields, d) || slices.ContainsFunc(data, holdsZero))
	}
	if _, given := fields[zeroProbabilities.Name]; given && s.Type.Family().TakesZeros || slices.Contains(zeros, true) {
		s.Zeros = zeros
	}
}

// givesZeros reports whether some fields have a probability of zero for a column. Among the columns of one
// family, a column that has none has 0 in every state.
func (s *Spec) givesZeros(fields map[string]Tensor, column int) bool {
	if s.Type == Mixed {
		_, given := fields[ColumnField(column, zeroProbabilities.Name)]
		return given
	}
	values := fields[zeroProbabilities.Name].Values
	for i := column; i < len(values); i += s.Columns {
		if values[i] != 0 {
			return true
		}
	}
	return false
}

func (s *Spec) hasZeros(column int) bool { return s.Zeros != nil && s.Zeros[column] }

// support is the values that the part's cells may hold.
func (p *part) support() *Support {
	if f, ok := p.distribution.(hurdle); ok && !f.unused {
		return &positivesAndZero
	}
	return &p.family.Support
}

var positivesAndZero = func() Support {
	s := positives
	s.zero = true
	return s
}()

// noZeros says why a positive column refuses a zero.
const noZeros = "is impossible, since the model has no probability of zero in this column; " +
	"fit to data that holds a zero, or give the model zero_probabilities"

// placeZeros moves the logs of zeros from −Inf to a little below the least of the others.
func placeZeros(logs []float64) {
	least := math.Log(positives.Max)
	for _, log := range logs {
		if log < least && !math.IsInf(log, -1) {
			least = log
		}
	}
	for i, log := range logs {
		if math.IsInf(log, -1) {
			logs[i] = least - linkUnit
		}
	}
}
