package main

import (
	"fmt"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hmmd/hmmd/api"
)

// regimeSeries is a kind of short series whose states last about ten rows.
type regimeSeries struct {
	name   string
	family api.EmissionType
	levels []float64 // the rate of each state, or its mean in standard deviations
	tested int       // the number of states that is fitted
	runs   int
}

func (r regimeSeries) request(random *rand.Rand, f fields) request {
	const rows, leaving = 100, 0.1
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
