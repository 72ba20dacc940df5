// Package metrics is the service's Prometheus instruments. No label holds an id or a caller's text.
package metrics

import (
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/pool"
)

// Metrics holds the instruments in a registry of their own.
type Metrics struct {
	registry *prometheus.Registry

	iterations, fallbacks, storageErrors                    prometheus.Counter
	lastLogLikelihood                                       prometheus.Gauge
	restartIterations, logLikelihoodPerObservation, fitTime prometheus.Histogram
	jobs, restarts, requests                                *prometheus.CounterVec
	requestTime                                             *prometheus.HistogramVec
}

func New() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registry)
	counters := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	counter := func(name, help string) prometheus.Counter { return counters(name, help).WithLabelValues() }
	return &Metrics{
		registry:   registry,
		iterations: counter("hmmd_em_iterations_total", "EM iterations of the jobs that have ended."),
		restartIterations: with.NewHistogram(prometheus.HistogramOpts{
			Name: "hmmd_restart_iterations", Help: "EM iterations of each restart.",
			Buckets: prometheus.ExponentialBuckets(1, 2, 14),
		}),
		restarts: counters("hmmd_restarts_total", "Restarts, by why they stopped.", "stop_reason"),
		lastLogLikelihood: with.NewGauge(prometheus.GaugeOpts{
			Name: "hmmd_last_fit_log_likelihood", Help: "Log-likelihood of the last model fitted.",
		}),
		logLikelihoodPerObservation: with.NewHistogram(prometheus.HistogramOpts{
			Name: "hmmd_fit_log_likelihood_per_observation", Help: "Log-likelihood of each fitted model over its observations.",
			Buckets: []float64{-100, -30, -10, -5, -3, -2, -1.5, -1, -0.5, 0, 1, 3, 10},
		}),
		fitTime: with.NewHistogram(prometheus.HistogramOpts{
			Name: "hmmd_fit_duration_seconds", Help: "Time from the start of a successful job to its end.",
			Buckets: prometheus.ExponentialBuckets(0.001, 4, 12),
		}),
		jobs:          counters("hmmd_jobs_total", "Jobs that have ended, by status.", "status"),
		fallbacks:     counter("hmmd_log_space_fallbacks_total", "Scaled passes that were redone in log space."),
		storageErrors: counter("hmmd_storage_errors_total", "Writes to storage that failed."),
		requests:      counters("hmmd_http_requests_total", "HTTP requests, by route and status code.", "route", "code"),
		requestTime: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "hmmd_http_request_duration_seconds", Help: "Time to answer an HTTP request, waiting included.",
			Buckets: prometheus.ExponentialBuckets(0.0001, 3, 13),
		}, []string{"route"}),
	}
}

// Watch adds the gauges that are read at each scrape. Call it once.
func (m *Metrics) Watch(backend job.Backend, workers *pool.Pool) {
	gauge := func(name, help string, read func() int) {
		promauto.With(m.registry).NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(read()) })
	}
	gauge("hmmd_queue_depth", "Jobs waiting to start.", func() int { return backend.Counts().Queued })
	gauge("hmmd_jobs_running", "Jobs sharing the workers.", func() int { return backend.Counts().Running })
	gauge("hmmd_tasks_pending", "Tasks that wait for a replica, or are with one.", func() int { return backend.Counts().Tasks })
	gauge("hmmd_models", "Models held.", func() int { return backend.Counts().Models })
	gauge("hmmd_model_bytes", "Stored size of the models held.", func() int { return backend.Counts().ModelBytes })
	gauge("hmmd_workers_busy", "Workers that are computing.", workers.Busy)
}

// Handler serves the exposition.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}

func (m *Metrics) ObserveJob(j job.Job) {
	m.jobs.WithLabelValues(string(j.Status)).Inc()
	m.iterations.Add(float64(j.Progress.Iterations))
	m.ObserveFallbacks(j.Progress.LogSpaceFallbacks)
	if j.Status == job.Succeeded {
		m.fitTime.Observe(j.Finished.Sub(j.Started).Seconds())
	}
	if j.Result == nil {
		return
	}
	m.lastLogLikelihood.Set(j.Result.LogLikelihood)
	m.logLikelihoodPerObservation.Observe(j.Result.LogLikelihood / float64(j.Result.Observations))
	for _, restart := range j.Result.Restarts {
		m.restarts.WithLabelValues(string(restart.StopReason)).Inc()
		m.restartIterations.Observe(float64(restart.Iterations))
	}
}

// ObserveFallbacks records passes that were redone in log space.
func (m *Metrics) ObserveFallbacks(count int) { m.fallbacks.Add(float64(count)) }

func (m *Metrics) ObserveStorageError() { m.storageErrors.Inc() }

// ObserveRequest records a reply. The route is a pattern, as in "GET /models/{id}".
func (m *Metrics) ObserveRequest(route string, status int, took time.Duration) {
	m.requests.WithLabelValues(route, strconv.Itoa(status)).Inc()
	m.requestTime.WithLabelValues(route).Observe(took.Seconds())
}
