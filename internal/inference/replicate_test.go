package inference_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/series"
)

func TestAReplicateKeepsWhatTheLikelihoodIsConditionalOn(t *testing.T) {
	for seed, family := range append(slices.Clone(hmmtest.All), hmmtest.Discrete.Lagged(2)) {
		p := hmmtest.Seeded(seed).Model(family, 2, 0)
		m, data := finished(t, p), hmmtest.Seeded(seed).Patchy(p, 80, 1, 40)
		replicate, _, err := inference.Replicate(nil, m, data, rand.New(rand.NewPCG(1, 1)))
		hmmtest.OK(t, err)
		rows, err := m.Emission.Bind(nil, data, nil)
		hmmtest.OK(t, err)
		changed := 0
		for row := range data.Len() {
			excess := 0.0
			for d, column := range data.Columns {
				old, drawn := column.Values[row], replicate.Columns[d].Values[row]
				if math.IsNaN(old) != math.IsNaN(drawn) {
					t.Fatalf("%v: %v became %v at row %d", family, old, drawn, row)
				}
				if math.IsNaN(old) || cellOf(column, row) == cellOf(replicate.Columns[d], row) {
					continue
				}
				changed, excess = changed+1, excess+drawn-old
				if family.Order > 0 && !rows.IsObserved(data, row) && isComplete(data, row) {
					t.Errorf("%v: row %d is only a lag, and changed", family, row)
				}
			}
			if family.Type == emission.Multinomial && excess != 0 {
				t.Errorf("the total of row %d changed by %v", row, excess)
			}
		}
		if changed < data.Len()/5 || !slices.Equal(replicate.Ends, data.Ends) {
			t.Errorf("%v: %d cells changed, and the sequences end at %v", family, changed, replicate.Ends)
		}
	}
}

func cellOf(column series.Column, row int) any {
	if column.Symbols != nil {
		return column.Symbols[int(column.Values[row])]
	}
	return column.Values[row]
}

func isComplete(data *series.Data, row int) bool {
	return !slices.ContainsFunc(data.Columns, func(column series.Column) bool { return math.IsNaN(column.Values[row]) })
}
