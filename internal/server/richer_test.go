package server

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/budget"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/service"
	"github.com/hmmd/hmmd/internal/store/record"
)

// richer is a model of two states, and the fields that ask for a fit of its kind.
type richer struct {
	family, fields, emission, chain string
	parameters, lags                int
}

func (r richer) model() string {
	chain := cmp.Or(r.chain, `"transition": [[0.875, 0.125], [0.125, 0.875]]`)
	return fmt.Sprintf(`{"emission_type": %q, "start": [0.5, 0.5], %s, "emission": {%s}, "evidence": {"rows": [40, 60], "sequences": 1}}`, r.family, chain, r.emission)
}

var richerModels = map[string]richer{
	"student": {family: "student_t", parameters: 15, fields: `"covariance_type": "full"`,
		emission: `"covariance_type": "full", "means": [[0, 0], [5, 5]], "scales": [[[1, 0.5], [0.5, 1]], [[1, 0], [0, 2]]], "degrees_of_freedom": [1.5, 8]`},
	"mixture": {family: "gaussian", parameters: 13, fields: `"n_components": 2, "covariance_type": "diagonal"`,
		emission: `"covariance_type": "diagonal", "n_components": 2, "weights": [[0.25, 0.75], [0.5, 0.5]],
			"means": [[[0], [8]], [[4], [12]]], "covariances": [[[0.5], [0.5]], [[0.25], [1]]]`},
	"tied": {family: "gaussian", parameters: 10, fields: `"covariance_type": "tied"`,
		emission: `"covariance_type": "tied", "means": [[0, 0], [3, 3]], "covariances": [[1, 0.5], [0.5, 1]]`},
	"autoregression": {family: "gaussian", parameters: 11, lags: 2, fields: `"ar_order": 2`,
		emission: `"covariance_type": "full", "ar_order": 2, "intercepts": [[0], [4]],
			"coefficients": [[[[0.5], [0.25]]], [[[-0.5], [0.125]]]], "covariances": [[[1]], [[0.25]]]`},
	"mixed": {family: "mixed", parameters: 11, fields: `"column_types": ["gaussian", "discrete", "poisson"]`,
		emission: `"columns": [{"emission_type": "gaussian", "means": [[0], [3]], "covariances": [[1], [1]]},
			{"emission_type": "discrete", "symbols": ["no", "yes"], "probabilities": [[0.25, 0.75], [0.75, 0.25]]},
			{"emission_type": "poisson", "rates": [[1], [4]]}]`},
	"dwell": {family: "poisson", parameters: 7, fields: `"dwell": "negative_binomial"`, emission: `"rates": [[2], [12]]`,
		chain: `"transition": [[0, 1], [1, 0]], "dwell": {"means": [8, 16], "sizes": [6, 1]}`},
}

func eachRicher(t *testing.T, test func(s *testServer, name string, r richer)) {
	for name, r := range richerModels {
		t.Run(name, func(t *testing.T) { test(newTestServer(t), name, r) })
	}
}

// draw samples a stored model, and leaves row 50 missing.
func (s *testServer) draw(path string, seed int) []any {
	s.Helper()
	rows := call[api.Sample](s, "POST "+path+"/sample", fmt.Sprintf(`{"length": 300, "seed": %d}`, seed), 200).Sequences[0].Observations.([]any)
	rows[50] = nil
	return rows
}

func observing(rows any, members string) string {
	return `{"observations": ` + encoded(rows) + members + "}"
}

func (s *testServer) scoreOf(path string, rows any) float64 {
	s.Helper()
	return *call[api.Scores](s, "POST "+path+"/score", observing(rows, ""), 200).LogLikelihood
}

func (s *testServer) expectNear(what string, got, want float64) {
	s.Helper()
	hmmtest.Near(s.TB, what, []float64{got}, []float64{want}, 1e-9)
}

