// Command hmmd fits hidden Markov models, as an HTTP service or from the command line.
package main

import (
	"cmp"
	"context"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"github.com/hmmd/hmmd/internal/budget"
	"github.com/hmmd/hmmd/internal/command"
	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/metrics"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/server"
	"github.com/hmmd/hmmd/internal/service"
	pages "github.com/hmmd/hmmd/internal/web"
)

func main() {
	args := os.Args[1:]
	if len(args) > 0 && command.Exists(args[0]) {
		os.Exit(command.Main(args))
	}
	if len(args) > 0 && args[0] == "serve" {
		args = args[1:]
	}
	runService(args)
}

// runService does what the flags of serving say.
func runService(args []string) {
	var f flags
	parser := newParser(&f)
	_, err := parser.Parse(args)
	if f.HealthCheck { // whatever Validate said: the check needs no keys
		parser.FatalIfErrorf(checkHealth(f.Listen, f.Access.TLSCert != ""))
		return
	}
	if err != nil {
		parser.Errorf("%v", redactArgument(err))
		os.Exit(command.ExitUsage)
	}
	if f.Storage.ImportModels != "" {
		parser.FatalIfErrorf(f.Storage.importModels(context.Background(), os.Stdout))
		return
	}

	if f.Kernel != "" {
		parser.FatalIfErrorf(kernel.Use(f.Kernel))
	}
	defer runtime.KeepAlive(budget.TuneCollector(f.Memory))

	// One thread beyond the workers keeps HTTP responsive while they are all busy.
	f.Workers = cmp.Or(f.Workers, runtime.GOMAXPROCS(0))
	runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), f.Workers+1))

	listener, err := f.Access.listen(f.Listen)
	parser.FatalIfErrorf(err)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal kills
	if f.Attached {
		attach(listener.Addr(), stop)
	}
	log := slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: f.LogLevel}))
	parser.FatalIfErrorf(serve(ctx, listener, &f, log))
}

// serve answers requests until ctx ends; then it drains.
func serve(ctx context.Context, listener net.Listener, f *flags, log *slog.Logger) error {
	workers, instruments, memory := pool.New(f.Workers), metrics.New(), budget.New(f.Memory.ForRequests())
	backend, err := openBackend(ctx, f, workers, memory, instruments, log)
	if err != nil {
		return err
	}
	instruments.Watch(backend, workers)
	stopping := make(chan struct{})
	web := &http.Server{
		Handler: server.New(server.Config{
			Service: &service.Service{Backend: backend, Pool: workers, Memory: memory, Limits: f.limits(), OnFallbacks: instruments.ObserveFallbacks},
			Metrics: instruments, Log: log, MaxBodyBytes: int64(f.MaxBodyMiB) << 20, ClientTimeout: f.ClientTimeout,
			Keys: f.Access.keys, Hosts: f.Access.hosts(listener.Addr()),
			Pages: pages.Routes(), Stopping: stopping,
		}),
		ReadHeaderTimeout: min(10*time.Second, f.ClientTimeout),
		ReadTimeout:       f.ClientTimeout, // for a body that no handler reads; one that does extends it
		IdleTimeout:       2 * time.Minute,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelError),
	}
	web.RegisterOnShutdown(func() { close(stopping) })

	log.Info("listening", "address", listener.Addr().String(), "kernel", kernel.Name(), "workers", f.Workers,
		"memory_mib", int(f.Memory>>20), "keys", len(f.Access.keys), "tls", f.Access.TLSCert != "", "storage", f.Storage.location())
	if f.Storage.location() == memoryOnly {
		log.Warn("--data-dir is empty: models and jobs are held in memory only, and will be lost at exit")
	}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	select {
	case err = <-failed:
	case <-ctx.Done():
	}

	log.Info("stopping")
	shutDown(web, backend, f.Storage.Grace, log)
	return err
}
