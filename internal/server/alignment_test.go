package server

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/pool"
)

func (s *testServer) fitBody(body string) *api.FitResult {
	s.Helper()
	return call[api.Job](s, "POST /fit?wait=600", body, http.StatusOK).Result
}

// salesTable has two regimes, of which the first has the higher sales, and a price that rises from row to row.
func salesTable(from, to int) string {
	random, table := rand.New(rand.NewPCG(1, 2)), "sales,price,shop,regime\n"
	for row := range to {
		regime, price := row/10%2, float64(row)/50+random.Float64()
		line := fmt.Sprintf("%.4f,%.2f,%s,%s\n", math.Exp(4-2*float64(regime)-0.1*price+0.2*random.NormFloat64()), price,
			[]string{"east", "west", "north"}[random.IntN(2+row/200)], []string{"busy", "quiet"}[regime])
		if row >= from {
			table += line
		}
	}
	return table
}

func TestAReturnedModelIsInitialParamsAsItIs(t *testing.T) {
	eachRicher(t, func(small *testServer, name string, r richer) {
		s := newTestServer(small, func(c *Config) { c.Service.Limits.Nesting = 16 }) // the default, which a stored model's report needs
		rows := s.draw(s.store(r.model()), 1)
		first := s.fitBody(observing(rows, fmt.Sprintf(`, "name": "2024, Q1", "state_names": ["b", "a"], "initial_params": %s`, r.model())))
		for _, initial := range []string{
			encoded(first.Model), s.send("GET "+modelPath(first), "").Body.String(), encoded(first.ModelID), `"2024, Q1"`,
			encoded(api.InitialParams{Reference: first.Name}),
		} {
			again := s.fitBody(observing(rows, `, "max_iterations": 0, "initial_params": `+initial))
			s.expectNear(name, again.LogLikelihood, first.LogLikelihood)
			if again.NParameters != first.NParameters || !slices.Equal(again.Model.StateNames, first.Model.StateNames) {
				t.Errorf("%.40s gave %d parameters, and the names %q", initial, again.NParameters, again.Model.StateNames)
			}
		}
	})
}

func TestAReferenceSuppliesTheSpecificationAndTheFileOptions(t *testing.T) {
	const name = "7, [a]"
	for _, specification := range []string{
		"emission_type=gaussian&transform=log&emission_covariates=price,shop&transition_covariates=price&start_type=stationary",
		"emission_type=mixed&column_types=gamma&emission_covariates=price&emission_covariate_columns=sales&dwell=negative_binomial",
	} {
		s, table := newTestServer(t), salesTable(0, 150)
		first := s.fitFile(specification+"&columns=sales&n_hidden_states=2&n_restarts=1&name="+url.QueryEscape(name), table)
		for _, field := range []string{"initial_params", "align_to"} {
			again := s.fitFile("n_restarts=1&max_iterations=0&"+field+"="+url.QueryEscape(name), table)
			parameters := first.NParameters
			if field == "initial_params" && first.Model.Dwell != nil {
				parameters -= 2 // the sizes are held
			}
			if math.Abs(again.LogLikelihood-first.LogLikelihood) > 1e-3 || again.NParameters != parameters {
				t.Errorf("%s: %v with %d parameters became %v with %d", field, first.LogLikelihood, first.NParameters, again.LogLikelihood, again.NParameters)
			}
		}
	}
}

func TestPreviousModelIsAStartAtOtherTypicalCovariates(t *testing.T) {
	s, later := newTestServer(t), salesTable(100, 200)
	s.fitFile("emission_type=gamma&columns=sales&n_hidden_states=2&emission_covariates=price&transition_covariates=price&name=sales", salesTable(0, 190))
	warm := s.fitFile("initial_params=sales&max_iterations=0", later)
	aligned := s.fitFile("align_to=sales&max_iterations=0&n_restarts=1", later)
	if aligned.LogLikelihood < warm.LogLikelihood-1e-3 || aligned.Restarts[0].Start != "align_to" {
		t.Errorf("the start %s has %v, and the model itself %v", aligned.Restarts[0].Start, aligned.LogLikelihood, warm.LogLikelihood)
	}
}

func TestEveryNightsCallIsTheSameAndCanBeRetried(t *testing.T) {
	const target = "/fit?wait=600&name=sales&align_to=sales&emission_type=gaussian&transform=log&columns=sales&n_hidden_states=2" +
		"&emission_covariates=shop&state_names=quiet,busy&order_by=mean&n_restarts=2"
	s := newTestServer(t)
	var previous uuid.UUID
	for night, rows := range []int{150, 260} { // by the second there is a new shop
		s.headers = http.Header{"Idempotency-Key": {fmt.Sprint(night)}}
		j := decoded[api.Job](s, s.upload(target, salesTable(0, rows)), http.StatusOK)
		if a := j.Result.Alignment; (a == nil) != (night == 0) || a != nil && (a.PreviousID != previous.String() || *a.States[1].Similarity < 0.9) {
			t.Errorf("night %d has the alignment %s", night, encoded(a))
		}
		if retry := decoded[api.Job](s, s.upload(target+"&include=model", salesTable(0, rows)), http.StatusOK); retry.ID != j.ID {
			t.Errorf("the retry of night %d made another job", night)
		}
		s.expectFileRefused(target, salesTable(1, rows), "Idempotency-Key")
		s.expectFileRefused(target+"&seed=1", salesTable(0, rows), "Idempotency-Key")
		previous = j.Result.ModelID
	}
	s.headers = http.Header{"Idempotency-Key": {"warm"}}
	const warm = "name=sales&initial_params=sales"
	if first, retry := s.fitFile(warm, salesTable(0, 280)), s.fitFile(warm, salesTable(0, 280)); first.ModelID != retry.ModelID {
		t.Error("the retry of a warm start made another job")
	}
}

