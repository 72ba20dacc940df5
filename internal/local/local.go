// Package local is the job.Backend of a single process. It serves records from memory, writes them
// through to one file, and runs jobs on its worker pool.
//
// A record changes on disk first and in memory after, so that nothing is seen that a crash could undo.
package local

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/hmmd/hmmd/internal/boltfile"
	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

// Config sizes a Backend. The hooks may be nil.
type Config struct {
	Pool    *pool.Pool
	Started int // jobs of one size class that may be running at once
	Waiting int // jobs that may be queued
	Owners  int // each has an equal share of Waiting, Models, ModelBytes and Kept

	// For each of these, 0 is no limit.
	Models, ModelBytes int           // at either, new models are refused
	Kept               int           // ended jobs that are remembered; the oldest is forgotten first, but not its model
	KeptFor            time.Duration // how long an ended job is remembered
	RunTime            time.Duration // after which a running job fails

	// Reserve accounts for the memory of a resumed job, as Request.Release does for a new one.
	Reserve        func(*series.Data, fit.Options) (release func())
	OnFinish       func(job.Job) // called as each job ends, before any waiter wakes
	OnStorageError func(error)   // is told the cause, where a caller gets job.ErrStorage
}

// share is one owner's part of a limit.
func (c *Config) share(limit int) int { return min(limit, max(limit/max(c.Owners, 1), 1)) }

func within(use, limit int) bool { return limit == 0 || use <= limit }

// Backend implements job.Backend.
type Backend struct {
	config Config
	file   *boltfile.File // nil if records are in memory only
	models table[model]
	jobs   table[*task]

	life              context.Context // of every job; it ends with errInterrupted
	interrupt         context.CancelCauseFunc
	running, sweeping sync.WaitGroup

	mutex  sync.Mutex // guards the fields below, and each task's state
	queue  queue
	keys   map[idempotencyKey]*task
	usage  map[string]usage // by owner
	closed bool
}

var _ job.Backend = (*Backend)(nil)

var errInterrupted = errors.New("the service is stopping")

// New returns an empty Backend whose records are in memory only.
func New(config Config) *Backend {
	b := newBackend(config)
	b.sweeping.Go(b.sweepRegularly)
	return b
}

func newBackend(config Config) *Backend {
	b := &Backend{
		config: config,
		queue:  queue{slots: config.Started, room: config.Waiting, share: config.share(config.Waiting)},
		keys:   map[idempotencyKey]*task{},
		usage:  map[string]usage{},
	}
	b.life, b.interrupt = context.WithCancelCause(context.Background())
	return b
}

// Drain refuses further jobs, and lets those that it has go on until ctx ends. The rest are then stored, to resume
// when the file is next opened, or cancelled if there is no file. Whoever waits for one is answered.
func (b *Backend) Drain(ctx context.Context) {
	b.mutex.Lock()
	b.closed = true
	b.mutex.Unlock()
	defer context.AfterFunc(ctx, func() { b.interrupt(errInterrupted) })()
	b.running.Wait()
}

// Close drains at once, and closes the file. Records can still be read.
func (b *Backend) Close() {
	b.interrupt(errInterrupted)
	b.Drain(b.life)
	b.sweeping.Wait()
	if b.file != nil {
		_ = b.storageError(b.file.Close()) // every commit is on disk already
	}
}

// Ready implements job.Backend.
func (b *Backend) Ready(context.Context) error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.closed {
		return job.ErrUnavailable
	}
	return nil
}

// Counts implements job.Backend.
func (b *Backend) Counts() job.Counts {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return job.Counts{Queued: len(b.queue.waiting), Running: len(b.queue.started), Models: b.models.len(), ModelBytes: b.totalUsage().bytes}
}
