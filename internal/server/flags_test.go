package server

import (
	"testing"

	"github.com/hmmd/hmmd/api"
)

func TestTrueAndFalseAreFlagsInEveryBody(t *testing.T) {
	s := newTestServer(t)
	const fit, rows = "/fit?wait=600&n_hidden_states=1&emission_type=", "TRUE,false\nFalse,\ntrue,0\ntrue,true"
	want := call[api.Job](s, "POST /fit?wait=600", `{"n_hidden_states": 1, "emission_type": "bernoulli", "observations": [[1, 0], [0, null], [1, 0], [1, 1]]}`, 200).Result
	for _, got := range []api.Job{
		call[api.Job](s, "POST /fit?wait=600", `{"n_hidden_states": 1, "emission_type": "bernoulli", "observations": [[true, false], [false, null], [true, 0], [true, true]]}`, 200),
		decoded[api.Job](s, s.upload(fit+"bernoulli", "a,b\n"+rows), 200),
		decoded[api.Job](s, s.upload(fit+"bernoulli", rows), 200),
		decoded[api.Job](s, s.upload(fit+"mixed&column_types=bernoulli,bernoulli", "a,b\n"+rows), 200),
	} {
		s.expectClose(got.Result.LogLikelihood, want.LogLikelihood)
	}
	s.expectClose(want.Model.Emission.Fields["probabilities"].Values, []float64{0.75, 1.0 / 3})
	line := "POST /models/" + want.ModelID.String() + "/score"
	s.expectClose(call[map[string]any](s, line, `{"observations": [[true, false]]}`, 200), call[map[string]any](s, line, `{"observations": [[1, 0]]}`, 200))
	s.expectRefusal(line, `{"observations": [[1, 0], [2, 0]]}`, "row 1, column 0: 2 is not 0 or 1")
	s.expectRefusal("POST /fit", `{"n_hidden_states": 1, "emission_type": "mixed", "column_types": ["bernoulli", "poisson"], "observations": [[true, true]]}`, "column 1: must be a number")
}

func TestSharesAndAnglesInOtherUnitsAreRefusedByName(t *testing.T) {
	s := newTestServer(t)
	for _, c := range []struct{ family, values, mention string }{
		{"beta", "0, 35, 80.5", "looks like percentages"},
		{"beta", "0.2, 0.5, 1", "row 2, column 0: 1 is not a share strictly between 0 and 1; move each 0 and 1 inward"},
		{"beta", "0, 1, 1", "bernoulli"},
		{"von_mises", "1, -90, 175", "looks like degrees"},
		{"wrapped_cauchy", "5, 359.5, 180", "looks like degrees"},
		{"von_mises", "1, -9999", "row 1, column 0: -9999 is not an angle in radians"},
	} {
		s.expectRefusal("POST /fit?wait=600", `{"n_hidden_states": 1, "emission_type": "`+c.family+`", "observations": [`+c.values+`]}`, c.mention)
	}
	call[api.Job](s, "POST /fit?wait=600", `{"n_hidden_states": 1, "emission_type": "von_mises", "observations": [3.142, -3.142, 6.284, 0]}`, 200)
}
