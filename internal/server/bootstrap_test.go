package server

import (
	"strings"
	"testing"

	"github.com/hmmd/hmmd/api"
)

const twoRates = `{"emission_type": "poisson", "n_hidden_states": 2,
	"observations": [21, 18, 19, 27, 20, 22, 0, 1, 0, 0, 1, 1, 0, 2, 18, 19, 23, 17, 20, 25, 1, 0, 2, 1, 0, 3, 1, 22, 16, 19, 21, 24]`

func TestAFitIsBootstrappedAndTestedAndItsModelKeepsBoth(t *testing.T) {
	s := newTestServer(t)
	j := call[api.Job](s, "POST /fit", twoRates+`, "n_bootstrap": 200, "confidence": 0.8, "n_test_samples": 4}`, 200)
	stored := call[api.StoredModel](s, "GET /models/"+j.Result.ModelID.String(), "", 200)
	for _, r := range []*api.FitResult{j.Result, stored.Result} {
		rate := func(q api.Quantities) float64 {
			return q["emission"].(map[string]any)["rates"].([]any)[1].([]any)[0].(float64)
		}
		b, test := r.Bootstrap, r.LikelihoodRatioTest
		if b.NReplicates != 200 || b.Confidence != 0.8 || rate(b.Lower) < 18 || rate(b.Upper) > 23 || rate(b.Upper)-rate(b.Lower) < 2 {
			t.Errorf("17 counts about 20.6 gave %+v", b)
		}
		if test.AlternativeStates != 3 || test.PValue != float64(1+test.NExceedances)/5 {
			t.Errorf("got %+v", test)
		}
	}
	if j.Progress.ReplicatesDone != 205 || j.Progress.ReplicatesTotal != 205 {
		t.Errorf("ended at %+v", j.Progress)
	}
}

func TestABadBootstrapIsRefusedByName(t *testing.T) {
	s := newTestServer(t)
	for more, mention := range map[string]string{
		`"n_bootstrap": 0`:                   "n_bootstrap",
		`"n_bootstrap": 100001`:              "n_bootstrap",
		`"n_test_samples": -1`:               "n_test_samples",
		`"n_bootstrap": 9, "confidence": 95`: "confidence",
		`"n_test_samples": 9, "initial_params": {"start": [0.5, 0.5]}`:        "initial_params",
		`"n_test_samples": 9, "labels": [0` + strings.Repeat(", 1", 31) + `]`: "labels",
	} {
		if problem := call[api.Problem](s, "POST /fit", twoRates+", "+more+"}", 422); !strings.Contains(problem.Detail, mention) {
			t.Errorf("%s: %s", more, problem.Detail)
		}
	}
}