func TestRicherModelsAreFittedAndImported(t *testing.T) {
	eachRicher(t, func(s *testServer, _ string, r richer) {
		truth := s.store(r.model())
		rows, fields := s.draw(truth, 1), fmt.Sprintf(`, "emission_type": %q, "n_hidden_states": 2, %s`, r.family, r.fields)
		fitted := call[api.Job](s, "POST /fit?wait=600", observing(rows, fields), 200).Result
		if fitted.LogLikelihood < s.scoreOf(truth, rows) || fitted.NParameters != r.parameters || fitted.NObservations != 299-2*r.lags {
			s.Errorf("got %v with %d parameters and %d rows", fitted.LogLikelihood, fitted.NParameters, fitted.NObservations)
		}
		s.expectNear("the imported copy", s.scoreOf(s.store(encoded(fitted.Model)), rows), fitted.LogLikelihood)

		m := fitted.Model
		initial := api.InitialParams{Start: m.Start, Transition: m.Transition, Emission: &m.Emission, Dwell: m.Dwell}
		again := call[api.Job](s, "POST /fit?wait=600", observing(rows, fields+`, "max_iterations": 0, "initial_params": `+encoded(initial)), 200).Result
		s.expectNear("a fit that starts there", again.LogLikelihood, fitted.LogLikelihood)
	})
}

func TestRicherModelsAnswerEveryCall(t *testing.T) {
	eachRicher(t, func(s *testServer, name string, r richer) {
		path := s.store(r.model())
		rows := s.draw(path, 1)
		scores := call[api.Scores](s, "POST "+path+"/score", observing(rows, `, "include": ["log_densities"]`), 200)
		for row, density := range scores.Sequences[0].LogDensities {
			if leftOut := row < r.lags || 50 <= row && row <= 50+r.lags; leftOut != (density == nil) {
				s.Errorf("row %d has the log-density %s", row, encoded(density))
			}
		}
		for _, algorithm := range []string{"viterbi", "posterior"} {
			members := `, "include": ["probabilities", "comparison"], "algorithm": ` + encoded(algorithm)
			got := call[api.Decoding](s, "POST "+path+"/decode", observing(rows, members), 200).Sequences[0]
			s.expectNear(algorithm, got.LogLikelihood, *scores.LogLikelihood)
			if len(got.States) != 300 || len(got.Probabilities[299]) != 2 {
				s.Errorf("%s gave %d states, and ends in %v", algorithm, len(got.States), got.Probabilities[299])
			}
		}
		if got := call[api.Diagnostics](s, "POST "+path+"/diagnose", observing(rows, `, "include": ["pseudo_residuals"]`), 200); len(got.States) != 2 {
			s.Errorf("diagnosed %s", encoded(got.States))
		}

		total, resume := 0.0, ""
		for _, chunk := range [][]any{rows[:1], rows[1:50], rows[50:51], rows[51:299], rows[299:]} {
			got := s.filter(path, observing(chunk, resume))[0]
			total, resume = total+got.LogLikelihood, `, "continuation": `+encoded(got.Continuation)
		}
		s.expectNear("the chunks", total, *scores.LogLikelihood)

		forecast := func(body string) api.ForecastStep {
			return call[api.Forecast](s, "POST "+path+"/forecast", body, 200).Sequences[0].Steps[2]
		}
		step := forecast(`{"horizon": 3` + resume + "}")
		s.expectClose(step, forecast(observing(rows, `, "horizon": 3`)))
		if (step.Variances[0] == nil) != (name == "student") || (step.ColumnProbabilities != nil) != (name == "mixed") {
			s.Errorf("forecast %s", encoded(step))
		}
	})
}

func TestScoresAreThoseOfHmmlearn(t *testing.T) {
	var peer struct {
		Observations any
		Cases        []struct {
			Model       json.RawMessage
			Score, Path float64
		}
	}
	text, err := os.ReadFile("testdata/peer_scores.json")
	hmmtest.OK(t, cmp.Or(err, json.Unmarshal(text, &peer)))
	s := newTestServer(t)
	for _, c := range peer.Cases {
		path := s.store(string(c.Model))
		s.expectNear("the score", s.scoreOf(path, peer.Observations), c.Score)
		s.expectNear("the path", *call[api.Decoding](s, "POST "+path+"/decode", observing(peer.Observations, ""), 200).Sequences[0].LogProbability, c.Path)
	}
}

var addRecords = flag.Bool("add-records", false, "write the records of richer models that testdata lacks")

