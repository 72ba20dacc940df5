package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/hmmd/hmmd/api"
)

func TestTheTrainingDataIsKnownInEveryFormAndOtherDataIsNot(t *testing.T) {
	const digits = "9897988990100110201001102010"
	s := newTestServer(t)
	cells := strings.Split(digits, "")
	training, other := `{"observations": [`+strings.Join(cells, ",")+"]", `{"observations": [0, 1, 0]`
	for _, family := range []string{"poisson", "discrete"} {
		fit := call[api.Job](s, "POST /fit", training+fmt.Sprintf(`, "emission_type": %q, "n_hidden_states": 2}`, family), 200).Result
		path := s.store(encoded(fit.Model))
		for _, scores := range []api.Scores{
			call[api.Scores](s, "POST "+path+"/score", training+"}", 200),
			decoded[api.Scores](s, s.upload(path+"/score", "x\n"+strings.Join(cells, "\n")), 200),
			decoded[api.Scores](s, s.sendArray(path+"/score", array(digits)), 200),
		} {
			s.expectNear("the training data's score", *scores.LogLikelihood, fit.LogLikelihood)
		}
		for _, c := range []struct {
			call, body string
			status     int
			want       api.StartKind
		}{
			{"score", other, 200, "blended"}, {"decode", other, 200, "blended"}, {"diagnose", other, 200, "blended"},
			{"update", other, 201, "blended"}, {"forecast", other + `, "horizon": 1`, 200, "blended"}, {"sample", `{"length": 1`, 200, "blended"},
			{"filter", training, 200, "blended"}, {"forecast", training + `, "horizon": 1`, 200, "fitted"}, {"decode", training, 200, "fitted"},
			{"filter", other + `, "start": "fitted"`, 200, "fitted"}, {"sample", `{"length": 1, "start": "long_run"`, 200, "long_run"},
		} {
			if got := call[struct{ Start api.StartUsed }](s, "POST "+path+"/"+c.call, c.body+"}", c.status).Start.Kind; got != c.want {
				t.Errorf("%s of %s began from %q", c.call, c.body, got)
			}
		}
		states := call[api.Decoding](s, "POST "+path+"/decode", other+"}", 200).Sequences[0].States
		if began := fit.Model.Start[states[0]]; began > 1e-6 {
			t.Errorf("%s: new data was made to begin as the training data did: %v", family, states)
		}
		if child := call[api.StoredModel](s, "POST "+path+"/update", other+"}", 201); child.Model.Evidence.Checksum != "" {
			t.Error("an update kept the checksum")
		}
	}
}

func TestAFixedStartOutlivesNewDataAndUpdates(t *testing.T) {
	s := newTestServer(t)
	fit := call[api.Job](s, "POST /fit", `{"emission_type": "poisson", "n_hidden_states": 2, "observations": [0, 1, 0, 9, 8, 9],
		"initial_params": {"start": [0.25, 0.75]}, "fixed": ["start[0]"]}`, 200).Result
	child := call[api.StoredModel](s, "POST "+s.store(encoded(fit.Model))+"/update", `{"sequences": [[0], [1]]}`, 201)
	scores := call[api.Scores](s, "POST /models/"+child.ID.String()+"/score", `{"observations": [3]}`, 200)
	want := api.StartUsed{Kind: "fitted", Probabilities: []float64{0.25, 0.75}}
	s.expectClose([]api.StartUsed{*child.Start, scores.Start}, []api.StartUsed{want, want})
}

func TestStartInAQueryAndItsRefusals(t *testing.T) {
	s := newTestServer(t)
	path := s.store(richerModels["dwell"].model())
	for query, want := range map[string]api.StartUsed{
		"long_run":  {Kind: "long_run", Probabilities: []float64{1. / 3, 2. / 3}},
		"blended":   {Kind: "blended", Probabilities: []float64{0.45, 0.55}},
		"0.25,0.75": {Kind: "given", Probabilities: []float64{0.25, 0.75}},
	} {
		s.expectClose(decoded[api.Scores](s, s.sendArray(path+"/score?start="+query, array("12")), 200).Start, want)
	}
	continuation := s.filter(path, `{"observations": [1]}`)[0].Continuation
	for start, names := range map[string]string{
		`"given"`: "long_run", `[1]`: "start has 1 entry", `[]`: "start has 0", `[0.5, 0.6]`: "start sums", `[null, 1]`: "start must", `[-1, 2]`: "start[0]",
		`"fitted", "continuation": "` + continuation + `"`: "either start or a continuation",
	} {
		s.expectRefusal("POST "+path+"/decode", `{"observations": [1], "start": `+start+"}", names)
	}
}

