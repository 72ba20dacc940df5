package server

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/job"
)

// tenRowFit is the fields of a fit to 10 rows.
const tenRowFit = `"emission_type": "gaussian", "n_hidden_states": 2, "observations": [1, 2, 1.5, 1, 2, 8, 9, 8.5, 9, 8]`

func (s *testServer) fitNamed(fields string) *api.FitResult {
	s.Helper()
	return call[api.Job](s, "POST /fit", "{"+tenRowFit+", "+fields+"}", 200).Result
}

func TestAnyNameWorksInAPath(t *testing.T) {
	s := newTestServer(t)
	client, err := api.NewClientWithResponses("http://hmmd.test", api.WithHTTPClient(s))
	hmmtest.OK(t, err)
	for _, name := range []string{"pump", "a b+c", "a/score", "50%", "a%2Fb", "../x", "é?#;,", "...", `"<b>'`, strings.Repeat("é", 100)} {
		fitted := s.fitNamed(`"name": ` + encoded(name))
		s.expectClose([]any{*fitted.Name, *fitted.Version}, []any{name, 1})
		reply, err := client.ScoreWithResponse(t.Context(), name, nil, api.ScoreRequest{Observations: []float64{1}})
		hmmtest.OK(t, err)
		if reply.JSON200 == nil || reply.HTTPResponse.Header.Get("X-Model-Id") != fitted.ModelID.String() {
			t.Errorf("%q gave %s", name, reply.Body)
		}
		s.expectClose(len(call[api.ModelList](s, "GET /models?name="+url.QueryEscape(name), "", 200).Models), 1)
		s.expectClose(s.send("DELETE /models/"+url.PathEscape(name)+"/versions", "").Code, http.StatusNoContent)
	}
	if strings.Contains(s.log.String(), "pump") {
		t.Error("a name is in the log")
	}
}

func TestNameRefusals(t *testing.T) {
	s := newTestServer(t)
	path := s.store(coin)
	for _, fields := range []string{
		`"name": "."`, `"name": ".."`, `"name": "a\nb"`, `"name": "a\u0000"`, `"name": "` + strings.Repeat("é", 101) + `"`,
		`"name": "` + job.NewID().String() + `"`, `"name": "` + strings.Repeat("a", 32) + `"`,
		`"tags": [""]`, `"tags": ["\t"]`, `"tags": ` + encoded(strings.Split(strings.Repeat("t", 33), "")),
	} {
		kind := strings.TrimSuffix(fields[1:5], "s")
		s.expectRefusal("POST /fit", "{"+tenRowFit+", "+fields+"}", kind)
		s.expectRefusal("POST /models", "{"+fields+", "+coin[1:], kind)
		s.expectRefusal("POST "+path+"/update", `{"observations": "01", `+fields+"}", kind)
		s.expectRefusal("PATCH "+path, "{"+fields+"}", kind)
	}
	for query, word := range map[string]string{"name=": "name", "name=%00": "name", "tag=%ff": "tag", "name=a&cursor=x": "cursor"} {
		s.expectRefusal("GET /models?"+query, "", word)
	}
	for _, line := range []string{"GET /models/a%0A%FF", "PATCH /models/a%0A%FF", "DELETE /models/a%0A%FF"} {
		s.expectClose(call[api.Problem](s, line, "{}", 404).Detail, `no model has the name "a\n\xff"`)
	}
}

func TestVersionsAreListedRenamedAndDeleted(t *testing.T) {
	s := newTestServer(t)
	first := s.fitNamed(`"name": "n", "tags": ["a", "b", "a"], "ar_order": 1`)
	s.expectClose(first.Tags, []string{"a", "b"})
	imported := s.store(`{"name": "draft", "tags": ["b"], ` + coin[1:])
	s.expectClose(*call[api.StoredModel](s, "PATCH /models/draft", `{"name": "n"}`, 200).Version, 2)

	page := call[api.ModelList](s, "GET /models?name=n&tag=b&limit=1", "", 200)
	s.expectClose("/models/"+page.Models[0].ID.String(), imported)
	page = call[api.ModelList](s, "GET /models?name=n&tag=b&limit=1&cursor="+*page.NextCursor, "", 200)
	s.expectClose([]any{page.Models[0].ID, page.NextCursor == nil}, []any{first.ModelID, true})
	s.expectClose(page.Models[0].Description, &api.ModelDescription{NColumns: 1, Transform: api.TransformNone, AROrder: 1, NComponents: 1})

	s.send("DELETE /models/n", "")
	s.expectClose(call[api.StoredModel](s, "GET /models/n", "", 200).ID, first.ModelID)
	if bare := call[api.StoredModel](s, "PATCH /models/n", `{"name": "", "tags": []}`, 200); bare.Name != nil || bare.Version != nil || bare.Tags != nil {
		t.Errorf("kept %s", encoded(bare))
	}
	call[api.Problem](s, "DELETE /models/n/versions", "", 404)

	older := s.store(`{"name": "n", ` + coin[1:])
	s.store(`{"name": "n", ` + coin[1:])
	s.send("DELETE "+older+"/versions", "")
	s.expectClose(len(call[api.ModelList](s, "GET /models", "", 200).Models), 1)
	s.send("DELETE /models/"+first.ModelID.String()+"/versions", "")
	s.expectClose(len(call[api.ModelList](s, "GET /models", "", 200).Models), 0)
}

// overtaken is a backend in which something else happens just before the next model is added.
type overtaken struct {
	job.Backend
	before func()
}

func (o *overtaken) AddModel(ctx context.Context, m job.Model, lifetime time.Duration) (job.Model, error) {
	if before := o.before; before != nil {
		o.before = nil
		before()
	}
	return o.Backend.AddModel(ctx, m, lifetime)
}

func TestUpdatesOfANameLoseNoLearning(t *testing.T) {
	var backend overtaken
	s := newTestServer(t, func(c *Config) { backend.Backend, c.Service.Backend = c.Service.Backend, &backend })
	const batch = `{"observations": [1, 2, 9]}`
	byID := "POST /models/" + s.fitNamed(`"name": "n", "tags": ["t"]`).ModelID.String() + "/update"

	var between api.StoredModel
	backend.before = func() { between = call[api.StoredModel](s, byID, `{"observations": [8, 9, 1, 1]}`, 201) }
	last := call[api.StoredModel](s, "POST /models/n/update", batch, 201)
	s.expectClose([]any{*last.Version, last.Tags, *last.ParentID}, []any{3, []string{"t"}, between.ID})
	s.expectNear("the evidence", floats.Sum(last.Model.Evidence.Rows), 10+4+3)
	inTurn := call[api.StoredModel](s, "POST /models/"+between.ID.String()+"/update", `{"name": "", `+batch[1:], 201)
	s.expectClose([]any{encoded(last.Model), inTurn.Name == nil}, []any{encoded(inTurn.Model), true})

	s.expectClose(call[api.Problem](s, byID, batch, 409).Code, "model_superseded")
	backend.before = func() { s.fitNamed(`"name": "n", "ar_order": 1`) }
	s.expectClose(call[api.Problem](s, "POST /models/n/update", batch, 409).Code, "model_superseded")
	s.expectClose(*call[api.StoredModel](s, "GET /models/n", "", 200).Version, 4)
}
