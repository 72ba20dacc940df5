package server

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/hmmtest"
)

// In this model state 0 is left at log-odds of −1 + x, and state 1 at −2 − x/2. Its means follow x, and its seasons.
const switchingRegression = `{"emission_type": "gaussian", "start": [1, 0],
	"transition": [[0.7310585786300049, 0.2689414213699951], [0.11920292202211755, 0.8807970779778823]],
	"transition_covariates": {"terms": ["x"], "variables": [{"name": "x", "typical": 0, "min": -2, "max": 2}], "slopes": [[[0], [1]], [[-0.5], [0]]]},
	"emission_covariates": {"terms": ["x", "season"], "slopes": [[[2, 0]], [[-1, 5]]],
		"variables": [{"name": "x", "typical": 0, "min": -2, "max": 2}, {"name": "season", "values": ["dry", "wet"], "typical": "dry"}]},
	"emission": %s}`

const (
	plainEmission  = `{"covariance_type": "diagonal", "means": [[0], [10]], "covariances": [[1], [4]]}`
	laggedEmission = `{"covariance_type": "diagonal", "ar_order": 1, "intercepts": [[0], [10]], "coefficients": [[[[0.5]]], [[[0.5]]]], "covariances": [[1], [4]]}`
)

func switchingAt(x float64, season string) (matrix [][]float64, means []float64) {
	up, down := 1/(1+math.Exp(1-x)), 1/(1+math.Exp(2+x/2))
	return [][]float64{{1 - up, up}, {down, 1 - down}}, []float64{2 * x, 10 - x + map[string]float64{"wet": 5}[season]}
}

// The reference goes through every path of states, along each of which a row is Gaussian.
func TestForecastsAndSamplesFollowTheirCovariates(t *testing.T) {
	const copies = 10_000
	s := newTestServer(t, func(c *Config) { c.Service.Limits.Sequences = copies })
	xs, seasons := []float64{1.5, -2, 0.5}, []string{"wet", "dry", "wet"}
	for emission, lag := range map[string]float64{plainEmission: 0, laggedEmission: 0.5} {
		path := "POST " + s.store(fmt.Sprintf(switchingRegression, emission))
		inOne, means, squares := make([]float64, 3), make([]float64, 3), make([]float64, 3)
		var extend func(step, state int, probability, mean, variance float64)
		extend = func(step, state int, probability, mean, variance float64) {
			for k := 0; k < 2 && step < len(xs); k++ {
				matrix, own := switchingAt(xs[step], seasons[step])
				p, mean, variance := probability*matrix[state][k], lag*mean+own[k], lag*lag*variance+float64(1+3*k)
				inOne[step], means[step], squares[step] = inOne[step]+p*float64(k), means[step]+p*mean, squares[step]+p*(variance+mean*mean)
				extend(step+1, k, p, mean, variance)
			}
		}
		extend(0, 0, 1, 3, 0)
		past := `"observations": [3], "covariates": {"x": [0], "season": ["dry"]}`
		future := `"horizon": 3, "future_covariates": ` + encoded(map[string]any{"x": xs, "season": seasons})
		continuation := call[api.Filtering](s, path+"/filter", "{"+past+"}", 200).Sequences[0].Continuation
		for _, origin := range []string{past, `"continuation": "` + continuation + `"`} {
			for i, step := range call[api.Forecast](s, path+"/forecast", "{"+origin+","+future+"}", 200).Sequences[0].Steps {
				hmmtest.Near(t, "forecast", []float64{step.StateProbabilities[1], *step.Means[0], *step.Variances[0]},
					[]float64{inOne[i], means[i], squares[i] - means[i]*means[i]}, 1e-12)
			}
		}
		s.expectRefusal(path+"/forecast", "{"+past+`, "horizon": 3}`, `future_covariates must give "x"`)
		s.expectRefusal(path+"/forecast", "{"+past+","+strings.Replace(future, "3", "2", 1)+"}", "has 3 entries, not one for each of the 2 rows")
		s.expectRefusal(path+"/sample", `{"length": 3}`, `covariates must give "x"`)

		// A first row in state 0 with x = 0.75 has the mean 1.5, and so an autoregression rests at 3.
		sample := call[struct {
			Sequences []struct{ Observations, States []float64 }
		}](s, path+"/sample", encoded(map[string]any{"lengths": slices.Repeat([]int{4}, copies), "covariates": map[string]any{
			"x": slices.Repeat(append([]float64{0.75}, xs...), copies), "season": slices.Repeat(append([]string{"dry"}, seasons...), copies),
		}}), 200)
		for i := range xs {
			var state, mean float64
			for _, sequence := range sample.Sequences {
				state, mean = state+sequence.States[1+i]/copies, mean+sequence.Observations[1+i]/copies
			}
			hmmtest.Near(t, "sample", []float64{state, mean / 10}, []float64{inOne[i], means[i] / 10}, 0.025)
		}
	}
}

