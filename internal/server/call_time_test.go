package server

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/budget"
	"github.com/hmmd/hmmd/internal/input"
)

// With a limit that has always passed, whatever takes a worker is refused, and whatever is small enough to do without one is not.
func TestLongWorkKeepsToTheCallTime(t *testing.T) {
	const columns = 120
	unit := listOf(columns, func(i int) string {
		return listOf(columns, func(j int) string { return map[bool]string{true: "1", false: "0"}[i == j] })
	})
	wide := modelOf("gaussian", 1, `"means": [`+listOf(columns, func(int) string { return "0" })+`], "covariances": [`+unit+`]`)
	gaps := listOf(20, func(row int) string {
		return listOf(columns, func(d int) string {
			return map[bool]string{true: "null", false: fmt.Sprint(row * d % 23)}[(d+columns-row)%columns < columns/2]
		})
	})
	holes := "t" + strings.Repeat(",x", 50) + "\n" + lines(30, func(i int) string { return fmt.Sprint(i+i/29*15_000, strings.Repeat(",1.5", 50)) })

	patient := newTestServer(t, roomy(budget.New(1<<30)))
	s := newTestServer(t, roomy(budget.New(1<<30)), func(c *Config) { c.Service.Backend, c.Service.Limits.CallTime = patient.backend, 0 })
	type request struct{ target, body string }
	requests := map[string]request{
		"few rows with gaps":     {patient.store(wide) + "/score", `{"observations": ` + gaps + "}"},
		"planning":               {"/fit?wait=0", `{"emission_type": "gaussian", "n_hidden_states": 2, "observations": ` + gaps + "}"},
		"an import":              {"/models", wide},
		"JSON that is not plain": {"/fit", `{"emission_type": "discrete", "n_hidden_states": 1, "observations": ` + listOf(200_000, func(int) string { return `"a"` }) + `, "labels": 0}`},
		"holes":                  {"/tables?index=t&time_step=1&include=values", holes},
	}
	const rows = 20_000
	cells := listOf(rows, func(i int) string { return fmt.Sprint(i % sites) })
	covariates := fmt.Sprintf(`{"x": %s, "site": %s}`, listOf(rows, func(i int) string { return fmt.Sprint(i % 7) }), cells)
	data := `{"observations": ` + cells + `, "covariates": ` + covariates
	for _, side := range []string{"transition", "emission"} {
		path := patient.store(covariateModel(8, sites, side))
		requests["fit, "+side] = request{"/fit?wait=0", data + `, "emission_type": "gaussian", "n_hidden_states": 2, "` + side + `_covariates": ["x", "factor(site)"]}`}
		requests["decode, "+side] = request{path + "/decode", data + "}"}
		requests["forecast, "+side] = request{path + "/forecast", `{"observations": [1], "covariates": {"x": [0], "site": [0]}, "horizon": 1, "future_covariates": {"x": [0], "site": [0]}}`}
		requests["sample, "+side] = request{path + "/sample", fmt.Sprintf(`{"length": %d, "covariates": %s}`, rows, covariates)}
		requests["effects, "+side] = request{path + "/effects", `{"covariate": "x"}`}
	}
	for name, c := range requests {
		reply := s.upload(c.target, c.body)
		if reply.Code != 422 {
			t.Errorf("%s: got %d, %.200s", name, reply.Code, reply.Body)
		} else if problem := decoded[api.Problem](s, reply, 422); problem.Code != input.LimitExceeded || !strings.Contains(problem.Detail, "took longer") {
			t.Errorf("%s: got %+v", name, problem)
		}
	}
	s.filter(s.store(coin), `{"observations": [1]}`)
}
