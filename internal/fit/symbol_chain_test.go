package fit_test

import (
	"math/rand/v2"
	"testing"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/series"
	"github.com/hmmd/hmmd/internal/simplex"
)

func TestADefaultFitFindsIslandsThatDifferOnlyInHowOftenGFollowsC(t *testing.T) {
	const rows, period, island, c, g = 60000, 10000, 1000, 1, 2
	even, depleted := simplex.NewSampler([]float64{1, 1, 1, 1}), simplex.NewSampler([]float64{6, 6, 1, 6})
	random, bases := rand.New(rand.NewPCG(1, 1)), make([]float64, rows)
	for row := 1; row < rows; row++ {
		next := even
		if bases[row-1] == c && row%period >= island {
			next = depleted
		}
		bases[row] = float64(next.Draw(random))
	}
	request := fit.Defaults()
	request.Emission, request.States = emission.Spec{Type: emission.Discrete, Order: 1}, 2
	data := &series.Data{Ends: []int{rows}, Columns: []series.Column{{Values: bases, Symbols: []string{"A", "C", "G", "T"}}}}
	plan, err := newPlan(data, request)
	hmmtest.OK(t, err)
	result, err := plan.Run(nil, new(fit.Progress))
	hmmtest.OK(t, err)
	states, rare := result.Diagnostics.States, 0
	if states[1].Occupancy < states[0].Occupancy {
		rare = 1
	}
	e := &result.Model.Emission
	hmmtest.Near(t, "the islands' share, and G after C in and out of them",
		[]float64{states[rare].Occupancy, e.Block(rare)[4*c+g], e.Block(1 - rare)[4*c+g]}, []float64{0.1, 0.25, 1.0 / 19}, 0.03)
}
