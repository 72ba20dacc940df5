package inference_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

func drawPaths(t testing.TB, in *inference.Inference, count int) [][]uint16 {
	t.Helper()
	paths, err := in.DrawPaths(nil, inference.Draws{Count: count, Seed: 1})
	hmmtest.OK(t, err)
	return paths
}

// expectCount fails if a count is far out in either tail of its binomial distribution.
func expectCount(t *testing.T, what any, count, trials int, probability float64) {
	t.Helper()
	const tail = 1e-8
	binomial := distuv.Binomial{N: float64(trials), P: min(probability, 1)}
	if binomial.CDF(float64(count)) < tail || 1-binomial.CDF(float64(count-1)) < tail {
		t.Fatalf("%v: drawn %d times, where %.1f are expected", what, count, float64(trials)*probability)
	}
}

// expectPosterior enumerates every path through some data. The draws are of its last rows, or of all.
func expectPosterior(t *testing.T, p model.Params, data *series.Data, draws [][]uint16) {
	t.Helper()
	states, reference, skipped := len(p.Start), hmmtest.NewReference(p, data), data.Len()-len(draws[0])
	total, want, got := floats.Sum(reference.Enumerate().Scores), map[string]float64{}, map[string]int{}
	key := func(path []uint16) (text string) {
		for _, state := range path {
			text += string(rune('0' + state))
		}
		return text
	}
	for number := range int(math.Pow(float64(states), float64(data.Len()))) {
		path := make([]uint16, data.Len())
		for row := range path {
			path[row], number = uint16(number%states), number/states
		}
		want[key(path[skipped:])] += math.Exp(floats.Sum(reference.Joints(path)) - total)
	}
	for _, path := range draws {
		got[key(path)]++
	}
	for path, probability := range want {
		expectCount(t, path, got[path], len(draws), probability)
	}
}

func TestDrawnPathsHaveThePosteriorsFrequencies(t *testing.T) {
	const draws = 10_000
	for _, family := range hmmtest.All {
		for seed := range 3 {
			t.Run(fmt.Sprint(family, "/", seed), func(t *testing.T) {
				random := hmmtest.Seeded(seed)
				p := random.Model(family, 2+seed%2, 0.2*float64(seed))
				data := random.Patchy(p, [][]int{{6}, {4, 1}, {3, 3}}[seed]...)
				expectPosterior(t, p, data, drawPaths(t, bind(t, p, data), draws))
			})
		}
	}
}

func TestDrawnPathsOfRicherChainsHaveThePosteriorsFrequencies(t *testing.T) {
	const draws, rows, past = 20_000, 6, 2
	for seed := range 6 {
		random, states, zeros := hmmtest.Seeded(seed), 2+seed%2, 0.2*float64(seed%3)
		for i, p := range []model.Params{
			random.Model(hmmtest.Poisson, states, zeros),
			random.Model(hmmtest.Discrete.SemiMarkov(), states, zeros),
			random.WithLogit(random.Model(hmmtest.Discrete, states, zeros), "x", "y"),
			random.Model(hmmtest.Scalar.Lagged(1), states, zeros),
		} {
			t.Run(fmt.Sprint(i, "/", seed), func(t *testing.T) {
				data := random.Patchy(p, rows)
				expectPosterior(t, p, data, drawPaths(t, bind(t, p, data), draws))

				first := bind(t, p, data.Select([]series.Span{{To: past}}))
				filtered, err := first.Filter(nil, false)
				hmmtest.OK(t, err)
				start, err := inference.ContinuedStart(nil, first.Model, filtered.Ends)
				hmmtest.OK(t, err)
				continued, err := inference.Bind(nil, first.Model, data.Select([]series.Span{{From: past, To: rows}}), start)
				hmmtest.OK(t, err)
				expectPosterior(t, p, data, drawPaths(t, continued, draws))
			})
		}
	}
}

// The filter all but rules out the first state at the outlier, and the rows after it show that the chain never left.
func TestDrawsFollowAStateThatTheFilterHadLost(t *testing.T) {
	p := scalar([]float64{1, 0}, [][]float64{{0.7, 0.3}, {0, 1}}, 0, 1)
	for _, outlier := range []float64{2000, 1e5} {
		data := hmmtest.Table([]float64{0, 0.5, outlier, 1 - outlier, 0.5, 1})
		expectPosterior(t, p, data, drawPaths(t, bind(t, p, data), 20_000))
	}
}

