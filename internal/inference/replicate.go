package inference

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

// Replicate draws new responses in place of some that the model can score, and returns the state of each row too. It keeps
// all that their likelihood is conditional on: the sequences, the covariates, the missing cells, the totals of a
// multinomial, and the rows that only serve as lags.
func Replicate(w *pool.Worker, m *model.Model, original *series.Data, random *rand.Rand) (*series.Data, []uint16, error) {
	lengths := make([]int, len(original.Ends))
	for sequence, span := range original.Spans() {
		lengths[sequence] = span.To - span.From
	}
	data, err := emptyData(m, lengths)
	if err != nil {
		return nil, nil, err
	}
	data.Covariates = original.Covariates
	states, err := draw(w, m, Start{}, data, &template{data: original}, random)
	for d, column := range original.Columns {
		for row, x := range column.Values {
			if math.IsNaN(x) {
				data.Columns[d].Values[row] = x
			}
		}
	}
	return data, states, err
}

// template is what a draw takes as given, beside its covariates.
type template struct {
	data   *series.Data // whose replicate is drawn, or nil
	trials int          // of every row, if there is no data
}

// trialsAt is the total of a row, where the support has Trials.
func (t *template) trialsAt(m *model.Model, row int) int {
	if t.data == nil || !m.Emission.Family(0).Support.Trials {
		return t.trials
	}
	total := 0
	for _, column := range t.data.Columns {
		if x := column.Values[row]; !math.IsNaN(x) {
			total += int(x)
		}
	}
	return total
}

// keepLag replaces the drawn cells of a row, and their copy at the head of past, with the data's if the row only serves
// as a lag: it follows too few complete rows of its sequence, which begins at first, to be scored itself.
func (t *template) keepLag(m *model.Model, first, row int, cells, past []float64) {
	if t.data == nil || m.Emission.Order == 0 {
		return
	}
	from := row - m.Emission.Order
	hasGap := func(column series.Column) bool { return slices.ContainsFunc(column.Values[from:row], math.IsNaN) }
	if from >= first && !slices.ContainsFunc(t.data.Columns, hasGap) {
		return
	}
	for d, column := range t.data.Columns {
		x := column.Values[row]
		if math.IsNaN(x) {
			continue
		}
		if column.Symbols != nil {
			x = float64(slices.Index(m.Emission.SymbolsOf(d), column.Symbols[int(x)]))
		}
		cells[d], past[d] = x, x
	}
}
