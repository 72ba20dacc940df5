// Package server puts package service on HTTP: routes, keys, bodies, content negotiation, problem replies,
// events and logs. It knows nothing of how a model is fitted or used.
package server

import (
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"

	"github.com/hmmd/hmmd"
	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/access"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/metrics"
	"github.com/hmmd/hmmd/internal/service"
)

type Config struct {
	Service *service.Service
	Metrics *metrics.Metrics
	Log     *slog.Logger
	Keys    access.Keys // if there are none, anyone may call
	Hosts   access.Hosts

	MaxBodyBytes  int64
	ClientTimeout time.Duration // for each step of reading a body or writing a reply

	Pages    map[string]http.Handler // by route; they hold no data, and so need no key
	Stopping <-chan struct{}         // closed to end the event streams, which a shutdown would wait for
}

type server struct{ Config }

// New returns the handler of every route in openapi.yaml. HEAD is served wherever GET is.
func New(config Config) http.Handler {
	s := &server{config}
	// A body that could never be held is refused for its size, before it is read.
	s.MaxBodyBytes = min(s.MaxBodyBytes, int64(s.Service.Memory.Total())/8*7)
	router := chi.NewRouter()
	router.Use(s.observe, s.guard(s.checkSource), middleware.GetHead)

	keyed := router.With(s.guard(s.checkKey))
	keyed.Post("/fit", s.serve(fit, "wait"))
	keyed.Get("/jobs", s.serve(withPage((*service.Call).ListJobs), "limit", "cursor"))
	keyed.Get("/jobs/{id}", s.serve(getJob, "wait"))
	keyed.Get("/jobs/{id}/events", s.serve(followJob))
	keyed.Delete("/jobs/{id}", s.serve(cancelJob))

	keyed.Post("/models", s.serve(withBody((*service.Call).ImportModel)))
	keyed.Get("/models", s.serve(withPage((*service.Call).ListModels), "limit", "cursor", "name", "tag"))
	keyed.Get("/models/{id}", s.serve(withModel((*service.Call).ExportModel)))
	keyed.Patch("/models/{id}", s.serve(renameModel))
	keyed.Delete("/models/{id}", s.serve(deleteModel))
	keyed.Delete("/models/{id}/versions", s.serve(deleteVersions))
	keyed.Get("/models/{id}/marginals", s.serve(withModel((*service.Call).Marginals)))
	keyed.Get("/models/{id}/densities", s.serve(densities, "column", "from", "to"))
	keyed.Post("/models/{id}/effects", s.serve(withModelAndBody((*service.Call).Effects)))
	keyed.Post("/models/{id}/score", s.serve(withFormats((*service.Call).Score, api.FormatCsv, api.FormatNpy), "format"))
	keyed.Post("/models/{id}/decode", s.serve(withFormats((*service.Call).Decode, api.FormatCsv, api.FormatNpy), "format"))
	keyed.Post("/models/{id}/filter", s.serve(withFormats((*service.Call).Filter, api.FormatCsv, api.FormatNpy), "format"))
	keyed.Post("/models/{id}/forecast", s.serve(withFormats((*service.Call).Forecast, api.FormatCsv), "format"))
	keyed.Post("/models/{id}/sample", s.serve(withFormats((*service.Call).Sample, api.FormatCsv, api.FormatNpy), "format"))
	keyed.Post("/models/{id}/uncertainty", s.serve(withModelAndBody((*service.Call).Uncertainty)))
	keyed.Post("/models/{id}/diagnose", s.serve(withModelAndBody((*service.Call).Diagnose)))
	keyed.Post("/models/{id}/update", s.serve(update))

	keyed.Post("/compare", s.serve(compare, "format"))
	keyed.Post("/tables", s.serve(describeFile))

	keyed.Method(http.MethodGet, "/metrics", s.Metrics.Handler()) // keyed, since they describe the last fit

	router.Get("/families", s.serve(listFamilies))
	router.Get("/healthz", s.handle(health))
	router.Get("/readyz", s.handle(s.ready))
	router.Get("/openapi.yaml", s.handle(constant("application/yaml", hmmd.OpenAPI)))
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

// request is an HTTP request for a use case, with its call of the service.
type request struct {
	*http.Request
	writer     http.ResponseWriter
	call       *service.Call
	config     *Config
	parameters []string // the route's own query parameters, which are not fields of the use case
}

// handler calls the service. Its result is for reply to send, or nil if it has written its own.
type handler func(*request) (result any, err error)

// serve is handle for a handler. The call, and so its memory, lasts until the reply is written.
func (s *server) serve(use handler, parameters ...string) http.HandlerFunc {
	return s.handle(func(w http.ResponseWriter, r *http.Request) error {
		call := s.Service.Begin(r.Context())
		defer call.Close()
		result, err := use(&request{r, w, call, &s.Config, parameters})
		if err != nil {
			return err
		}
		return reply(w, r, result)
	}, parameters...)
}

// constant serves a body that never changes.
func constant(contentType string, body []byte) endpoint {
	return func(w http.ResponseWriter, _ *http.Request) error {
		w.Header().Set("Content-Type", contentType)
		_, _ = w.Write(body)
		return nil
	}
}

var health = constant("text/plain", []byte("ok\n"))

func (s *server) ready(w http.ResponseWriter, r *http.Request) error {
	if err := s.Service.Backend.Ready(r.Context()); err != nil {
		return err
	}
	return health(w, r)
}

func notFound(http.ResponseWriter, *http.Request) error {
	return fault.Errorf(service.CodeNotFound, "there is no such path; /openapi.yaml lists them")
}

func methodNotAllowed(router chi.Routes) endpoint {
	return func(w http.ResponseWriter, r *http.Request) error {
		for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPatch, http.MethodDelete} {
			if router.Match(chi.NewRouteContext(), method, r.URL.EscapedPath()) {
				w.Header().Add("Allow", method)
				if method == http.MethodGet {
					w.Header().Add("Allow", http.MethodHead)
				}
			}
		}
		return fault.Errorf(codeMethodNotAllowed, "this path takes %s", strings.Join(w.Header().Values("Allow"), ", "))
	}
}
