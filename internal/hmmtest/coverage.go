package hmmtest

import (
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat/distuv"
)

// Experiment is a known model of two states, for counting how often intervals cover the truth.
type Experiment struct {
	Name string
	// Truth has the true quantities, by their paths in a reply.
	Truth map[string]float64

	family     string
	emit       func(s Source, state int, x float64) float64
	covariates bool // a standard normal x moves the emissions and the transitions
}

// The chain of every experiment where x is 0, and how x moves the log-odds of leaving each state.
var (
	leaving       = [2]float64{0.1, 0.2}
	leavingSlopes = [2]float64{0.8, -0.5}
)

// Experiments gives a Gaussian, a count and a covariate model. In each the states overlap.
func Experiments() []Experiment {
	withChain := func(truth map[string]float64) map[string]float64 {
		truth["transition.0.1"], truth["transition.1.0"] = leaving[0], leaving[1]
		truth["mean_stays.0"], truth["mean_stays.1"] = 1/leaving[0], 1/leaving[1]
		truth["long_run.0"] = leaving[1] / (leaving[0] + leaving[1])
		return truth
	}
	return []Experiment{{
		Name: "Gaussian", family: "gaussian",
		Truth: withChain(map[string]float64{
			"emission.means.0.0": 0, "emission.means.1.0": 3, "emission.covariances.0.0.0": 1, "emission.covariances.1.0.0": 2.25,
		}),
		emit: func(s Source, k int, _ float64) float64 { return 3*float64(k) + (1+0.5*float64(k))*s.NormFloat64() },
	}, {
		Name: "Poisson", family: "poisson",
		Truth: withChain(map[string]float64{"emission.rates.0.0": 2, "emission.rates.1.0": 7}),
		emit: func(s Source, k int, _ float64) float64 {
			return distuv.Poisson{Lambda: 2 + 5*float64(k), Src: s}.Rand()
		},
	}, {
		Name: "covariates", family: "gaussian", covariates: true,
		Truth: map[string]float64{
			"emission_covariates.intercepts.0.0": 0, "emission_covariates.intercepts.1.0": 3,
			"emission_covariates.slopes.0.0.0": 0.5, "emission_covariates.slopes.1.0.0": -0.5,
			"emission.covariances.0.0.0": 1, "emission.covariances.1.0.0": 1,
			"transition_covariates.intercepts.0.1": logOdds(leaving[0]), "transition_covariates.intercepts.1.0": logOdds(leaving[1]),
			"transition_covariates.slopes.0.1.0": leavingSlopes[0], "transition_covariates.slopes.1.0.0": leavingSlopes[1],
		},
		emit: func(s Source, k int, x float64) float64 { return 3*float64(k) + (0.5-float64(k))*x + s.NormFloat64() },
	}}
}

func logOdds(p float64) float64 { return math.Log(p / (1 - p)) }

// Request draws a sequence, and gives the fields of a default fit to it that includes uncertainty.
func (e Experiment) Request(s Source, rows int) map[string]any {
	observations, xs, state := make([]float64, rows), make([]float64, rows), 0
	for row := range rows {
		if e.covariates {
			xs[row] = s.NormFloat64()
		}
		if s.Float64() < 1/(1+math.Exp(-logOdds(leaving[state])-leavingSlopes[state]*xs[row])) {
			state = 1 - state
		}
		observations[row] = e.emit(s, state, xs[row])
	}
	request := map[string]any{"emission_type": e.family, "n_hidden_states": 2, "observations": observations, "include": []string{"uncertainty"}}
	if e.covariates {
		request["covariates"] = map[string]any{"x": xs}
		request["emission_covariates"], request["transition_covariates"] = []string{"x"}, []string{"x"}
	}
	return request
}

// At follows a path such as "emission.means.1.0" through decoded JSON. It gives NaN for null.
func At(value any, path string) float64 {
	for step := range strings.SplitSeq(path, ".") {
		if index, err := strconv.Atoi(step); err == nil {
			value = value.([]any)[index]
		} else {
			value = value.(map[string]any)[step]
		}
	}
	if value == nil {
		return math.NaN()
	}
	return value.(float64)
}

// Count adds 1 for each quantity whose interval holds the truth. A missing interval holds nothing.
func (e Experiment) Count(covered map[string]float64, lower, upper any) {
	for path, truth := range e.Truth {
		if At(lower, path) <= truth && truth <= At(upper, path) {
			covered[path]++
		}
	}
}
