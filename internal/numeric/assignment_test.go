package numeric_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/hmmd/hmmd/internal/numeric"
)

func TestAnAssignmentIsTheCheapestOfAllPermutations(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for trial := range 600 {
		size := 1 + trial%6
		costs := make([][]float64, size)
		for cell := range size * size {
			costs[cell/size] = append(costs[cell/size], float64(random.IntN(2+trial%19)-5))
		}
		total := func(columns []int) (sum float64) {
			for row, column := range columns {
				sum += costs[row][column]
			}
			return sum
		}
		least := math.Inf(1)
		for _, columns := range combin.Permutations(size, size) {
			least = min(least, total(columns))
		}
		got := numeric.Assign(costs)
		if total(got) != least || !slices.Equal(slices.Sorted(slices.Values(got)), numeric.Indices(size)) {
			t.Fatalf("%v: %v costs %v, and the least is %v", costs, got, total(got), least)
		}
	}
}
