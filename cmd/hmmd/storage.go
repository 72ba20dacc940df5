package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"time"

	"github.com/hmmd/hmmd/internal/budget"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/metrics"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/store/local"
	"github.com/hmmd/hmmd/internal/store/postgres"
)

const (
	startedJobsPerWorker = 4
	modelMemoryDivisor   = 32 // by default, stored models get this fraction of --memory
)

type storageFlags struct {
	DataDir      string        `default:"./hmmd-data" help:"Folder for models and jobs; the flag --data-dir= holds them in memory only."`
	DatabaseURL  string        `name:"database-url" placeholder:"URL" help:"PostgreSQL database to share with other replicas, in place of the data folder."`
	ImportModels string        `env:"-" placeholder:"DIR" help:"Copy the models of this data folder into the database, and exit."`
	Grace        time.Duration `default:"8s" help:"Time to exit in after SIGTERM; jobs may go on for half of it."`
	MaxJobTime   time.Duration `default:"6h" help:"Time for which a job may run; 0 is no limit."`
	KeepJobs     time.Duration `default:"24h" help:"Time for which an ended job is remembered; 0 is no limit."`
	MaxKeptJobs  int           `default:"10000" help:"Ended jobs remembered; 0 is no limit. Their models are never dropped."`
	MaxModels    int           `default:"100000" help:"Models held, beyond which new ones are refused; 0 is no limit."`
	MaxVersions  int           `default:"20" help:"Versions kept of each name, beyond which the oldest is deleted; 0 is no limit."`
	MaxModelsMiB int           `name:"max-models-mib" help:"Stored size of all models, likewise; by default 1/32 of --memory."`
}

func (s *storageFlags) validate() error {
	if s.Grace <= 0 || min(s.MaxJobTime, s.KeepJobs) < 0 || min(s.MaxKeptJobs, s.MaxModels, s.MaxVersions, s.MaxModelsMiB) < 0 {
		return errors.New("--grace must be above 0, and no limit on jobs or models can be negative")
	}
	if s.ImportModels != "" && s.DatabaseURL == "" {
		return errors.New("--import-models needs --database-url")
	}
	return nil
}

const memoryOnly = "memory only"

// location says where records are kept. It never gives the database's URL, which may hold a password.
func (s *storageFlags) location() string {
	if s.DatabaseURL != "" {
		return "PostgreSQL"
	}
	return cmp.Or(s.DataDir, memoryOnly)
}

// backend is a job.Backend with what only its process needs.
type backend interface {
	job.Backend
	Drain(context.Context)
	Close()
}

func openBackend(ctx context.Context, f *flags, workers *pool.Pool, memory *budget.Budget, instruments *metrics.Metrics, log *slog.Logger) (backend, error) {
	config := job.Config{
		Pool:       workers,
		Started:    startedJobsPerWorker * f.Workers,
		Waiting:    f.MaxQueued,
		Owners:     len(f.Access.keys),
		Models:     f.Storage.MaxModels,
		ModelBytes: cmp.Or(f.Storage.MaxModelsMiB<<20, int(f.Memory)/modelMemoryDivisor),
		Versions:   f.Storage.MaxVersions,
		Kept:       f.Storage.MaxKeptJobs,
		KeptFor:    f.Storage.KeepJobs,
		RunTime:    f.Storage.MaxJobTime,
		OnFinish: func(j job.Job) {
			instruments.ObserveJob(j)
			logJob(log, j)
		},
		OnStorageError: func(err error) {
			instruments.ObserveStorageError()
			log.Error("cannot write to storage", "error", err)
		},
	}
	if f.Storage.DatabaseURL != "" {
		return postgres.Open(ctx, f.Storage.DatabaseURL, postgres.Config{Config: config, Memory: memory, Log: log})
	}
	single := local.Config{
		Config: config, Memory: memory,
		Reserve:      func(bytes int) func() { return memory.Hold(bytes).Release },
		OnUnreadable: func(err error) { log.Error("a stored record is passed over", "error", err) },
	}
	if f.Storage.DataDir == "" {
		return local.New(single), nil
	}
	return local.Open(f.Storage.DataDir, single)
}

// importModels copies the models of a data folder into the database.
func (s *storageFlags) importModels(ctx context.Context, report io.Writer) error {
	database, err := postgres.Connect(ctx, s.DatabaseURL)
	if err != nil {
		return err
	}
	defer database.Close()
	outcomes := map[bool]int{}
	err = local.EachModel(s.ImportModels, func(m job.Model) error {
		added, err := database.Import(ctx, m)
		outcomes[added]++
		return err
	})
	if err == nil {
		_, err = fmt.Fprintf(report, "models copied: %d; there already: %d\n", outcomes[true], outcomes[false])
	}
	return err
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

// shutDown gives jobs the first half of the grace period to end in. The second half is for storing the rest and for the
// last replies. Whatever is still under way after that was never acknowledged, and can be abandoned.
func shutDown(web *http.Server, backend backend, grace time.Duration, log *slog.Logger) {
	jobs, stopJobs := context.WithTimeout(context.Background(), grace/2)
	defer stopJobs()
	all, done := context.WithTimeout(context.Background(), grace-grace/20) // the exit itself takes a moment
	defer done()
	go func() {
		backend.Drain(jobs)
		_ = web.Shutdown(all) // which fails only by the deadline
		backend.Close()
		done()
	}()
	<-all.Done()
	if errors.Is(all.Err(), context.DeadlineExceeded) {
		log.Warn("the grace has run out; requests that are still open are dropped")
	}
}
