package emission

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
)

func TestTheStandardDeviationStopsOnlyAtItsLimit(t *testing.T) {
	// The spread is all in the first rows, where it overstates that of the column.
	observed := append(slices.Repeat([]float64{1e9, 1e9 + 1}, 500), slices.Repeat([]float64{1e9}, 9000)...)
	column := append(slices.Repeat([]float64{math.NaN()}, cachedStrip+1), observed...)
	deviation := stat.PopStdDev(observed, nil)
	for _, limit := range []float64{0.01, 0.99 * deviation, 1.01 * deviation, 1} {
		if got, want := standardDeviation(column, limit), min(limit, deviation); !(math.Abs(got-want) < 1e-9) {
			t.Errorf("up to %v, got %v, want %v", limit, got, want)
		}
	}
}
