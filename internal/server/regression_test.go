package server

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/hmmd/hmmd/api"
)

// One state with a slope for a group has each group's own mean: 2 and 8 in the first column.
const (
	groupedRows = `"observations": [[1, 0.1], [3, -0.2], [2, null], [7, 0.5], [9, 0.3], [8, -1], [null, 0.4]],
		"covariates": {"group": ["a", "a", "a", "b", "b", "b", null]}`
	groupedFit = `{"emission_type": "mixed", "column_types": ["poisson", "von_mises"], "n_hidden_states": 1, "emission_covariates": ["group"], ` + groupedRows
)

func TestARegressedColumnSurvivesExportAndImport(t *testing.T) {
	s := newTestServer(t)
	fit := call[api.Job](s, "POST /fit", groupedFit+`, "emission_covariate_columns": [0]}`, 200).Result
	regression := fit.Model.EmissionCovariates
	if got := math.Hypot(*regression.Intercepts[0][0]-math.Log(2), regression.Slopes[0][0][0]-math.Log(4)); got > 1e-6 || fit.NParameters != 4 {
		t.Errorf("%d parameters: %s", fit.NParameters, encoded(regression))
	}
	imported := s.store(encoded(fit.Model))
	s.expectClose(*call[api.StoredModel](s, "GET "+imported, "", 200).Model, fit.Model)
	s.expectNear("the score", *call[api.Scores](s, "POST "+imported+"/score", "{"+groupedRows+"}", 200).LogLikelihood, fit.LogLikelihood)

	// A continuation holds only for a model with the same fingerprint.
	continued := `{"observations": [[4, 0]], "covariates": {"group": ["b"]}, "continuation": ` +
		encoded(s.filter("/models/"+fit.ModelID.String(), "{"+groupedRows+"}")[0].Continuation) + "}"
	s.filter(imported, continued)
	regression.Slopes[0][0][0]++
	*regression.Intercepts[0][0]++
	if problem := call[api.Problem](s, "POST /models", encoded(fit.Model), 422); !strings.Contains(problem.Detail, "intercepts[0][0]") {
		t.Error(problem.Detail)
	}
	regression.Intercepts = nil
	call[api.Problem](s, "POST "+s.store(encoded(fit.Model))+"/filter", continued, 422)
	if problem := call[api.Problem](s, "POST "+imported+"/update", "{"+groupedRows+"}", 422); !strings.Contains(problem.Detail, "emission_covariates") {
		t.Error(problem.Detail)
	}
}

func TestSlopesAndMeansCanBeHeld(t *testing.T) {
	s := newTestServer(t)
	// The covariates are orthogonal. The groups by x have the means 2 and 8, and z has no effect.
	const request = `{"emission_type": %q, "n_hidden_states": 1, "emission_covariates": ["x", "z"], "observations": [1, 3, 3, 1, 7, 9, 9, 7],
		"covariates": {"x": [0, 0, 0, 0, 1, 1, 1, 1], "z": [0, 0, 1, 1, 0, 0, 1, 1]}, "fixed": [%q], "initial_params": %s}`
	const (
		slopes = `{"emission_covariates": {"slopes": [[[0, 0.5]]]}}`
		atZero = `{"emission": {%q: [[4]]}, "emission_covariates": {"slopes": [[[0, 0]]],
			"variables": [{"name": "x", "typical": 0, "max": 1}, {"name": "z", "typical": 0.5, "min": 0, "max": 1}]}}`
	)
	for _, c := range []struct {
		family, fixed, initial string
		want                   [2]float64
	}{
		{"gaussian", "emission_covariates.slopes[0][0][1]", slopes, [2]float64{6, 0.5}},
		{"poisson", "emission_covariates.slopes[0][0][1]", slopes, [2]float64{math.Log(4), 0.5}},
		{"poisson", "emission_covariates.slopes", slopes, [2]float64{0, 0.5}},
		{"gaussian", "emission.means", fmt.Sprintf(atZero, "means"), [2]float64{4, 0}},
		{"poisson", "emission.rates", fmt.Sprintf(atZero, "rates"), [2]float64{math.Log(2), 0}},
	} {
		got := call[api.Job](s, "POST /fit", fmt.Sprintf(request, c.family, c.fixed, c.initial), 200).Result.Model.EmissionCovariates.Slopes[0][0]
		if math.Hypot(got[0]-c.want[0], got[1]-c.want[1]) > 1e-4 {
			t.Errorf("%s holding %s: the slopes are %v, want %v", c.family, c.fixed, got, c.want)
		}
	}
}

func TestWhatCannotBeRegressedIsRefusedByName(t *testing.T) {
	s := newTestServer(t)
	const small = `{"n_hidden_states": 1, "emission_covariates": ["x"], "covariates": {"x": [1, 2, 2, 2]}, `
	const numbers = small + `"observations": [0, 1, 3, 2], `
	for _, c := range []struct{ body, mention string }{
		{groupedFit, "to leave out column 1, list the others in emission_covariate_columns"},
		{groupedFit + `, "emission_covariate_columns": ["speed"]`, `"speed", which is not a fitted column`},
		{groupedFit + `, "emission_covariate_columns": []`, "emission_covariate_columns is empty"},
		{numbers + `"emission_type": "gaussian", "emission_covariate_columns": [0]`, "emission_type mixed"},
		{numbers + `"emission_type": "gaussian", "n_components": 2`, "n_components"},
		{numbers + `"emission_type": "discrete"`, "send 0 and 1 as bernoulli"},
		{numbers + `"emission_type": "gamma"`, "is above 0"},
		{numbers + `"emission_type": "poisson", "initial_params": {"emission_covariates": {"slopes": [[[1, 2]]]}}`, "emission_covariates.slopes has the shape 1×1×2"},
		{small + `"observations": [[0, 1], [1, 0], [1, 1], [2, 0]], "emission_type": "multinomial"`, "not for multinomial"},
	} {
		if problem := call[api.Problem](s, "POST /fit", c.body+"}", 422); !strings.Contains(problem.Detail, c.mention) {
			t.Errorf("%s: %s", c.body, problem.Detail)
		}
	}
}
