package fit_test

import (
	"math"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/series"
)

// unevenChain draws lasting states that are entered at very different rates, and leaves out their emissions.
func unevenChain(random hmmtest.Source, states int) (p model.Params) {
	for k := range states {
		row := make([]float64, states)
		for to := range row {
			row[to] = math.Pow(random.ExpFloat64(), 2)
		}
		floats.Scale(0.1/floats.Sum(row), row)
		row[k] += 0.9
		p.Start, p.Transition = append(p.Start, 1/float64(states)), append(p.Transition, row)
	}
	return p
}

func unequalGaussians(seed, states, rows int) (model.Params, *series.Data) {
	random := hmmtest.Seeded(seed)
	p := unevenChain(random, states)
	var means, variances []float64
	for range 2 * states {
		means, variances = append(means, 3*random.NormFloat64()), append(variances, math.Exp(3*random.Float64()-2))
	}
	p.Emission.Type, p.Emission.Covariance = emission.Gaussian, emission.Diagonal
	p.Emission.Fields = map[string]emission.Tensor{
		"means": {Shape: []int{states, 2}, Values: means}, "covariances": {Shape: []int{states, 2}, Values: variances},
	}
	return p, random.Sample(p, rows)
}

// rareSymbols gives each state Zipf's law over its own order of the symbols.
func rareSymbols(seed, states, symbols, rows int) (model.Params, *series.Data) {
	random := hmmtest.Seeded(seed)
	p := unevenChain(random, states)
	var table []float64
	for range states {
		row := make([]float64, symbols)
		for rank, symbol := range random.Perm(symbols) {
			row[symbol] = 1 / float64(rank+1)
		}
		floats.Scale(1/floats.Sum(row), row)
		table = append(table, row...)
	}
	for symbol := range symbols {
		p.Emission.Symbols = append(p.Emission.Symbols, strconv.Itoa(symbol))
	}
	p.Emission.Type = emission.Discrete
	p.Emission.Fields = map[string]emission.Tensor{"probabilities": {Shape: []int{states, symbols}, Values: table}}
	return p, random.Sample(p, rows)
}

func defaultsFor(p model.Params) fit.Request {
	o := fit.Defaults()
	o.Emission, o.States = p.Emission.Spec, len(p.Start)
	return o
}

func TestLargeModelsReachAFitFromTheTruth(t *testing.T) {
	for name, draw := range map[string]func(seed int) (model.Params, *series.Data){
		"many states":  func(seed int) (model.Params, *series.Data) { return unequalGaussians(seed, 24, 8000) },
		"many symbols": func(seed int) (model.Params, *series.Data) { return rareSymbols(seed, 3, 3000, 20000) },
	} {
		for seed := range 2 {
			p, data := draw(seed)
			o := defaultsFor(p)
			got := solved(t, data, o)
			o.Initial = p
			if short := solved(t, data, o).LogLikelihood - got.LogLikelihood; short > 10 {
				t.Errorf("%s, seed %d: %.0f nats short", name, seed, short)
			}
			if len(got.Restarts) != 10 || warned(got, "optimum_found_once") {
				t.Errorf("%s, seed %d: restarts %v drew %v", name, seed, got.Restarts, got.Warnings)
			}
			for _, restart := range got.Restarts {
				if restart.Objective != restart.LogLikelihood {
					t.Errorf("%s: a restart has a prior that was not asked for: %+v", name, restart)
				}
			}
		}
	}
}

// On few rows the estimates of moves are rough, and climbs alone end some nats short.
func TestSmallDataIsSearchedByAttemptsToo(t *testing.T) {
	p, data := unequalGaussians(5, 10, 200)
	o := defaultsFor(p)
	o.Restarts, o.MaxIterations = 2, 40
	got := solved(t, data, o)
	o.Initial = p
	if short := solved(t, data, o).LogLikelihood - got.LogLikelihood; short > 1 {
		t.Errorf("%.1f nats short of a fit from the truth", short)
	}
}

// States that only fit noise have no optimum that two restarts would both find.
func TestRestartsThatEndFarApartDrawAWarning(t *testing.T) {
	p, data := rareSymbols(1, 1, 60, 6000)
	o := defaultsFor(p)
	o.States, o.Restarts, o.MaxIterations = 12, 2, 60
	if r := solved(t, data, o); !warnedOf(r, "optimum_found_once", "the next ended") {
		t.Errorf("restarts %v drew %v", r.Restarts, r.Warnings)
	}
}

func TestEveryFamilyClimbs(t *testing.T) {
	for _, family := range hmmtest.All {
		if !family.Dwell {
			t.Run(family.String(), func(t *testing.T) {
				_, data := regimes(family, 3, 6400, 1, 900) // even with their gaps, too many rows for random starts and moves to follow
				o := options(family, 12)
				o.MaxIterations = 20
				solved(t, data, o)
			})
		}
	}
}

func TestClimbsAreDelegatedWhole(t *testing.T) {
	defer fit.DelegateEverything()()
	p, data := unequalGaussians(1, 12, 4000)
	checkDelegation(t, data, defaultsFor(p))
	p, data = rareSymbols(1, 3, 2000, 30000)
	o := defaultsFor(p)
	o.Restarts, o.MaxIterations = 3, 30
	checkDelegation(t, data, o)
}
