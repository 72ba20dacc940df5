package server

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/go-chi/chi/v5"

	"github.com/hmmd/hmmd"
	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/budget"
	"github.com/hmmd/hmmd/internal/input"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/metrics"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/service"
	"github.com/hmmd/hmmd/internal/store/local"
)

var document = sync.OnceValue(func() *openapi3.T {
	loader := openapi3.NewLoader()
	document, err := loader.LoadFromData(hmmd.OpenAPI)
	if err == nil {
		err = document.Validate(loader.Context)
	}
	if err != nil {
		panic(err)
	}
	return document
})

// testServer is a whole server, each of whose replies is held against openapi.yaml.
type testServer struct {
	testing.TB
	backend *local.Backend
	router  chi.Router
	log     bytes.Buffer
	headers http.Header // added to every request
}

// newTestServer has two workers, and room for one job of each size to run and for one more to wait.
func newTestServer(t testing.TB, changes ...func(*Config)) *testServer {
	workers, instruments, s := pool.New(2), metrics.New(), &testServer{TB: t}
	s.backend = local.New(local.Config{Config: job.Config{Pool: workers, Started: 1, Waiting: 1, Kept: 100, OnFinish: instruments.ObserveJob}})
	t.Cleanup(s.backend.Close)
	instruments.Watch(s.backend, workers)
	config := Config{
		Service: &service.Service{
			Backend: s.backend, Pool: workers, Memory: budget.New(1 << 30), OnFallbacks: instruments.ObserveFallbacks,
			Limits: service.Limits{
				Limits: input.Limits{Cells: 200_000, Sequences: 1000, Columns: 8, Symbols: 8, Nesting: 8},
				States: 8, Restarts: 100, Iterations: 100_000, Horizon: 1000, SampleRows: 50_000, CallTime: time.Hour,
			},
		},
		Metrics: instruments, Log: slog.New(slog.NewJSONHandler(&s.log, nil)), MaxBodyBytes: 1 << 20, ClientTimeout: time.Hour,
	}
	for _, change := range changes {
		change(&config)
	}
	s.router = New(config).(chi.Router)
	return s
}

// Do makes the service an api.HttpRequestDoer.
func (s *testServer) Do(request *http.Request) (*http.Response, error) {
	return s.serve(request).Result(), nil
}

func (s *testServer) serve(request *http.Request) *httptest.ResponseRecorder {
	s.Helper()
	reply := httptest.NewRecorder()
	maps.Copy(request.Header, s.headers)
	s.router.ServeHTTP(reply, request)
	pattern := s.router.Find(chi.NewRouteContext(), request.Method, request.URL.EscapedPath())
	if pattern == "" {
		return reply
	}
	path := document().Paths.Value(pattern)
	route := &routers.Route{Spec: document(), Path: pattern, PathItem: path, Method: request.Method, Operation: path.GetOperation(request.Method)}
	if err := openapi3filter.ValidateResponse(s.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: request, Route: route},
		Status:                 reply.Code,
		Header:                 reply.Header(),
		Body:                   io.NopCloser(bytes.NewReader(reply.Body.Bytes())),
		Options:                &openapi3filter.Options{IncludeResponseStatus: true},
	}); err != nil {
		s.Errorf("%s %s breaks the contract: %v", request.Method, pattern, err)
	}
	return reply
}

// send takes a request line such as "GET /jobs".
func (s *testServer) send(line, body string) *httptest.ResponseRecorder {
	s.Helper()
	method, target, _ := strings.Cut(line, " ")
	return s.serve(httptest.NewRequestWithContext(s.Context(), method, target, strings.NewReader(body)))
}

// call sends a request that must get the status, and decodes the reply.
func call[T any](s *testServer, line, body string, status int) T {
	s.Helper()
	return decoded[T](s, s.send(line, body), status)
}

func decoded[T any](s *testServer, reply *httptest.ResponseRecorder, status int) (value T) {
	s.Helper()
	if err := json.Unmarshal(reply.Body.Bytes(), &value); err != nil || reply.Code != status {
		s.Fatalf("got %d, want %d (%v): %.400s", reply.Code, status, err, reply.Body)
	}
	return value
}

func encoded(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func convertAll[From, To any](items []From, convert func(From) To) (converted []To) {
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

func TestRoutesAreThoseOfTheDocument(t *testing.T) {
	operations := 0
	for _, path := range document().Paths.Map() {
		operations += len(path.Operations())
	}
	err := chi.Walk(newTestServer(t).router, func(method, pattern string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		if cmp.Or(document().Paths.Value(pattern), &openapi3.PathItem{}).GetOperation(method) == nil {
			t.Errorf("%s %s is not documented", method, pattern)
		}
		operations--
		return nil
	})
	if err != nil || operations != 0 {
		t.Errorf("%d documented operations are not served (%v)", operations, err)
	}
}

func TestGeneratedClient(t *testing.T) {
	client, err := api.NewClientWithResponses("http://hmmd.test", api.WithHTTPClient(newTestServer(t)))
	if err != nil {
		t.Fatal(err)
	}
	counts := []any{1, 0, 2, 1, nil, 0, 1, 19, 22, 18, 21, 20, 19}
	fitted, err := client.FitWithResponse(t.Context(), &api.FitParams{Wait: new(600.0)},
		api.FitRequest{EmissionType: api.EmissionTypePoisson, NHiddenStates: new(2), Observations: counts})
	if err != nil || fitted.JSON200 == nil {
		t.Fatalf("%v, %+v", err, fitted)
	}
	path, err := client.DecodeWithResponse(t.Context(), fitted.JSON200.Result.ModelID, nil, api.DecodeRequest{Sequences: api.Sequences{counts}})
	if err != nil || path.JSON200 == nil {
		t.Fatalf("%v, %+v", err, path)
	}
	if states := path.JSON200.Sequences[0].States; states[6] == states[7] {
		t.Errorf("the jump is not in %v", states)
	}
}