func TestARetryWhoseReferenceIsGoneNamesItsJob(t *testing.T) {
	const plain = "emission_type=gaussian&columns=sales&n_hidden_states=1&name=old"
	s, table := newTestServer(t), salesTable(0, 60)
	for _, c := range []struct{ reference, first string }{
		{"align_to=old", plain},
		{"initial_params=old", plain},
		{"align_to=old&per_group=true&group=shop&emission_type=gaussian&columns=sales&n_hidden_states=1", plain + ".east"},
	} {
		s.headers = nil
		old, target := s.fitFile(c.first, table), "/fit?wait=600&name=new&"+c.reference
		s.headers = http.Header{"Idempotency-Key": {c.reference}}
		j := decoded[api.Job](s, s.upload(target, table), http.StatusOK)
		s.send("DELETE "+modelPath(old), "")
		if p := decoded[api.Problem](s, s.upload(target, table), http.StatusNotFound); p.JobID == nil || *p.JobID != j.ID {
			t.Errorf("the retry of %s got %s", j.ID, encoded(p))
		}
		s.headers = http.Header{"Idempotency-Key": {"never sent"}}
		if p := decoded[api.Problem](s, s.upload(target, table), http.StatusNotFound); p.JobID != nil {
			t.Errorf("a first request got %s", encoded(p))
		}
	}
}

func TestLabelsKeepThePreviousNumbers(t *testing.T) {
	const query = "emission_type=log_normal&columns=sales&labels=regime&name=sales&align_to=sales"
	s := newTestServer(t)
	s.fitFile(query+"&state_names=quiet,busy", salesTable(0, 60))
	r := s.fitFile(query, salesTable(0, 60)+strings.Repeat("0.1,1,east,closed\n0.2,1,east,closed\n", 4))
	if !slices.Equal(r.Model.StateNames, []string{"quiet", "busy", "closed"}) || r.Alignment.States[2].PreviousState != nil || warned(r.Warnings, "states_renumbered") {
		t.Errorf("the states are %q, with %s", r.Model.StateNames, encoded(r.Alignment))
	}
}

func TestAlignmentOutlivesThePreviousModel(t *testing.T) {
	var workers *pool.Pool
	s := newTestServer(t, func(c *Config) { workers = c.Service.Pool })
	old := s.fit(`"n_hidden_states": 2, "state_names": ["high", "low"], "initial_params": {"emission": {"rates": [[9], [1]]}}, "observations": ` + counts(100, 1))
	busy, release := make(chan struct{}), make(chan struct{})
	for range workers.Size() {
		go workers.Run(t.Context(), func(*pool.Worker) error { //nolint:errcheck // it has none
			busy <- struct{}{}
			<-release
			return nil
		})
		<-busy
	}
	j := call[api.Job](s, "POST /fit?wait=0", fmt.Sprintf(`{"align_to": %q, "observations": %s}`, old.ModelID, counts(120, 1)), http.StatusAccepted)
	if status := s.send("DELETE "+modelPath(old), "").Code; status != http.StatusNoContent {
		t.Errorf("the deletion got %d", status)
	}
	close(release)
	m := call[api.Job](s, "GET /jobs/"+j.ID.String()+"?wait=600", "", http.StatusOK).Result.Model
	if rates := m.Emission.Fields["rates"].Values; rates[0] < rates[1] || m.StateNames[0] != "high" {
		t.Errorf("the states %q have the rates %v", m.StateNames, rates)
	}
}

func TestBadReferencesAreNamed(t *testing.T) {
	s, table := newTestServer(t), salesTable(0, 60)
	s.fitFile("emission_type=gaussian&columns=sales&transform=log&n_hidden_states=1&name=sales", table)
	for _, field := range []string{"align_to", "initial_params"} {
		for _, reference := range []string{"other", uuid.NewString()} {
			if p := decoded[api.Problem](s, s.upload("/fit?name=sales&"+field+"="+reference, table), http.StatusNotFound); !strings.HasPrefix(p.Detail, field) {
				t.Errorf("got %q", p.Detail)
			}
		}
	}
	s.expectFileRefused("/fit?align_to=sales&columns=price", table, `the model has the columns "sales"`)
	s.expectFileRefused("/fit?align_to=sales&emission_type=gaussian&columns=sales", table, "the model has the transform log")
	s.expectFileRefused("/fit?align_to=new&name=new", table, "emission_type is required")
	for members, want := range map[string]string{
		`"align_to": "sales"`: "transform is required",
		`"initial_params": "sales", "emission_type": "gamma"`:    `in initial_params it is "gaussian"`,
		`"initial_params": {"reference": "sales", "start": [1]}`: "cannot go with other fields",
		`"initial_params": {"model": {"start": [null]}}`:         "initial_params.model.start[0] must be a number",
		`"initial_params": {"begin": [1]}`:                       `unknown field "initial_params.begin"`,
		`"initial_params": 3`:                                    "initial_params must be an object",
	} {
		s.expectRefusal("POST /fit", `{"observations": [1, 2, 3], `+members+"}", want)
	}
}
