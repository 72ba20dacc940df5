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

func idOf(path string) string { return strings.TrimPrefix(path, "/models/") }

func comparing(paths ...string) string { return `, "models": ` + encoded(convertAll(paths, idOf)) }

func (s *testServer) compare(body string, paths ...string) api.ModelComparison {
	s.Helper()
	return call[api.ModelComparison](s, "POST /compare", "{"+body+comparing(paths...)+"}", 200)
}

// storeOneState imports a model with an emission and any further members.
func (s *testServer) storeOneState(family, emission, members string) string {
	s.Helper()
	return s.store(fmt.Sprintf(`{"emission_type": %q, "start": [1], "transition": [[1]], "emission": {%s}%s}`, family, emission, members))
}

func bestOf(comparison api.ModelComparison) string {
	return encoded(convertAll(comparison.Sequences, func(class api.SequenceClass) *int { return class.Best }))
}

func TestCompareIsScoreWhereAllCanScoreEveryRow(t *testing.T) {
	eachRicher(t, func(s *testServer, _ string, r richer) {
		path := s.store(r.model())
		rows := s.draw(path, 1)
		for _, m := range s.compare(`"observations": `+encoded(rows), path, path).Models {
			if want := s.scoreOf(path, rows); *m.LogLikelihood != want || m.Ranks.BIC != 1 {
				s.Errorf("got %s, and a score of %v", encoded(m), want)
			}
		}
	})
}

func TestAnAutoregressionGainsNothingBySkippingRows(t *testing.T) {
	s := newTestServer(t)
	truth := s.store(`{"emission_type": "gaussian", "start": [0.4, 0.3, 0.3], "transition": [[0.9, 0.05, 0.05], [0.05, 0.9, 0.05], [0.05, 0.05, 0.9]],
		"emission": {"covariance_type": "diagonal", "means": [[0, 0], [30, 30], [60, 0]], "covariances": [[100, 100], [100, 100], [100, 100]]}}`)
	rows, random := call[api.Sample](s, "POST "+truth+"/sample", `{"length": 600}`, 200).Sequences[0].Observations.([]any), hmmtest.Seeded(1)
	for _, row := range rows {
		for d := range row.([]any) {
			if random.Float64() < 0.08 {
				row.([]any)[d] = nil
			}
		}
	}
	fit := func(members string) (*api.FitResult, string) {
		result := call[api.Job](s, "POST /fit", observing(rows, `, "emission_type": "gaussian", "n_restarts": 3`+members), 200).Result
		return result, "/models/" + result.ModelID.String()
	}
	right, rightPath := fit(`, "n_hidden_states": 3`)
	wrong, wrongPath := fit(`, "n_hidden_states": 2, "ar_order": 1`)
	got := s.compare(`"observations": `+encoded(rows), wrongPath, rightPath)
	if wrong.BIC > right.BIC || *got.Models[1].Ranks != (api.ModelRanks{LogLikelihood: 1, AIC: 1, BIC: 1}) || bestOf(got) != "[1]" {
		t.Errorf("the fits' BICs are %v and %v, and the comparison is %s", wrong.BIC, right.BIC, encoded(got))
	}
	if got.NObservations != wrong.NObservations || got.NObservations+got.LeftOut.Lags != right.NObservations ||
		right.NObservations+got.LeftOut.Missing != len(rows) || got.Models[1].NParameters != right.NParameters {
		t.Errorf("got %s", encoded(got))
	}
	s.expectNear("the BIC of the autoregression", *got.Models[0].BIC, wrong.BIC)
	densities := func(path string) []*float64 {
		return call[api.Scores](s, "POST "+path+"/score", observing(rows, `, "include": ["log_densities"]`), 200).Sequences[0].LogDensities
	}
	sum, lagged := 0.0, densities(wrongPath)
	for row, log := range densities(rightPath) {
		if lagged[row] != nil {
			sum += *log
		}
	}
	s.expectNear("the log-likelihood of the common rows", *got.Models[1].LogLikelihood, sum)
}

func TestALackingSymbolFavoursNoModel(t *testing.T) {
	s := newTestServer(t)
	narrow := s.storeOneState("discrete", `"symbols": ["a", "b", "never"], "probabilities": [[0.5, 0.5, 0]]`, "")
	wide := s.storeOneState("discrete", `"symbols": ["c", "b", "a"], "probabilities": [[0.5, 0.25, 0.25]]`, "")
	const data = `"sequences": [["a", "b"], ["a", "c"], ["a", "new"], ["never"], [null]]`
	got := s.compare(data, narrow, wide)
	if bestOf(got) != "[0,1,0,null,null]" || got.Models[0].LogLikelihood != nil || got.Models[0].NImpossible != 1 || got.Models[1].Ranks.BIC != 1 ||
		got.LeftOut != (api.RowsLeftOut{Missing: 2, Impossible: 1}) || encoded(got.Sequences[1].Probabilities) != "[0,1]" {
		t.Errorf("got %s", encoded(got))
	}
	s.expectNear("the posterior probability", *got.Sequences[0].Probabilities[0], 0.8)
	s.expectNear("the total", *got.Models[1].LogLikelihood, 9*math.Log(0.5))

	shared := s.compare(data+`, "unknown_symbols": "missing"`, narrow, wide)
	s.expectNear("the first total", *shared.Models[0].LogLikelihood, 4*math.Log(0.5))
	s.expectNear("the second total", *shared.Models[1].LogLikelihood, 4*math.Log(0.25))
	s.expectRefusal("POST /compare", "{"+data+comparing(narrow, wide)+`, "unknown_symbols": "refuse"}`, idOf(narrow))

	fasta := post("/compare?format=csv&models="+idOf(s.storeOneState("discrete", `"symbols": ["A", "C"], "probabilities": [[0.9, 0.1]]`, ""))+","+
		idOf(s.storeOneState("discrete", `"symbols": ["A", "C"], "probabilities": [[0.1, 0.9]]`, "")), ">x\nAAC\n>y\nCCA\n")
	fasta.Header.Set("Content-Type", mediaFASTA)
	if text := s.serve(fasta).Body.String(); !strings.Contains(text, "\nx,3,0,") || !strings.Contains(text, "\ny,3,1,") {
		t.Errorf("got %s", text)
	}
}

