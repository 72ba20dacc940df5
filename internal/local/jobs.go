package local

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/pool"
)

// task is a job with its controls. It does not hold the data, which is freed when the job ends.
type task struct {
	record        job.Job
	class         int
	progress      fit.Progress
	cancel        context.CancelFunc
	started, done chan struct{}
}

// Submit implements job.Backend.
func (b *Backend) Submit(ctx context.Context, request job.Request) (job.Job, error) {
	data, options, release := request.Data, request.Options, request.Release
	if release == nil {
		release = func() {}
	}
	plan, err := fit.NewPlan(data, options)
	if err != nil {
		release()
		return job.Job{}, err
	}
	t := &task{
		record:  job.Job{ID: job.NewID(), Owner: job.Owner(ctx), Status: job.Queued, Created: time.Now()},
		class:   sizeClass(data, options),
		started: make(chan struct{}),
		done:    make(chan struct{}),
	}
	if err := b.launch(t, plan, release); err != nil {
		release()
		return job.Job{}, err
	}
	return b.snapshot(t), nil
}

func (b *Backend) launch(t *task, plan *fit.Plan, release func()) error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.closed {
		return job.ErrUnavailable
	}
	if !b.queue.add(t) {
		return job.ErrQueueFull
	}
	ctx, cancel := context.WithCancel(context.Background())
	t.cancel = cancel
	b.jobs.add(t.record.ID, t)
	b.running.Go(func() {
		defer cancel()
		result, err := b.run(ctx, t, plan)
		release()
		b.finish(t, result, err)
		b.config.OnFinish(b.snapshot(t))
		close(t.done)
	})
	return nil
}

func (b *Backend) run(ctx context.Context, t *task, plan *fit.Plan) (result *fit.Result, err error) {
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-t.started:
	}
	err = b.config.Pool.Run(ctx, func(w *pool.Worker) (err error) {
		result, err = plan.Run(w, &t.progress)
		return err
	})
	return result, err
}

func (b *Backend) finish(t *task, result *fit.Result, err error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.queue.remove(t)
	record := &t.record
	switch {
	case err == nil:
		record.Status, record.Result = job.Succeeded, result
		record.ModelID = b.store(record.Owner, result.Model, result.Warnings, record.ID).ID
	case errors.Is(err, context.Canceled):
		record.Status = job.Cancelled
	default:
		record.Status, record.Err = job.Failed, err
	}
	record.Finished = time.Now()
	if b.ended = append(b.ended, record.ID); len(b.ended) > b.config.Kept {
		b.jobs.remove(b.ended[0])
		b.ended = b.ended[1:]
	}
}

func (b *Backend) snapshot(t *task) job.Job {
	b.mutex.Lock()
	record := t.record
	b.mutex.Unlock()
	record.Progress = t.progress.Snapshot()
	return record
}

// Job implements job.Backend.
func (b *Backend) Job(ctx context.Context, id uuid.UUID, wait time.Duration) (job.Job, error) {
	t, found := b.jobs.get(id)
	if !found || t.record.Owner != job.Owner(ctx) {
		return job.Job{}, job.ErrNoJob
	}
	return b.await(ctx, t, time.After(wait))
}

// Cancel implements job.Backend.
func (b *Backend) Cancel(ctx context.Context, id uuid.UUID) (job.Job, error) {
	t, found := b.jobs.get(id)
	if !found || t.record.Owner != job.Owner(ctx) {
		return job.Job{}, job.ErrNoJob
	}
	t.cancel()
	return b.await(ctx, t, nil)
}

func (b *Backend) await(ctx context.Context, t *task, timeout <-chan time.Time) (job.Job, error) {
	select {
	case <-ctx.Done():
		return job.Job{}, ctx.Err()
	case <-t.done:
	case <-timeout:
	}
	return b.snapshot(t), nil
}

// Jobs implements job.Backend.
func (b *Backend) Jobs(ctx context.Context, page job.Page) ([]job.Job, error) {
	var jobs []job.Job
	for _, t := range b.jobs.page(page) {
		if t.record.Owner == job.Owner(ctx) {
			jobs = append(jobs, b.snapshot(t))
		}
	}
	return jobs, nil
}
