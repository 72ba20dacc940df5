package server

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/access"
)

const labSecret, opsSecret = "first-secret", "second-secret"

func keyedServer(t *testing.T) *testServer {
	keys, err := access.ParseKeys("lab:" + labSecret + ",ops:" + opsSecret)
	if err != nil {
		t.Fatal(err)
	}
	return newTestServer(t, func(c *Config) { c.Keys = keys })
}

func (s *testServer) as(secret string) *testServer {
	s.headers = http.Header{"Authorization": {"Bearer " + secret}}
	return s
}

func (s *testServer) eachRoute(visit func(method, pattern string)) {
	_ = chi.Walk(s.router, func(method, pattern string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		visit(method, pattern)
		return nil
	})
}

func TestEveryRouteNeedsAKeyUnlessTheDocumentOpensIt(t *testing.T) {
	s := keyedServer(t)
	s.eachRoute(func(method, pattern string) {
		open := document().Paths.Value(pattern).GetOperation(method).Security != nil
		for _, secret := range []string{"", "wrong-secret"} {
			reply := s.as(secret).send(method+" "+pattern, "")
			challenged := reply.Code == http.StatusUnauthorized && strings.HasPrefix(reply.Header().Get("WWW-Authenticate"), "Bearer")
			if open && reply.Code != http.StatusOK || !open && !challenged {
				t.Errorf("%s %s gave %d with %v", method, pattern, reply.Code, reply.Header())
			}
		}
	})
}

func TestNoRouteReachesAnotherKeysData(t *testing.T) {
	s := keyedServer(t).as(labSecret)
	fitted := call[api.Job](s, "POST /fit?wait=600", smallFit, 200)
	running := call[api.Job](s, "POST /fit?wait=0", endlessFit, 202).ID.String()
	ids := []string{fitted.ID.String(), running, fitted.Result.ModelID.String(), strings.TrimPrefix(s.store(`{"name": "coin", `+coin[1:]), "/models/")}

	s.as(opsSecret).eachRoute(func(method, pattern string) {
		body := `{"observations": [1]}`
		if method == http.MethodPatch {
			body = `{"name": "taken"}`
		}
		for _, id := range ids {
			reply := s.send(method+" "+strings.ReplaceAll(pattern, "{id}", id), body)
			if strings.Contains(pattern, "{") && reply.Code != http.StatusNotFound || strings.Contains(reply.Body.String(), id) {
				t.Errorf("%s %s gave %d: %.200s", method, pattern, reply.Code, reply.Body)
			}
		}
		if reply := s.send(method+" "+strings.ReplaceAll(pattern, "{id}", "coin"), body); strings.Contains(pattern, "{") && reply.Code != http.StatusNotFound {
			t.Errorf("%s %s gave %d by name: %.200s", method, pattern, reply.Code, reply.Body)
		}
	})

	s.as(labSecret)
	if status := call[api.Job](s, "GET /jobs/"+running, "", 200).Status; status == api.JobStatusCancelled {
		t.Error("another key cancelled the job")
	}
	if models := call[api.ModelList](s, "GET /models", "", 200).Models; len(models) != 2 {
		t.Errorf("the owner is left with %d models", len(models))
	}
	if log := s.log.String(); strings.Contains(log, "-secret") || !strings.Contains(log, `"key":"ops"`) {
		t.Errorf("the log has a secret, or lacks a name:\n%s", log)
	}
}

func TestClientSendsItsKey(t *testing.T) {
	client, err := api.NewClientWithResponses("http://hmmd.test", api.WithHTTPClient(keyedServer(t)), api.WithKey(labSecret))
	if err != nil {
		t.Fatal(err)
	}
	if list, err := client.ListModelsWithResponse(t.Context(), nil); err != nil || list.JSON200 == nil {
		t.Errorf("%v, %+v", err, list)
	}
}

func TestNoRouteServesAnotherSitesPage(t *testing.T) {
	s := newTestServer(t, func(c *Config) { c.Hosts = access.Hosts{"localhost"} })
	s.eachRoute(func(method, pattern string) {
		send := func(host string, headers http.Header) *httptest.ResponseRecorder {
			s.headers = headers
			return s.send(method+" http://"+host+pattern, "")
		}
		if problem := decoded[api.Problem](s, send("rebound.test", nil), 403); problem.Code != codeHost {
			t.Errorf("%s %s gave %+v", method, pattern, problem)
		}
		for _, foreign := range []http.Header{{"Origin": {"http://site.test"}}, {"Sec-Fetch-Site": {"same-site"}}} {
			reply := send("localhost", foreign)
			if method != http.MethodGet && reply.Code != http.StatusForbidden || reply.Header().Get("Access-Control-Allow-Origin") != "" {
				t.Errorf("%s %s from %v gave %d with %v", method, pattern, foreign, reply.Code, reply.Header())
			}
		}
		if send("localhost", http.Header{"Origin": {"http://localhost"}}).Code == http.StatusForbidden {
			t.Errorf("%s %s refused its own origin", method, pattern)
		}
	})
}
