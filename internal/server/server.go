// Package server is the HTTP face of the service. A request travels one way:
// it is decoded, validated into domain types, computed and encoded.
package server

import (
	"io"
	"log/slog"
	"net/http"

	"github.com/go-chi/chi/v5"

	"github.com/hmmd/hmmd"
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
}

type server struct{ Config }

// New returns the handler of every route in openapi.yaml.
func New(config Config) http.Handler {
	s := &server{config}
	router := chi.NewRouter()
	router.Use(s.observe)

	router.Post("/fit", s.handle(s.fit, "wait"))
	router.Get("/jobs", s.handle(s.listJobs, "limit", "cursor"))
	router.Get("/jobs/{id}", s.handle(s.getJob, "wait"))
	router.Delete("/jobs/{id}", s.handle(s.cancelJob))

	router.Post("/models", s.handle(s.importModel))
	router.Get("/models", s.handle(s.listModels, "limit", "cursor"))
	router.Get("/models/{id}", s.handle(s.getModel))
	router.Delete("/models/{id}", s.handle(s.deleteModel))
	router.Post("/models/{id}/score", s.handle(s.score))
	router.Post("/models/{id}/decode", s.handle(s.decode))
	router.Post("/models/{id}/filter", s.handle(s.filter))
	router.Post("/models/{id}/forecast", s.handle(s.forecast))
	router.Post("/models/{id}/sample", s.handle(s.sample))
	router.Post("/models/{id}/diagnose", s.handle(s.diagnose))

	router.Get("/healthz", s.handle(health))
	router.Get("/readyz", s.handle(s.ready))
	router.Get("/openapi.yaml", s.handle(specification))
	router.Method(http.MethodGet, "/metrics", s.Metrics.Handler())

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
