package emission_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/hmmtest"
)

func TestUpdatesFitSharesOfAnySizeAndSpreadFromFarAway(t *testing.T) {
	beta := func(mean, precision float64) emission.Params {
		return single(hmmtest.Family{Type: emission.Beta, Width: 1}, map[string][]float64{"means": {mean}, "precisions": {precision}})
	}
	for _, truth := range [][2]float64{{0.5, 0.6}, {0.02, 4}, {1e-9, 3e9}, {1 - 1e-6, 5e6}, {0.3, 1e13}} {
		w := newWeighted(t, beta(0.7, 50), draws(load(t, beta(truth[0], truth[1])), hmmtest.Seeded(1), 20000, false))
		w.update(t)
		w.update(t) // the first took its moments about a far centre
		odds := func(x float64) float64 { return x / (1 - x) }
		logRatios := []float64{math.Log(odds(w.Values[0]) / odds(truth[0])), math.Log(w.Values[1] / truth[1])}
		hmmtest.Near(t, fmt.Sprint(truth), logRatios, []float64{0, 0}, 0.08)
	}
}
