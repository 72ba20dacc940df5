// Package local is the job.Backend of a single process: records in memory, and jobs on its worker pool.
package local

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/hmm"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/pool"
)

// Config sizes a Backend.
type Config struct {
	Pool     *pool.Pool
	Started  int           // jobs of one size class that may be running at once
	Waiting  int           // jobs that may be queued
	Owners   int           // how many owners share the room; 0 is one
	Kept     int           // ended jobs that are remembered; the oldest is forgotten first, but not its model
	OnFinish func(job.Job) // called as each job ends, before any waiter wakes
}

// Backend implements job.Backend.
type Backend struct {
	config  Config
	running sync.WaitGroup
	models  table[job.Model]
	jobs    table[*task]

	mutex  sync.Mutex // guards the fields below, and each task's record
	queue  queue
	ended  []uuid.UUID // oldest first
	closed bool
}

var _ job.Backend = (*Backend)(nil)

// New returns an empty Backend.
func New(config Config) *Backend {
	return &Backend{config: config, queue: queue{slots: config.Started, room: config.Waiting}}
}

// Close refuses further jobs, cancels those under way and waits for them. Records can still be read.
func (b *Backend) Close() {
	b.mutex.Lock()
	b.closed = true
	b.mutex.Unlock()
	for _, t := range b.jobs.page(job.Page{Limit: b.jobs.len()}) {
		t.cancel()
	}
	b.running.Wait()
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
	return job.Counts{Queued: len(b.queue.waiting), Running: len(b.queue.started), Models: b.models.len()}
}

// AddModel implements job.Backend.
func (b *Backend) AddModel(ctx context.Context, model *hmm.Model, warnings []fault.Warning, _ time.Duration) (job.Model, error) {
	return b.store(job.Owner(ctx), model, warnings, uuid.Nil), nil
}

func (b *Backend) store(owner string, model *hmm.Model, warnings []fault.Warning, jobID uuid.UUID) job.Model {
	record := job.Model{ID: job.NewID(), Owner: owner, Created: time.Now(), JobID: jobID, HMM: model, Warnings: warnings}
	b.models.add(record.ID, record)
	return record
}

// Model implements job.Backend.
func (b *Backend) Model(ctx context.Context, id uuid.UUID) (job.Model, error) {
	model, found := b.models.get(id)
	if !found || model.Owner != job.Owner(ctx) {
		return job.Model{}, job.ErrNoModel
	}
	return model, nil
}

// Models implements job.Backend.
func (b *Backend) Models(ctx context.Context, page job.Page) ([]job.Model, error) {
	return slices.DeleteFunc(b.models.page(page), func(m job.Model) bool { return m.Owner != job.Owner(ctx) }), nil
}

// DeleteModel implements job.Backend.
func (b *Backend) DeleteModel(ctx context.Context, id uuid.UUID) error {
	if _, err := b.Model(ctx, id); err != nil || !b.models.remove(id) {
		return job.ErrNoModel
	}
	return nil
}
