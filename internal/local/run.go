package local

import (
	"context"
	"errors"
	"time"

	"github.com/hmmd/hmmd/internal/boltfile"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/record"
)

const retryInterval = time.Second

// work is the memory that a job holds. That of a resumed job is empty until the job starts.
type work struct {
	plan    *fit.Plan
	release func()
}

// launch takes a task that is in the queue to its end. It needs the mutex.
func (b *Backend) launch(t *task, w *work) {
	b.use(t.owner, 1, 0)
	ctx, cancel := context.WithCancel(b.life)
	t.cancel = cancel
	b.running.Go(func() {
		defer close(t.done)
		defer cancel()
		tries := b.snapshot(t).Tries
		result, err := b.run(ctx, t, w)
		b.mutex.Lock()
		b.queue.remove(t)
		b.mutex.Unlock()
		if errors.Is(err, errInterrupted) && b.file != nil {
			b.setAside(t, tries)
		} else {
			b.finish(t, result, err)
		}
		t.writing.Lock()
		t.input, w.plan = record.Input{}, nil
		t.writing.Unlock()
		w.release()
	})
}

func (b *Backend) run(ctx context.Context, t *task, w *work) (result *fit.Result, err error) {
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-t.started:
	}
	if limit := b.config.RunTime; limit > 0 {
		var stop context.CancelFunc
		ctx, stop = context.WithTimeoutCause(ctx, limit, fault.Errorf(job.TimedOut, "the job ran for longer than the limit of %v", limit))
		defer stop()
	}
	err = b.config.Pool.Run(ctx, func(worker *pool.Worker) (err error) {
		if w.plan == nil {
			if err := b.reload(t, w); err != nil {
				return err
			}
		}
		result, err = w.plan.Run(worker, &t.progress)
		return err
	})
	if err != nil && errors.Is(err, ctx.Err()) {
		err = context.Cause(ctx)
	}
	return result, err
}

// ending is the last state of a job, with its model if it succeeded.
type ending struct {
	state   record.Job
	model   model
	changes []boltfile.Change
}

func newEnding(state record.Job, result *fit.Result, err error) ending {
	e := ending{changes: []boltfile.Change{boltfile.Delete(inputsBucket, state.ID[:])}}
	if err == nil {
		fitted := job.Model{Owner: state.Owner, JobID: state.ID, HMM: result.Model, Warnings: result.Warnings, Result: result}
		var put boltfile.Change
		if e.model, put, err = newModel(fitted, state.Lifetime); err == nil {
			e.changes = append(e.changes, put)
		}
	}
	switch {
	case err == nil:
		state.Status, state.Result, state.ModelID, state.ModelExpires = job.Succeeded, result, e.model.ID, e.model.Expires
	case errors.Is(err, context.Canceled), errors.Is(err, errInterrupted):
		state.Status = job.Cancelled
	default:
		state.Status, state.Err = job.Failed, err
	}
	state.Finished = time.Now()
	e.state, e.changes = state, append(e.changes, putJob(state))
	return e
}

// finish ends a job. One whose id is out stays as it was until its ending can be written.
func (b *Backend) finish(t *task, result *fit.Result, err error) {
	e := newEnding(b.snapshot(t), result, err)
	for first := true; b.end(t, e) != nil; first = false {
		if first {
			close(t.stuck)
		}
		if t.lost.Load() {
			b.refund(t.owner, 0)
			return
		}
		select {
		case <-b.life.Done():
			return
		case <-time.After(retryInterval):
		}
	}
	if b.config.OnFinish != nil {
		b.config.OnFinish(e.state.Job)
	}
}

func (b *Backend) end(t *task, e ending) error {
	t.writing.Lock()
	defer t.writing.Unlock()
	if t.lost.Load() {
		return job.ErrStorage
	}
	if err := b.commit(e.changes...); err != nil {
		t.lost.Store(!t.stored.Load())
		return err
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if e.state.Status == job.Succeeded {
		b.models.add(e.model.ID, e.model)
		b.use(t.owner, 0, e.model.bytes)
	} else {
		b.use(t.owner, -1, 0)
	}
	t.state = e.state
	t.stored.Store(true)
	return nil
}
