package server

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/hmmd/hmmd/api"
)

func TestTransitionCovariatesSurviveExportAndImport(t *testing.T) {
	var counts, hours []float64
	var sites []string
	for row := range 240 {
		counts = append(counts, float64(row%3+20*(row*row/97%2)))
		hours, sites = append(hours, float64(row%24)), append(sites, []string{"north", "south"}[row/7%2])
	}
	s := newTestServer(t)
	data := fmt.Sprintf(`"observations": %s, "covariates": {"hour": %s, "site": %s}`, encoded(counts), encoded(hours), encoded(sites))
	request := data + `, "n_hidden_states": 2, "transition_covariates": ["cycle(hour/24)", "site"]`
	fitted := s.fit(request)
	m, logit := fitted.Model, fitted.Model.TransitionCovariates
	if fitted.NParameters != 1+2*4+2 || strings.Join(logit.Features, " ") != "cos(hour/24) sin(hour/24) site=south" {
		t.Fatalf("got %d parameters and %s", fitted.NParameters, encoded(logit))
	}
	path := s.store(encoded(m))
	s.expectNear("the imported copy", *call[api.Scores](s, "POST "+path+"/score", "{"+data+"}", 200).LogLikelihood, fitted.LogLikelihood)
	initial := api.InitialParams{Start: m.Start, Transition: m.Transition, Emission: &m.Emission, TransitionCovariates: logit}
	s.expectNear("a fit that starts there", s.fit(request+`, "max_iterations": 0, "initial_params": `+encoded(initial)).LogLikelihood, fitted.LogLikelihood)

	// A row that can only be in state 0 and then one that can only be in state 1 show the move that the coefficients give.
	score := func(counts string) float64 {
		body := `{"start": [1, 0], "covariates": {"hour": [0, 6], "site": ["north", "south"]}, "observations": ` + counts + "}"
		return *call[api.Scores](s, "POST "+path+"/score", body, 200).LogLikelihood
	}
	rate, odds := m.Emission.Fields["rates"].Values[1], math.Exp(*logit.Intercepts[0][1]+logit.Slopes[0][1][1]+logit.Slopes[0][1][2])
	logFactorial, _ := math.Lgamma(41)
	s.expectNear("the move", score("[null, 40]"), math.Log(odds/(1+odds))+40*math.Log(rate)-rate-logFactorial)

	s.expectRefusal("POST "+path+"/update", "{"+data+"}", "transition_covariates")
	*logit.Intercepts[0][1]++
	s.expectRefusal("POST /models", encoded(m), "intercepts[0][1]")
	logit.Intercepts, logit.Slopes[1][1][0] = nil, 1
	s.expectRefusal("POST /models", encoded(m), "slopes[1][1]")
	logit.Slopes = logit.Slopes[:1]
	s.expectRefusal("POST /models", encoded(m), "2×2×3")
}
