package transition_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/simplex"
	"github.com/hmmd/hmmd/internal/transition"
)

// randomChain leaves each state at about some rate.
func randomChain(random *rand.Rand, states int, rate float64) transition.Matrix {
	a := transition.Matrix{Values: make([]float64, states*states), States: states}
	for i := range states {
		for j := range states {
			a.Row(i)[j] = rate * (0.02 + random.Float64()) / float64(states)
		}
		a.Row(i)[i] = 1 - a.Leaving(i)
	}
	return a
}

func TestBothStationaryDistributionsAgree(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, rate := range []float64{0.9, 1e-8, 1e-150, 1e-300} {
		for states := 1; states < 8; states++ {
			a, got := randomChain(random, states, rate), make([]float64, states)
			a.IrreducibleStationary(got, make([]float64, states*states))
			want, err := a.Stationary(nil, a.Row(0))
			hmmtest.OK(t, err)
			hmmtest.Near(t, "the stationary distribution", got, want, 1e-11)
		}
	}
}

func TestNoChangeOfOneMoveImprovesTheStationaryEstimate(t *testing.T) {
	for name, c := range map[string]struct {
		rows, sequences, rate float64
		firstState, held      bool
	}{
		"one long sequence":      {rows: 500, sequences: 1, rate: 0.2, firstState: true},
		"a switch or so":         {rows: 1e7, sequences: 1, rate: 1e-7, firstState: true},
		"many pairs":             {rows: 5000, sequences: 5000, rate: 0.5},
		"many short, sticky":     {rows: 2e4, sequences: 5000, rate: 1e-3},
		"all begin in one state": {rows: 2e4, sequences: 5000, rate: 0.05, firstState: true},
		"a held entry":           {rows: 300, sequences: 100, rate: 0.3, held: true},
	} {
		random := rand.New(rand.NewPCG(3, 4))
		for states := 2; states < 7; states++ {
			a, old := randomChain(random, states, c.rate), randomChain(random, states, c.rate)
			counts := transition.StationaryCounts{
				Starts: make([]float64, states), Moves: transition.Matrix{Values: slices.Clone(a.Values), States: states},
				Fixed: make([]bool, states*states), Bound: func(int, []float64) {},
			}
			floats.Scale(c.rows/float64(states), counts.Moves.Values)
			for k := 0; k < states && (k == 0 || !c.firstState); k++ {
				counts.Starts[k] = random.Float64()
			}
			floats.Scale(c.sequences/floats.Sum(counts.Starts), counts.Starts)
			if c.held {
				counts.Fixed[1] = true
				copy(old.Row(0), a.Row(0))
			}
			held := a.Values[1]
			hmmtest.OK(t, counts.Maximise(nil, a, old))
			if c.held && a.Values[1] != held {
				t.Errorf("%s: %v became %v", name, held, a.Values[1])
			}
			if gain := bestNearby(t, counts, a) - stationaryObjective(t, counts, a); !(gain < 1e-6) {
				t.Errorf("%s, %d states: %g nats were left", name, states, gain)
			}
		}
	}
}

func stationaryObjective(t *testing.T, c transition.StationaryCounts, a transition.Matrix) (sum float64) {
	stationary, err := a.Stationary(nil, a.Row(0))
	hmmtest.OK(t, err)
	for k, count := range c.Starts {
		sum += count * math.Log(stationary[k])
	}
	for i, count := range c.Moves.Values {
		sum += count * math.Log(a.Values[i])
	}
	return sum
}

// bestNearby scales each free entry in turn.
func bestNearby(t *testing.T, c transition.StationaryCounts, a transition.Matrix) float64 {
	best := math.Inf(-1)
	for i := range a.Values {
		for _, factor := range []float64{0.9, 0.99, 0.999, 1.001, 1.01, 1.1} {
			changed, from := transition.Matrix{Values: slices.Clone(a.Values), States: a.States}, i/a.States
			if !c.Fixed[i] {
				changed.Values[i] *= factor
			}
			simplex.Estimate(changed.Row(from), changed.Row(from), c.Fixed[from*a.States:], 0, 0)
			best = max(best, stationaryObjective(t, c, changed))
		}
	}
	return best
}
