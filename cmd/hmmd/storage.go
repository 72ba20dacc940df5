package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/hmmd/hmmd/internal/budget"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/local"
	"github.com/hmmd/hmmd/internal/metrics"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

const (
	startedJobsPerWorker = 4
	modelsShareOfMemory  = 32 // in memory, models take a few times their stored size
)

type storageFlags struct {
	DataDir      string        `default:"./hmmd-data" help:"Folder for models and jobs; if empty, they are held in memory only."`
	Grace        time.Duration `default:"8s" help:"Time to exit in after SIGTERM; jobs may go on for half of it."`
	MaxJobTime   time.Duration `default:"6h" help:"Time for which a job may run; 0 is no limit."`
	KeepJobs     time.Duration `default:"24h" help:"Time for which an ended job is remembered; 0 is no limit."`
	MaxKeptJobs  int           `default:"10000" help:"Ended jobs remembered; 0 is no limit. Their models are never dropped."`
	MaxModels    int           `default:"100000" help:"Models held, beyond which new ones are refused; 0 is no limit."`
	MaxModelsMiB int           `name:"max-models-mib" help:"Stored size of all models, likewise; by default 1/32 of --memory."`
}

func (s *storageFlags) validate() error {
	if s.Grace <= 0 || min(s.MaxJobTime, s.KeepJobs) < 0 || min(s.MaxKeptJobs, s.MaxModels, s.MaxModelsMiB) < 0 {
		return errors.New("--grace must be above 0, and no limit on jobs or models can be negative")
	}
	return nil
}

func openBackend(f *flags, workers *pool.Pool, memory *budget.Budget, instruments *metrics.Metrics, log *slog.Logger) (*local.Backend, error) {
	config := local.Config{
		Pool:       workers,
		Started:    startedJobsPerWorker * f.Workers,
		Waiting:    f.MaxQueued,
		Owners:     len(f.Access.keys),
		Models:     f.Storage.MaxModels,
		ModelBytes: cmp.Or(f.Storage.MaxModelsMiB<<20, int(f.Memory)/modelsShareOfMemory),
		Kept:       f.Storage.MaxKeptJobs,
		KeptFor:    f.Storage.KeepJobs,
		RunTime:    f.Storage.MaxJobTime,
		Reserve: func(data *series.Data, options fit.Options) func() {
			return memory.Hold(8*data.Len()*len(data.Columns) + fit.Memory(data, options, f.Workers)).Release
		},
		OnFinish: func(j job.Job) {
			instruments.ObserveJob(j)
			logJob(log, j)
		},
		OnStorageError: func(err error) {
			instruments.ObserveStorageError()
			log.Error("cannot write to the data folder", "error", err)
		},
	}
	if f.Storage.DataDir == "" {
		return local.New(config), nil
	}
	return local.Open(f.Storage.DataDir, config)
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

// shutDown gives jobs the first half of the grace to end in. The second is for storing the rest and for the
// last replies. Whatever is still under way after that was never acknowledged, and can be abandoned.
func shutDown(web *http.Server, backend *local.Backend, grace time.Duration, log *slog.Logger) {
	jobs, stopJobs := context.WithTimeout(context.Background(), grace/2)
	defer stopJobs()
	whole, done := context.WithTimeout(context.Background(), grace-grace/20) // the exit itself takes a moment
	defer done()
	go func() {
		backend.Drain(jobs)
		_ = web.Shutdown(whole) // which fails only by the deadline
		backend.Close()
		done()
	}()
	if <-whole.Done(); errors.Is(whole.Err(), context.DeadlineExceeded) {
		log.Warn("the grace has run out; requests that are still open are dropped")
	}
}
