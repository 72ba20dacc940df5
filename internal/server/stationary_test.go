package server

import (
	"math"
	"strings"
	"testing"

	"github.com/hmmd/hmmd/api"
)

const stationaryFit = `{"emission_type": "poisson", "n_hidden_states": 2, "start_type": "stationary", "observations": [9, 8, 9, 7, 0, 1, 0, 0, 1, 1, 0, 2, 8, 9]`

func (s *testServer) expectStationary(start []float64, m api.Model) {
	s.Helper()
	s.expectNear("the first state's probability", start[0], m.Transition[1][0]/(m.Transition[0][1]+m.Transition[1][0]))
}

func TestAStationaryStartHoldsInEveryCall(t *testing.T) {
	s := newTestServer(t)
	fit := call[api.Job](s, "POST /fit", stationaryFit+"}", 200).Result
	s.expectStationary(fit.Model.Start, fit.Model)
	bare := fit.Model
	bare.Start = nil
	for _, path := range []string{s.store(encoded(fit.Model)), s.store(encoded(bare))} {
		for name, more := range map[string]string{"score": "", "decode": "", "filter": "", "diagnose": "", "forecast": `, "horizon": 1`} {
			used := call[struct{ Start api.StartUsed }](s, "POST "+path+"/"+name, `{"observations": [0, 1, 7]`+more+"}", 200).Start
			s.expectStationary(used.Probabilities, fit.Model)
		}
		for _, batch := range []string{`{"observations": [9, 9, 8, 9, 9, 8]}`, `{"sequences": [[0], [1], [0]]}`} {
			child := call[api.StoredModel](s, "POST "+path+"/update", batch, 201).Model
			s.expectStationary(child.Start, *child)
			if child.StartType == nil || math.Abs(child.Start[0]-fit.Model.Start[0]) < 0.01 {
				t.Errorf("after %s, the start is %v", batch, child.Start)
			}
		}
	}
}

func TestWhatContradictsAStationaryStartIsRefusedByName(t *testing.T) {
	s := newTestServer(t)
	const model = `{"emission_type": "poisson", "start_type": "stationary", "emission": {"rates": [[1], [5]]}`
	for _, c := range []struct{ call, body, mention string }{
		{"fit", stationaryFit + `, "initial_params": {"start": [0.5, 0.5]}`, "start in initial_params"},
		{"fit", stationaryFit + `, "fixed": ["start"]`, "fixed"},
		{"fit", stationaryFit + `, "pseudocounts": {"start": 1}`, "pseudocounts.start"},
		{"fit", stationaryFit + `, "topology": "left_to_right"`, "topology"},
		{"fit", stationaryFit + `, "dwell": "negative_binomial"`, "dwell"},
		{"fit", stationaryFit + `, "initial_params": {"transition": [[1, 0], [0.5, 0.5]]}`, "state 0 from reaching state 1"},
		{"fit", strings.Replace(stationaryFit, "stationary", "steady", 1), "estimated or stationary"},
		{"models", model + `, "transition": [[0.5, 0.5], [0, 1]]`, "state 1 from reaching state 0"},
		{"models", model + `, "transition": [[0.9, 0.1], [0.3, 0.7]], "start": [0.5, 0.5]`, "makes it 0.75"},
		{"models", model + `, "transition": [[0, 1], [1, 0]], "dwell": {"means": [2, 3], "sizes": [1, 2]}`, "dwell"},
	} {
		problem := call[api.Problem](s, "POST /"+c.call, c.body+"}", 422)
		if !strings.Contains(problem.Detail, c.mention) || !strings.Contains(problem.Detail, "start_type") {
			t.Errorf("%s: %s", c.body, problem.Detail)
		}
	}
}
