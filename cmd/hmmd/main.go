// Command hmmd is an HTTP service that fits hidden Markov models.
package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"github.com/hmmd/hmmd/internal/budget"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/local"
	"github.com/hmmd/hmmd/internal/metrics"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/server"
)

const (
	startedJobsPerWorker = 4
	shutdownGrace        = 10 * time.Second
)

func main() {
	var f flags
	parser := newParser(&f)
	_, err := parser.Parse(os.Args[1:])
	if f.HealthCheck { // whatever Validate said: the check needs no keys
		parser.FatalIfErrorf(checkHealth(f.Listen, f.Access.TLSCert != ""))
		return
	}
	parser.FatalIfErrorf(err)

	if f.Kernel != "" {
		parser.FatalIfErrorf(kernel.Use(f.Kernel))
	}
	defer runtime.KeepAlive(tuneCollector(f.Memory))

	// One thread beyond the workers keeps HTTP responsive while they are all busy.
	f.Workers = cmp.Or(f.Workers, runtime.GOMAXPROCS(0))
	runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), f.Workers+1))

	listener, err := f.Access.listen(f.Listen)
	parser.FatalIfErrorf(err)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal kills
	log := slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: f.LogLevel}))
	parser.FatalIfErrorf(serve(ctx, listener, &f, log))
}

// serve answers requests until ctx ends; then it cancels the jobs and lets the replies drain.
func serve(ctx context.Context, listener net.Listener, f *flags, log *slog.Logger) error {
	workers, instruments, memory := pool.New(f.Workers), metrics.New(), budget.New(f.Memory.forRequests())
	backend := local.New(local.Config{
		Pool:    workers,
		Started: startedJobsPerWorker * f.Workers,
		Waiting: f.MaxQueued,
		Kept:    f.MaxKeptJobs,
		OnFinish: func(j job.Job) {
			instruments.ObserveJob(j)
			logJob(log, j)
		},
	})
	instruments.Watch(backend, workers)
	web := &http.Server{
		Handler: server.New(server.Config{
			Backend: backend, Pool: workers, Metrics: instruments, Log: log, Limits: f.limits(),
			Memory: memory, Keys: f.Access.keys, Hosts: f.Access.hosts(listener.Addr()),
		}),
		ReadHeaderTimeout: min(10*time.Second, f.ClientTimeout),
		ReadTimeout:       f.ClientTimeout, // for a body that no handler reads; one that does extends it
		IdleTimeout:       2 * time.Minute,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelError),
	}

	log.Info("listening", "address", listener.Addr().String(), "kernel", kernel.Name(), "workers", f.Workers,
		"memory_mib", int(f.Memory>>20), "keys", len(f.Access.keys), "tls", f.Access.TLSCert != "", "storage", "memory only")
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
	}

	log.Info("stopping")
	backend.Close()
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	return errors.Join(err, web.Shutdown(grace))
}

func logJob(log *slog.Logger, j job.Job) {
	log = log.With("job_id", j.ID, "status", j.Status, "iterations", j.Progress.Iterations, "seconds", j.Finished.Sub(j.Created).Seconds())
	if refusal, ok := errors.AsType[*fault.Error](j.Err); ok {
		log.Info("job ended", "code", refusal.Code) // the detail may quote the caller's data
	} else if j.Err != nil {
		log.Error("job ended", "error", j.Err)
	} else {
		log.Info("job ended")
	}
}