func TestEffectsAreTheModelAtEachPoint(t *testing.T) {
	s := newTestServer(t)
	path := "POST " + s.store(fmt.Sprintf(switchingRegression, plainEmission)) + "/effects"
	for body, points := range map[string]int{
		`{"covariate": "x"}`: 50, `{"covariate": "x", "from": -9, "n_points": 3, "held": {"season": "wet"}}`: 3,
		`{"covariate": "season", "held": {"x": 1.5}}`: 2, `{"covariate": "season", "values": ["wet"]}`: 1,
	} {
		effects := call[api.Effects](s, path, body, 200)
		if len(effects.Values) != points {
			t.Fatalf("%s has the grid %v", body, effects.Values)
		}
		for i, value := range effects.Values {
			effects.Held[effects.Covariate] = value
			matrix, means := switchingAt(effects.Held["x"].(float64), effects.Held["season"].(string))
			up, down := matrix[0][1], matrix[1][0]
			hmmtest.Near(t, body, slices.Concat(slices.Concat(effects.Transition[i]...), effects.LongRun[i], []float64{*effects.Means[i][0][0], *effects.Means[i][1][0]}),
				slices.Concat(slices.Concat(matrix...), []float64{down / (up + down), up / (up + down)}, means), 1e-12)
		}
	}
	rest := call[api.Effects](s, "POST "+s.store(fmt.Sprintf(switchingRegression, laggedEmission))+"/effects", `{"covariate": "x", "values": [1]}`, 200).Means[0]
	hmmtest.Near(t, "resting levels", []float64{*rest[0][0], *rest[1][0]}, []float64{4, 18}, 1e-12)
	for body, mention := range map[string]string{
		`{}`: `must be one of the model's: "x", "season"`,
		`{"covariate": "x", "held": {"season": "hot"}}`: `"hot" is not a value of "season"`,
		`{"covariate": "x", "held": {"z": 1}}`:          `held has "z"`,
		`{"covariate": "x", "values": ["a"]}`:           "takes numbers",
		`{"covariate": "season", "n_points": 4}`:        "cannot go with",
		`{"covariate": "x", "n_points": 1}`:             "at least 2",
	} {
		s.expectRefusal(path, body, mention)
	}
}

func TestClocksAreCountedOn(t *testing.T) {
	const seasonal = `{"emission_type": "poisson", "start": [1], "transition": [[1]], "emission": {"rates": [[1]]}, "input": %s,
		"emission_covariates": {"terms": [%q], "variables": [%s], "slopes": [[[0, 1]]]}}`
	s := newTestServer(t)
	for _, c := range []struct {
		input, term, variable, table string
		phases                       []float64 // of the rows ahead, in cycles
		span                         float64   // of the grid of effects
	}{
		{`{}`, "cycle(hour/24)", `{"name": "hour", "typical": 0, "min": 0, "max": 23, "step": 1}`, "n,hour\n3,21\n1,22\n", []float64{23.0 / 24, 0, 1.0 / 24}, 23},
		{ // weekdays; day 0 was a Thursday
			`{"time_step": "1d", "closed_days": ["saturday", "sunday"]}`, "cycle(date/7)", `{"name": "date", "typical": 0, "min": 0, "max": 999, "time": true}`,
			"date,n\n2024-01-03,3\n2024-01-04,1\n", []float64{1.0 / 7, 4.0 / 7, 5.0 / 7}, 7,
		},
	} {
		path := s.store(fmt.Sprintf(seasonal, c.input, c.term, c.variable))
		continuation := decoded[api.Filtering](s, s.upload(path+"/filter", c.table), 200).Sequences[0].Continuation
		for _, forecast := range []api.Forecast{
			decoded[api.Forecast](s, s.upload(path+"/forecast?horizon=3", c.table), 200),
			call[api.Forecast](s, "POST "+path+"/forecast", `{"horizon": 3, "continuation": "`+continuation+`"}`, 200),
		} {
			for i, step := range forecast.Sequences[0].Steps {
				hmmtest.Near(t, c.term, []float64{*step.Means[0]}, []float64{math.Exp(math.Sin(2 * math.Pi * c.phases[i]))}, 1e-12)
			}
		}
		call[api.Sample](s, "POST "+path+"/sample", `{"length": 30}`, 200)
		if grid := call[api.Effects](s, "POST "+path+"/effects", `{"n_points": 2}`, 200).Values; grid[1].(float64)-grid[0].(float64) != c.span {
			t.Errorf("%s has the grid %v", c.term, grid)
		}
	}
}
