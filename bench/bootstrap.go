package main

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hmmd/hmmd/api"
)

// leaving is the probability that a row ends a stay.
const leaving = 0.1

// regimeSeries is a kind of short series.
type regimeSeries struct {
	name   string
	family api.EmissionType
	levels []float64 // the rate of each state, or its mean in standard deviations
	tested int       // the number of states that is fitted
	runs   int
}

func (r regimeSeries) request(random *rand.Rand, f fields) request {
	const rows = 100
	state, observations := random.IntN(len(r.levels)), make([]float64, rows)
	for row := range observations {
		if len(r.levels) > 1 && random.Float64() < leaving {
			state = (state + 1 + random.IntN(len(r.levels)-1)) % len(r.levels)
		}
		observations[row] = r.levels[state] + random.NormFloat64()
		if r.family == api.EmissionTypePoisson {
			observations[row] = distuv.Poisson{Lambda: r.levels[state], Src: random}.Rand()
		}
	}
	f["emission_type"], f["n_hidden_states"], f["observations"], f["seed"] = r.family, r.tested, observations, random.Int32()
	return request{mediaType: "application/json", body: marshal(f)}
}

// bootstrap times refits, and counts how often the test rejects a number of states that is true, and one that is too small.
func bootstrap(b *bench) {
	const (
		replicates = 19 // the fewest with which a p-value can be 0.05; more give the same level, and a little more power
		level      = 0.05
	)
	counts, gaussian := api.EmissionTypePoisson, api.EmissionTypeGaussian
	b.serve(func(s *service) {
		heading("three states, 100 counts", "seconds")
		three := regimeSeries{family: counts, levels: []float64{13, 20, 30}, tested: 3}
		for _, f := range []fields{{"n_bootstrap": 1000}, {"n_test_samples": 99}} {
			name := string(marshal(f))
			b.row("`"+name+"`", s.fastest(s.fit(three.request(rand.New(rand.NewPCG(b.seed, 0)), f), 60)))
		}

		heading("100 rows", "true states", "tested states", "runs", "rejected at 5%, %", "failed replicates")
		for i, series := range []regimeSeries{
			{"Poisson, rate 10", counts, []float64{10}, 1, 300},
			{"Gaussian", gaussian, []float64{0}, 1, 300},
			{"Poisson, rates 10 and 20", counts, []float64{10, 20}, 2, 200},
			{"Gaussian, means 0 and 3", gaussian, []float64{0, 3}, 2, 200},
			{"Poisson, rates 10 and 15", counts, []float64{10, 15}, 1, 50},
			{"Gaussian, means 0, 3 and 6", gaussian, []float64{0, 3, 6}, 2, 50},
		} {
			random, rejected, failed := rand.New(rand.NewPCG(b.seed, uint64(1+i))), 0, 0
			for range series.runs {
				var done api.Job
				if !s.do(s.fit(series.request(random, fields{"n_test_samples": replicates}), 60), &done) {
					return
				}
				failed += done.Result.LikelihoodRatioTest.NFailed
				if done.Result.LikelihoodRatioTest.PValue <= level {
					rejected++
				}
			}
			fmt.Printf("| %s | %d | %d | %d | %.1f | %d |\n",
				series.name, len(series.levels), series.tested, series.runs, 100*float64(rejected)/float64(series.runs), failed)
		}
	})
}

// percentiles counts how often the bootstrap's 95% intervals hold the truth, over both states of a model.
func percentiles(b *bench) {
	const runs, replicates = 300, 199
	b.serve(func(s *service) {
		heading("100 rows", "rates or means covered, %", "stay probabilities covered, %")
		for i, series := range []regimeSeries{
			{"Poisson, rates 10 and 20", api.EmissionTypePoisson, []float64{10, 20}, 2, runs},
			{"Gaussian, means 0 and 3", api.EmissionTypeGaussian, []float64{0, 3}, 2, runs},
		} {
			random, levels, stays := rand.New(rand.NewPCG(b.seed, uint64(1+i))), 0.0, 0.0
			for range series.runs {
				var done struct {
					Result struct {
						Bootstrap struct{ Lower, Upper intervalEnds }
					}
				}
				if !s.do(s.fit(series.request(random, fields{"n_bootstrap": replicates}), 60), &done) {
					return
				}
				lower, upper := done.Result.Bootstrap.Lower, done.Result.Bootstrap.Upper
				for k, truth := range series.levels {
					if lower.level(k) <= truth && truth <= upper.level(k) {
						levels++
					}
					if lower.Transition[k][k] <= 1-leaving && 1-leaving <= upper.Transition[k][k] {
						stays++
					}
				}
			}
			b.row(series.name, 100*levels/(2*runs), 100*stays/(2*runs))
		}
	})
}

// intervalEnds is part of the lower or upper ends of a bootstrap. An unknown end reads as 0.
type intervalEnds struct {
	Transition [][]float64
	Emission   struct{ Rates, Means [][]float64 }
}

func (e intervalEnds) level(state int) float64 {
	return slices.Concat(e.Emission.Rates, e.Emission.Means)[state][0]
}
