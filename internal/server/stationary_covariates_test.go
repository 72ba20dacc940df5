package server

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hmmd/hmmd/api"
)

// drivenCounts is a Poisson model whose moves are a logit of one covariate, with a stationary start.
type drivenCounts struct {
	rates      []float64
	intercepts [][]float64
	slopes     [][][]float64
}

// at gives the matrix at a covariate, and its stationary distribution, which it finds by squaring.
func (m drivenCounts) at(x float64) (matrix [][]float64, stationary []float64) {
	for from, intercepts := range m.intercepts {
		var row []float64
		for to, intercept := range intercepts {
			row = append(row, math.Exp(intercept+m.slopes[from][to][0]*x))
		}
		matrix = append(matrix, floats.ScaleTo(row, 1/floats.Sum(row), row))
	}
	power := slices.Clone(matrix)
	for range 30 {
		squared := make([][]float64, len(power))
		for from, row := range power {
			squared[from] = advanced(row, power)
		}
		power = squared
	}
	return matrix, power[0]
}

func advanced(probabilities []float64, matrix [][]float64) []float64 {
	next := make([]float64, len(probabilities))
	for from, p := range probabilities {
		floats.AddScaled(next, p, matrix[from])
	}
	return floats.ScaleTo(next, 1/floats.Sum(next), next)
}

// walk visits each row with the distribution of its state, which visit updates for what it emits.
func (m drivenCounts) walk(covariates [][]float64, visit func(sequence, row int, probabilities []float64)) {
	for sequence, xs := range covariates {
		_, probabilities := m.at(xs[0])
		for row, x := range xs {
			if row > 0 {
				matrix, _ := m.at(x)
				probabilities = advanced(probabilities, matrix)
			}
			visit(sequence, row, probabilities)
		}
	}
}

func (m drivenCounts) logLikelihood(counts, covariates [][]float64) (sum float64) {
	m.walk(covariates, func(sequence, row int, probabilities []float64) {
		for k, rate := range m.rates {
			probabilities[k] *= distuv.Poisson{Lambda: rate}.Prob(counts[sequence][row])
		}
		sum += math.Log(floats.Sum(probabilities))
	})
	return sum
}

func (m drivenCounts) sample(sequences, length int) (counts, covariates [][]float64) {
	random := rand.New(rand.NewPCG(5, 6))
	for range sequences {
		xs := make([]float64, length)
		for row := range xs {
			xs[row] = random.NormFloat64()
		}
		counts, covariates = append(counts, make([]float64, length)), append(covariates, xs)
	}
	m.walk(covariates, func(sequence, row int, probabilities []float64) {
		k := int(distuv.NewCategorical(probabilities, random).Rand())
		counts[sequence][row] = distuv.Poisson{Lambda: m.rates[k], Src: random}.Rand()
		clear(probabilities)
		probabilities[k] = 1
	})
	return counts, covariates
}

type drivenFit struct {
	Result struct {
		LogLikelihood float64 `json:"log_likelihood"`
		ModelID       string  `json:"model_id"`
		Converged     bool
		Model         struct {
			Emission struct{ Rates [][]float64 }
			Logit    struct {
				Intercepts [][]float64
				Slopes     [][][]float64
			} `json:"transition_covariates"`
		}
	}
}

func TestAStationaryStartFollowsTheCovariatesOfEachFirstRow(t *testing.T) {
	sticky := drivenCounts{[]float64{1, 12}, [][]float64{{0, -3.5}, {-3, 0}}, [][][]float64{{{0}, {1}}, {{-0.5}, {0}}}}
	three := drivenCounts{
		[]float64{1, 12, 40}, [][]float64{{0, -2, -2}, {-1, 0, -2}, {-2, -1, 0}},
		[][][]float64{{{0}, {1}, {0}}, {{-0.5}, {0}, {0.5}}, {{0}, {-1}, {0}}},
	}
	s := newTestServer(t)
	for _, c := range []struct {
		truth             drivenCounts
		sequences, length int
	}{{sticky, 1, 400}, {sticky, 600, 2}, {three, 100, 4}} {
		counts, covariates := c.truth.sample(c.sequences, c.length)
		data := fmt.Sprintf(`{"sequences": %s, "covariates": {"x": %s}`, encoded(counts), encoded(covariates))
		job := call[drivenFit](s, "POST /fit?wait=60", data+fmt.Sprintf(
			`, "emission_type": "poisson", "n_hidden_states": %d, "start_type": "stationary", "transition_covariates": ["x"]}`, len(c.truth.rates)), 200)
		fit := job.Result
		m := drivenCounts{slices.Concat(fit.Model.Emission.Rates...), fit.Model.Logit.Intercepts, fit.Model.Logit.Slopes}
		best := m.logLikelihood(counts, covariates)
		s.expectNear("the fit's log-likelihood", fit.LogLikelihood, best)
		s.expectNear("the score", *call[api.Scores](s, "POST /models/"+fit.ModelID+"/score", data+"}", 200).LogLikelihood, best)
		if !fit.Converged || best < c.truth.logLikelihood(counts, covariates) {
			t.Errorf("%d sequences: the fit stopped at %v", c.sequences, best)
		}
		for from, row := range m.intercepts {
			for to := range row {
				for _, coefficient := range []*float64{&row[to], &m.slopes[from][to][0]} {
					fitted := *coefficient
					for _, change := range []float64{-0.002, 0.002} {
						*coefficient = fitted + change
						if gain := m.logLikelihood(counts, covariates) - best; gain > 1e-5 {
							t.Errorf("%d sequences: the move from %d to %d leaves %g nats", c.sequences, from, to, gain)
						}
					}
					*coefficient = fitted
				}
			}
		}

		const blank = `{"observations": [null], "covariates": {"x": [1.5]}`
		_, want := m.at(1.5)
		filtered := call[api.Filtering](s, "POST /models/"+fit.ModelID+"/filter", blank+"}", 200)
		s.expectNear("the start of new data", filtered.Start.Probabilities[0], want[0])
		decoded := call[api.Decoding](s, "POST /models/"+fit.ModelID+"/decode", blank+"}", 200)
		s.expectNear("the path of one missing row", *decoded.Sequences[0].LogProbability, math.Log(slices.Max(want)))
	}
}
