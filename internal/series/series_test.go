package series_test

import (
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hmmd/hmmd/internal/series"
)

func TestCellsAreNamedAsTheCallerCountsThem(t *testing.T) {
	one, two := series.Data{Ends: []int{5}}, series.Data{Ends: []int{2, 5}}
	got := []string{one.Cell(2, 1), two.Cell(1, 0), two.Cell(2, 0)}
	want := []string{"observations: row 2, column 1", "sequences: sequence 0, row 1, column 0", "sequences: sequence 1, row 0, column 0"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOnlyWhollyMissingRowsGoUncounted(t *testing.T) {
	nan := math.NaN()
	data := series.Data{Ends: []int{4}, Columns: []series.Column{{Values: []float64{0, nan, nan, 1}}, {Values: []float64{0, 2, nan, nan}}}}
	if got := data.Observed(); got != 3 {
		t.Errorf("got %d observed rows, want 3", got)
	}
}

func TestSelectMakesASequenceOfEachSpan(t *testing.T) {
	symbols := []string{"a", "b", "c", "d"}
	data := series.Data{Ends: []int{4}, Columns: []series.Column{{Values: []float64{0, 1, 2, 3}, Symbols: symbols}}}
	want := &series.Data{Ends: []int{1, 3}, Columns: []series.Column{{Values: []float64{0, 2, 3}, Symbols: symbols}}}
	if diff := cmp.Diff(want, data.Select([]series.Span{{From: 0, To: 1}, {From: 2, To: 4}})); diff != "" {
		t.Error(diff)
	}
}

func TestSourceUndoesPick(t *testing.T) {
	spans := []series.Span{{From: 1, To: 3}, {From: 5, To: 6}, {From: 6, To: 8}}
	for row, want := range series.Pick([]int{0, 1, 2, 3, 4, 5, 6, 7}, spans) {
		if got := series.Source(row, spans); got != want {
			t.Errorf("row %d came from %d, want %d", row, got, want)
		}
	}
}
