package job

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/hmm"
	"github.com/hmmd/hmmd/internal/series"
)

// Errors that every backend reports in the same way.
var (
	ErrNoJob       = errors.New("no job has this id")
	ErrNoModel     = errors.New("no model has this id")
	ErrQueueFull   = errors.New("the job queue is full")
	ErrUnavailable = errors.New("the service is not taking jobs")
)

// Backend keeps jobs and models, and runs the jobs. It is safe for concurrent use.
// Package jobtest holds an implementation to this contract.
type Backend interface {
	// Submit validates a fit and makes a job of it, which outlives ctx. A refusal makes no job.
	Submit(ctx context.Context, data *series.Data, options fit.Options) (Job, error)
	// Job returns a job once it has ended, or as it stands after wait. When a job is seen
	// to have succeeded, its model is already stored.
	Job(ctx context.Context, id uuid.UUID, wait time.Duration) (Job, error)
	Jobs(ctx context.Context, page Page) ([]Job, error)
	// Cancel returns a job once it has stopped. A job that had ended is unchanged.
	Cancel(ctx context.Context, id uuid.UUID) (Job, error)

	AddModel(ctx context.Context, model *hmm.Model, warnings []fault.Warning) (Model, error)
	Model(ctx context.Context, id uuid.UUID) (Model, error)
	Models(ctx context.Context, page Page) ([]Model, error)
	DeleteModel(ctx context.Context, id uuid.UUID) error

	// Ready returns ErrUnavailable while Submit would.
	Ready(ctx context.Context) error
	// Counts is cheap, and may be a moment old.
	Counts() Counts
}

// Page selects part of a list, which runs from the newest record to the oldest.
type Page struct {
	Before uuid.UUID // only older records; uuid.Nil starts at the newest
	Limit  int
}

// Counts is what a backend holds.
type Counts struct {
	Queued, Running, Models int
}