func TestEveryCallGoesOnFromAContinuation(t *testing.T) {
	eachRicher(t, func(s *testServer, _ string, r richer) {
		const cut = 101
		path := s.store(r.model())
		rows, transform := s.draw(path, 1), ""
		if r.family == "gaussian" {
			transform = `, "transform": "diff"`
		}
		head := s.filter(path, observing(rows[:cut], transform))[0]
		type reply struct {
			ParentLogLikelihood float64 `json:"parent_log_likelihood"`
			Sequences           []struct {
				LogDensities    []*float64 `json:"log_densities"`
				Probabilities   [][]float64
				PseudoResiduals [][]*float64 `json:"pseudo_residuals"`
			}
		}
		both := func(verb, members string) (whole, tail reply) {
			wholeText := s.send("POST "+path+verb, observing(rows, transform+members)).Body.Bytes()
			tailText := s.send("POST "+path+verb, observing(rows[cut:], transform+members+`, "continuation": "`+head.Continuation+`"`)).Body.Bytes()
			if err := errors.Join(json.Unmarshal(wholeText, &whole), json.Unmarshal(tailText, &tail)); err != nil {
				s.Fatal(err)
			}
			return whole, tail
		}
		for _, verb := range []string{"/score", "/filter"} {
			whole, tail := both(verb, `, "include": ["log_densities"]`)
			s.expectClose(tail.Sequences[0].LogDensities, whole.Sequences[0].LogDensities[cut:])
		}
		whole, tail := both("/decode", `, "include": ["probabilities"]`)
		s.expectClose(tail.Sequences[0].Probabilities, whole.Sequences[0].Probabilities[cut:])
		whole, tail = both("/update", "")
		s.expectNear("the batch under the parent", head.LogLikelihood+tail.ParentLogLikelihood, whole.ParentLogLikelihood)
		if r.family == "gaussian" { // the residuals of counts and symbols are randomised
			whole, tail = both("/diagnose", `, "include": ["pseudo_residuals"]`)
			s.expectClose(tail.Sequences[0].PseudoResiduals, whole.Sequences[0].PseudoResiduals[cut:])
		}
	})
}

func TestNoSegmentClaimsALongRunOfN(t *testing.T) {
	s := newTestServer(t)
	path := s.store(`{"emission_type": "discrete", "start": [1], "transition": [[1]], "emission": {"symbols": ["A", "C"], "probabilities": [[0.5, 0.5]]}}`)
	gap := strings.Repeat("N", 500)
	file := ">one\n" + gap + "ACNNCA" + gap + "CC\n>two\n" + gap + "\n"
	for query, want := range map[string]string{
		"format=bed":                  "one\t500\t506\tstate_0\none\t1006\t1008\tstate_0\n",
		"format=csv&include=segments": "sequence,from,to,state\none,500,506,0\none,1006,1008,0\n",
	} {
		if reply := s.upload(path+"/decode?"+query, file); reply.Code != http.StatusOK || reply.Body.String() != want {
			t.Errorf("%s gave %s", query, reply.Body)
		}
	}
	sequences := decoded[api.Decoding](s, s.upload(path+"/decode?include=segments", file), 200).Sequences
	s.expectClose(sequences[0].Segments, []api.Segment{{From: 500, To: 506}, {From: 1006, To: 1008}})
	if len(sequences[1].Segments) != 0 || len(sequences[1].States) != 500 {
		t.Errorf("a record of N alone gave %v", sequences[1].Segments)
	}
}