func TestCompareMatchesColumnsByName(t *testing.T) {
	s := newTestServer(t)
	file := "g,x,y,z,w\n"
	random := hmmtest.Seeded(1)
	for row := range 60 {
		z := random.NormFloat64()
		file += fmt.Sprintf("s%d,%.2f,%.2f,%.2f,%.2f\n", row/30, z+random.NormFloat64(), 50+random.NormFloat64(), z, random.NormFloat64())
	}
	var paths []string
	for _, query := range []string{"columns=x,y", "columns=y,x", "columns=y,x&emission_covariates=z", "columns=x,y&transition_covariates=w"} {
		paths = append(paths, "/models/"+s.fitFile("emission_type=gaussian&n_hidden_states=2&n_restarts=1&group=g&"+query, file).ModelID.String())
	}
	target := "/compare?models=" + strings.Join(convertAll(paths, idOf), ",")
	for i, m := range decoded[api.ModelComparison](s, s.upload(target, file), 200).Models {
		if alone := decoded[api.Scores](s, s.upload(paths[i]+"/score", file), 200); *m.LogLikelihood != *alone.LogLikelihood || m.Start.Kind != alone.Start.Kind {
			t.Errorf("model %d has %s, and alone %s", i, encoded(m), encoded(alone))
		}
	}
	if columns := s.columnsOf(target+"&format=csv", file); !slices.Equal(columns["sequence"], []string{"s0", "s1"}) || columns["best_model"][0] != idOf(paths[2]) {
		t.Errorf("got %v", columns)
	}
}

func TestIncomparableModelsAreRefusedByName(t *testing.T) {
	s := newTestServer(t)
	const normal, positive = `"covariance_type": "diagonal", "means": [[2]], "covariances": [[1]]`, `"means": [[2]], "shapes": [[3]]`
	gaussian, gamma := s.storeOneState("gaussian", normal, `, "input": {"columns": ["flow"]}`), s.storeOneState("gamma", positive, "")
	withZeros := s.storeOneState("gamma", positive+`, "zero_probabilities": [[0.1]]`, "")
	for mention, other := range map[string]string{
		"none and log":                    s.storeOneState("gaussian", normal, `, "input": {"transform": "log"}`),
		`"flow" in the first and "level"`: s.storeOneState("gaussian", normal, `, "input": {"columns": ["level"]}`),
		"1 and 2 columns":                 s.storeOneState("poisson", `"rates": [[1, 2]]`, ""),
		"the probability of a count":      s.storeOneState("poisson", `"rates": [[1]]`, ""),
		"row 1, column 0 is 0":            withZeros,
	} {
		problem := call[api.Problem](s, "POST /compare", observing([]int{1, 0}, comparing(gaussian, other)), 422)
		if problem.Code != "incomparable_models" || !strings.Contains(problem.Detail, mention) || !strings.Contains(problem.Detail, idOf(other)) {
			t.Errorf("got %s, not %s", encoded(problem), mention)
		}
	}
	flags, symbols := s.storeOneState("bernoulli", `"probabilities": [[0.5]]`, ""), s.fitFile("emission_type=discrete&n_hidden_states=1", "x\n0\n1\n1\n").ModelID.String()
	if problem := call[api.Problem](s, "POST /compare", observing([]int{1, 0}, comparing(flags, symbols)), 422); !strings.Contains(problem.Detail, "read once") {
		t.Errorf("got %s", encoded(problem))
	}
	s.compare(`"observations": [1, 2]`, gaussian, withZeros)
	if got := bestOf(s.compare(`"sequences": [[0.3], [-1]]`, gaussian, gamma)); got != "[1,0]" {
		t.Errorf("the classes are %s", got)
	}
	s.expectRefusal("POST /compare", `{"observations": [1], "models": []}`, "models")
	s.expectRefusal("POST /compare", observing([]int{1}, comparing(slices.Repeat([]string{gamma}, 1001)...)), "limit of 1000")
	if problem := call[api.Problem](s, "POST /compare", observing([]int{1}, comparing(gamma, "absent")), 404); !strings.Contains(problem.Detail, "models[1]") {
		t.Errorf("got %s", encoded(problem))
	}
}