func TestAHugeReadingChangesNoDraw(t *testing.T) {
	p := scalar([]float64{0.3, 0.3, 0.4}, hmmtest.Sticky(3, 0.1), 0, 3, 6)
	copy(p.Emission.Fields["covariances"].Values, []float64{1, 1.5, 2})
	data := hmmtest.Seeded(1).Sample(p, 1100)
	draw := func(reading float64) [][]uint16 {
		data.Columns[0].Values[5], data.Columns[0].Values[1023] = reading, reading
		return drawPaths(t, bind(t, p, data), 20)
	}
	if !slices.EqualFunc(draw(300), draw(-1e140), slices.Equal) {
		t.Error("the draws differ")
	}
}

// Forty states have shorter blocks than the densities do.
func TestDrawsThroughManyBlocksHaveThePosteriorsMarginals(t *testing.T) {
	const draws = 1000
	random := hmmtest.Seeded(1)
	for i, p := range []model.Params{
		spaced(banded(3, 1), 1), spaced(leftToRight(4, 2000), 0.3), spaced(banded(40, 39), 1),
		random.WithLogit(spaced(banded(3, 2), 1), "x"), random.Model(hmmtest.Poisson.SemiMarkov(), 2, 0),
	} {
		in, states := bind(t, p, random.Patchy(p, 1024, 1, 1100)), len(p.Start)
		want, err := in.Probabilities(nil)
		hmmtest.OK(t, err)
		counts := make([]int, len(want))
		for _, path := range drawPaths(t, in, draws) {
			for row, state := range path {
				counts[row*states+int(state)]++
			}
		}
		for cell, count := range counts {
			expectCount(t, [...]int{i, cell / states, cell % states}, count, draws, want[cell])
		}
	}
}

func TestDrawsDependOnTheSeedAndNotOnTheWorkers(t *testing.T) {
	p := spaced(banded(3, 2), 1)
	in := bind(t, p, hmmtest.Seeded(1).Patchy(p, slices.Repeat([]int{90}, 40)...))
	want := drawPaths(t, in, 20)
	wantChanges, err := in.ChangePoints(nil, want[0], inference.Draws{Count: 20, Seed: 1}, 0.5)
	hmmtest.OK(t, err)
	for _, seed := range []int64{1, 2} {
		hmmtest.OK(t, pool.New(4).Run(t.Context(), func(w *pool.Worker) error {
			draws := inference.Draws{Count: 20, Seed: seed}
			paths, err := in.DrawPaths(w, draws)
			if err != nil {
				return err
			}
			changes, err := in.ChangePoints(w, want[0], draws, 0.5)
			if slices.EqualFunc(paths, want, slices.Equal) != (seed == 1) || cmp.Equal(changes, wantChanges) != (seed == 1) {
				t.Errorf("seed %d is wrongly like or unlike seed 1", seed)
			}
			return err
		}))
	}
}

func TestImpossibleDataHasNoDraws(t *testing.T) {
	p := hmmtest.Seeded(1).Model(hmmtest.Poisson, 1, 0)
	clear(p.Emission.Fields["rates"].Values)
	data := hmmtest.Seeded(1).Sample(p, 3)
	data.Columns[0].Values[1] = 1
	_, err := bind(t, p, data).DrawPaths(nil, inference.Draws{Count: 1})
	hmmtest.Refused(t, err, fault.Impossible, "row 1")
}

// BenchmarkChangePoints times 1,000 draws and their matching on one worker, by the length of a stay.
func BenchmarkChangePoints(b *testing.B) {
	const rows, draws = 20_000, 1000
	for _, stay := range []float64{2, 20, 2000} {
		b.Run(fmt.Sprint(stay), func(b *testing.B) {
			p := spaced(hmmtest.Chain(3, func(from, to int) float64 { return map[bool]float64{true: 2 * (stay - 1), false: 1}[from == to] }), 2)
			in := bind(b, p, hmmtest.Seeded(1).Sample(p, rows))
			path, err := in.Viterbi(nil)
			hmmtest.OK(b, err)
			for b.Loop() {
				_, err := in.ChangePoints(nil, path.States, inference.Draws{Count: draws}, 0.95)
				hmmtest.OK(b, err)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/rows/draws, "ns/row/draw")
		})
	}
}
