package postgres

import (
	"cmp"
	"context"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/store/record"
)

// ending is the last state of a job, ready to be written.
type ending struct {
	state  record.Job
	models []*record.Made // none unless it succeeded
}

func (b *Backend) newEnding(state record.Job, outcomes []job.Outcome, failure error) ending {
	if d := b.driverOf(state.ID); d != nil {
		state.Progress = d.progressSince(state.Progress)
	}
	models := state.End(record.BuildOn(context.Background(), b.config.Pool), outcomes, failure) // a fit that is done is kept
	return ending{state, models}
}

// finish writes the outcome of a driver's fit, through any outage. It builds the models first, since that
// can take longer than a transaction may, and every retry would then time out in the same way.
func (b *Backend) finish(d *driver, state record.Job, outcomes []job.Outcome, failure error) error {
	e := b.newEnding(state, outcomes, failure)
	return retry(d.plan.ctx, func() error {
		_, err := b.end(context.WithoutCancel(b.life), state.ID, "driver = $2", d.lease, func(record.Job) ending { return e })
		return err
	})
}

// end gives a job its outcome, unless it has one, and removes its data and tasks. The job must meet a condition on $2.
func (b *Backend) end(ctx context.Context, id uuid.UUID, condition string, value any, outcome func(stored record.Job) ending) (state record.Job, err error) {
	var endedBefore bool
	err = b.transact(ctx, func(ctx context.Context, tx pgx.Tx) error {
		state, err = scanJob(tx.QueryRow(ctx, selectJobSQL+"id = $1 AND "+condition+" FOR UPDATE", id, value))
		endedBefore = state.Ended()
		if err != nil || endedBefore {
			return err
		}
		e := outcome(state)
		if err := b.storeModels(ctx, tx, e.models...); err != nil {
			return err
		}
		state = e.state
		state.TakeVersions(e.models)
		encoded, err := record.EncodeJob(state)
		summary, summaryErr := encodeJobSummary(state)
		if err := cmp.Or(err, summaryErr); err != nil {
			return err
		}
		var writes pgx.Batch
		writes.Queue("UPDATE jobs SET record = $2, summary = $3, finished = $4, driver = NULL WHERE id = $1", id, encoded, summary, state.Finished)
		writes.Queue("DELETE FROM inputs WHERE job = $1", id)
		writes.Queue("DELETE FROM tasks WHERE job = $1", id)
		writes.Queue(notifySQL, jobEnded+id.String())
		return tx.SendBatch(ctx, &writes).Close()
	})
	if err == nil && !endedBefore && b.config.OnFinish != nil {
		b.config.OnFinish(state.Job)
	}
	return state, err
}
