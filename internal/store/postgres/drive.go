package postgres

import (
	"context"
	"errors"
	"sync"

	"github.com/google/uuid"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/store/record"
)

// driver is this replica's hold on a job. Every write that it makes requires its lease, so one that has been replaced can do no harm.
type driver struct {
	lease     uuid.UUID
	sizeClass int
	memory    int // that the job needs in all
	suspect   bool
	plan      *heldPlan
	progress  job.Progress
	done      chan struct{} // closed once it has freed its slot
}

// progressSince keeps a job's progress from going back while a new driver catches up with the last.
func (d *driver) progressSince(stored fit.Snapshot) fit.Snapshot {
	if own := d.progress.Snapshot(); own.Iterations >= stored.Iterations {
		return own
	}
	return stored
}

// drive takes a job to its end, or gives it back if the replica stops first.
func (b *Backend) drive(d *driver, state record.Job) {
	defer b.signals.raise(jobQueued) // another job can take the slot
	defer b.signals.raise(jobEnded + state.ID.String())
	defer b.freeSlot(d)
	defer keepRenewing(d.plan.ctx, d.plan.stop, func(ctx context.Context) (int64, error) {
		current := state
		current.Progress = d.progressSince(state.Progress)
		encoded, err := record.EncodeJob(current)
		if err != nil {
			return 0, err
		}
		return b.exec(ctx, "UPDATE jobs SET renewed = now(), record = $3 WHERE id = $1 AND driver = $2", state.ID, d.lease, encoded)
	})()

	outcomes, failure := b.fit(d, state)
	if errors.Is(failure, job.ErrUnreadable) {
		b.passOver(state.ID, failure)
		d.plan.stop(failure)
	}
	switch {
	case failure != nil && d.plan.ctx.Err() != nil: // it was stopped, and has not failed
		// If this cannot be written, the lease lapses.
		_, _ = b.exec(context.WithoutCancel(b.life), "UPDATE jobs SET driver = NULL WHERE id = $1 AND driver = $2 RETURNING pg_notify('hmmd', $3)", state.ID, d.lease, jobQueued)
	default:
		err := b.finish(d, state, outcomes, failure)
		if err != nil && d.plan.ctx.Err() == nil && !errors.Is(err, job.ErrNoJob) {
			b.config.Log.Error("cannot end a job", "job_id", state.ID, "error", err)
		}
	}
}

func (b *Backend) fit(d *driver, state record.Job) (outcomes []job.Outcome, err error) {
	if state.Tries >= job.MaxTries {
		return nil, fault.Errorf(job.Crashed, "a replica died each of the %d times that it ran this job, which may need more memory than there is", state.Tries)
	}
	ctx, fail := context.WithCancelCause(d.plan.ctx)
	defer fail(nil)
	err = b.config.Run(ctx, func(ctx context.Context, w *pool.Worker) (err error) {
		var plan *job.Plan
		w.Idle(func() { plan, err = d.plan.load(b.Database, b.config.Pool) })
		if err != nil {
			return err
		}
		outcomes, err = plan.Run(w, b.config.Pool.Size(), &d.progress, func(tasks [][]byte, states int) ([][]byte, error) {
			outputs, err := b.delegate(ctx, d, tasks, states)
			if errors.Is(err, errNotOurs) {
				d.plan.stop(err)
			} else if err != nil {
				fail(err) // which stops the searches of the other counts too
			}
			return outputs, ctx.Err()
		})
		return err
	})
	return outcomes, err
}

// keepRenewing renews a lease until stop is called, and calls lost if a renewal finds no row.
// One that fails changes nothing: the work goes on through an outage.
func keepRenewing(ctx context.Context, lost context.CancelCauseFunc, renew func(context.Context) (rows int64, err error)) (stop func()) {
	renewing, cancel := context.WithCancel(ctx)
	var renewer sync.WaitGroup
	renewer.Go(func() {
		for pause(renewing, renewInterval, nil) {
			// Cancelling a statement would close its connection.
			if rows, err := renew(context.WithoutCancel(ctx)); err == nil && rows == 0 {
				lost(errNotOurs)
			}
		}
	})
	return func() {
		cancel()
		renewer.Wait()
	}
}
