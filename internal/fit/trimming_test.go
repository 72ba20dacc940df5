package fit_test

import (
	"testing"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/model"
)

// From some starts, the rare state of long values widens until it holds the other's tail too. The search has two restarts.
func TestARareSkewedStateIsFoundFromAnySeed(t *testing.T) {
	pair := func(a, b float64) emission.Tensor {
		return emission.Tensor{Shape: []int{2, 1}, Values: []float64{a, b}}
	}
	truth := model.Params{
		Start: []float64{0.5, 0.5}, Transition: [][]float64{{0.9, 0.1}, {0.5, 0.5}},
		Emission: emission.Params{Spec: emission.Spec{Type: emission.Weibull}, Fields: map[string]emission.Tensor{"scales": pair(1, 16), "shapes": pair(0.8, 1.4)}},
	}
	for sample := range 12 {
		data, o := hmmtest.Seeded(sample).Sample(truth, 400), options(hmmtest.Family{Type: emission.Weibull}, 2)
		given := o
		given.Initial, given.Restarts = truth, 1
		want := fitted(t, data, given).LogLikelihood
		for seed := range int64(4) {
			o.Seed = seed
			if got := fitted(t, data, o).LogLikelihood; got < want-0.01 {
				t.Errorf("sample %d, seed %d: reached %v, but %v from the truth", sample, seed, got, want)
			}
		}
	}
}