// TestRicherRecordsStillOpen reads what an earlier version stored, so a record is never written again.
func TestRicherRecordsStillOpen(t *testing.T) {
	eachRicher(t, func(s *testServer, name string, r richer) {
		file, want := "testdata/records/"+name+".cbor", call[api.StoredModel](s, "POST /models", r.model(), 201)
		if _, err := os.Stat(file); err != nil && *addRecords {
			m, err := s.backend.Model(s.Context(), want.ID)
			hmmtest.OK(s.TB, err)
			stored, err := record.EncodeModel(job.Model{HMM: m.HMM, ParentID: m.ID})
			hmmtest.OK(s.TB, cmp.Or(err, os.WriteFile(file, stored, 0o644)))
		}
		stored, err := os.ReadFile(file)
		m, decodeErr := record.DecodeModel(stored)
		hmmtest.OK(s.TB, cmp.Or(err, decodeErr))
		var given api.Model
		hmmtest.OK(s.TB, json.Unmarshal([]byte(r.model()), &given))
		export := (&service.Service{Memory: budget.New(1 << 30)}).Begin(s.Context())
		defer export.Close()
		got, err := export.ExportModel(m)
		hmmtest.OK(s.TB, err)
		if got.ParentID == nil || encoded(got.Model) != encoded(given) {
			s.Errorf("opened %s", encoded(got))
		}
	})
}

func TestSenselessCombinationsAreNamed(t *testing.T) {
	s := newTestServer(t)
	for members, names := range map[string]string{
		`"poisson", "n_components": 2`:                                                "n_components",
		`"gaussian", "n_components": 0`:                                               "n_components",
		`"gaussian", "n_components": 65`:                                              "n_components",
		`"student_t", "ar_order": 1`:                                                  "ar_order",
		`"gaussian", "ar_order": -1`:                                                  "ar_order",
		`"gaussian", "ar_order": 1, "n_components": 2`:                                "ar_order cannot go with n_components",
		`"student_t", "covariance_type": "tied"`:                                      "covariance_type",
		`"mixed"`:                                                                     "column_types",
		`"gaussian", "column_types": ["discrete"]`:                                    "column_types",
		`"mixed", "column_types": ["multinomial"]`:                                    "column_types[0]",
		`"mixed", "column_types": ["normal"]`:                                         "column_types[0]",
		`"mixed", "column_types": ["poisson", "discrete"]`:                            "column_types",
		`"gaussian", "dwell": "poisson"`:                                              "dwell",
		`"gaussian", "dwell": "negative_binomial", "topology": "left_to_right"`:       "topology",
		`"gaussian", "initial_params": {"dwell": {"means": [2, 2], "sizes": [1, 1]}}`: "dwell",
		`"gaussian", "dwell": "negative_binomial", "initial_params": {"dwell": {"sizes": [64, 64, 64]}}`:                     "the sum of dwell.sizes",
		`"mixed", "column_types": ["poisson"], "initial_params": {"emission": {"columns": [{"emission_type": "gaussian"}]}}`: "column_types differs",
	} {
		s.expectRefusal("POST /fit", `{"observations": [1, 5, 2, 7, 3, 1], "n_hidden_states": 2, "emission_type": `+members+"}", names)
	}
	for _, c := range []struct{ model, old, changed, names string }{
		{"mixed", `"mixed"`, `"gaussian"`, "emission.columns"},
		{"tied", `"gaussian"`, `"mixed"`, "emission.columns"},
		{"mixed", `[[1], [4]]`, `[[1], [null]]`, "emission.columns[2].rates[1][0]"},
		{"mixed", `"poisson"`, `"counts"`, "emission.columns[2].emission_type"},
		{"mixed", `"rates"`, `"means"`, "emission.columns[2].rates"},
		{"mixed", `["no", "yes"]`, `[1, 2, 3, 4, 5, 6, 7, 8, 9]`, "the number of symbols"},
		{"mixture", `"n_components": 2`, `"n_components": "2"`, "emission.n_components must be an integer"},
		{"mixture", `"n_components": 2`, `"n_components": 3`, "shape"},
		{"dwell", `[[0, 1]`, `[[0.5, 0.5]`, "transition[0][0]"},
		{"dwell", `[6, 1]`, `[6, 0]`, "dwell.sizes[1]"},
		{"dwell", `[40, 60]`, `[40]`, "evidence"},
	} {
		s.expectRefusal("POST /models", strings.Replace(richerModels[c.model].model(), c.old, c.changed, 1), c.names)
	}
}
