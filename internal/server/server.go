// Package server is the HTTP face of the service. A request travels one way:
// it is decoded, validated into domain types, computed and encoded.
package server

import (
	"io"
	"log/slog"
	"net/http"

	"github.com/go-chi/chi/v5"

	"github.com/hmmd/hmmd"
	"github.com/hmmd/hmmd/internal/access"
	"github.com/hmmd/hmmd/internal/budget"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/metrics"
	"github.com/hmmd/hmmd/internal/pool"
)

// Config is what the handler works with.
type Config struct {
	Backend job.Backend
	Pool    *pool.Pool // runs the large calls on stored models
	Metrics *metrics.Metrics
	Log     *slog.Logger
	Limits  Limits
	Memory  *budget.Budget
	Keys    access.Keys // if there are none, anyone may call
	Hosts   access.Hosts

	Pages    map[string]http.Handler // by route; they hold no data, and so need no key
	Stopping <-chan struct{}         // closed to end the event streams, which a shutdown would wait for
}

type server struct{ Config }

// New returns the handler of every route in openapi.yaml.
func New(config Config) http.Handler {
	s := &server{config}
	// A body that could never be held is refused for its size, before it is read.
	s.Limits.BodyBytes = min(s.Limits.BodyBytes, int64(s.Memory.Total())/8*7)
	router := chi.NewRouter()
	router.Use(s.observe, s.guard(s.checkSource))

	keyed := router.With(s.guard(s.checkKey))
	keyed.Post("/fit", s.handle(s.reserving(s.fit), "wait"))
	keyed.Get("/jobs", s.handle(s.listJobs, "limit", "cursor"))
	keyed.Get("/jobs/{id}", s.handle(s.reserving(s.getJob), "wait"))
	keyed.Get("/jobs/{id}/events", s.handle(s.followJob))
	keyed.Delete("/jobs/{id}", s.handle(s.reserving(s.cancelJob)))

	keyed.Post("/models", s.handle(s.reserving(s.importModel)))
	keyed.Get("/models", s.handle(s.listModels, "limit", "cursor"))
	keyed.Get("/models/{id}", s.handle(s.reserving(s.getModel)))
	keyed.Delete("/models/{id}", s.handle(s.deleteModel))
	keyed.Post("/models/{id}/score", s.handle(s.reserving(s.score)))
	keyed.Post("/models/{id}/decode", s.handle(s.reserving(s.decode), "format"))
	keyed.Post("/models/{id}/filter", s.handle(s.reserving(s.filter)))
	keyed.Post("/models/{id}/forecast", s.handle(s.reserving(s.forecast)))
	keyed.Post("/models/{id}/sample", s.handle(s.reserving(s.sample)))
	keyed.Post("/models/{id}/diagnose", s.handle(s.reserving(s.diagnose)))
	keyed.Post("/models/{id}/update", s.handle(s.reserving(s.update)))

	keyed.Post("/tables", s.handle(s.reserving(s.describeTable)))

	keyed.Method(http.MethodGet, "/metrics", s.Metrics.Handler()) // which tell of the last fit

	router.Get("/healthz", s.handle(health))
	router.Get("/readyz", s.handle(s.ready))
	router.Get("/openapi.yaml", s.handle(specification))
	for route, page := range s.Pages {
		router.Method(http.MethodGet, route, page)
	}

	router.NotFound(s.handle(notFound))
	router.MethodNotAllowed(s.handle(methodNotAllowed(router)))
	return router
}

// endpoint writes a reply, or else returns an error before it has written anything.
type endpoint func(http.ResponseWriter, *http.Request) error

// handle serves an endpoint that takes the named query parameters.
func (s *server) handle(serve endpoint, parameters ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		err := checkQuery(r, parameters)
		if err == nil {
			err = serve(w, r)
		}
		if err != nil {
			s.refuse(w, r, err)
		}
	}
}

func health(w http.ResponseWriter, _ *http.Request) error {
	w.Header().Set("Content-Type", "text/plain")
	_, _ = io.WriteString(w, "ok\n")
	return nil
}

func (s *server) ready(w http.ResponseWriter, r *http.Request) error {
	if err := s.Backend.Ready(r.Context()); err != nil {
		return err
	}
	return health(w, r)
}

func specification(w http.ResponseWriter, _ *http.Request) error {
	w.Header().Set("Content-Type", "application/yaml")
	_, _ = w.Write(hmmd.OpenAPI)
	return nil
}

func notFound(http.ResponseWriter, *http.Request) error {
	return fault.Errorf(codeNotFound, "there is no such path; /openapi.yaml lists them")
}

func methodNotAllowed(router chi.Routes) endpoint {
	return func(w http.ResponseWriter, r *http.Request) error {
		for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodDelete} {
			if router.Match(chi.NewRouteContext(), method, r.URL.Path) {
				w.Header().Add("Allow", method)
			}
		}
		return fault.Errorf(codeMethodNotAllowed, "this path takes %v", w.Header().Values("Allow"))
	}
}
