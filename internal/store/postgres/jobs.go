package postgres

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/store/record"
)

const selectJobSQL = "SELECT id, coalesce(summary, record), driver IS NULL, tries FROM jobs WHERE "

// jobRow is a row of selectJobSQL.
type jobRow struct {
	ID       uuid.UUID
	Summary  []byte
	Undriven bool
	Tries    int
}

// decode returns a job without its result. A lease lapses without a change to the record, so the columns override it.
func (r jobRow) decode() (record.Job, error) {
	state, err := record.DecodeJobSummary(r.Summary)
	state.Tries = r.Tries
	if r.Undriven && !state.Ended() {
		state.Status, state.Started = job.Queued, time.Time{}
	}
	return state, err
}

func scanJobRow(row pgx.Row) (r jobRow, err error) {
	err = row.Scan(&r.ID, &r.Summary, &r.Undriven, &r.Tries)
	return r, orMissing(err, job.ErrNoJob)
}

func scanJob(row pgx.Row) (record.Job, error) {
	r, err := scanJobRow(row)
	if err != nil {
		return record.Job{}, err
	}
	return r.decode()
}

// withResult completes a job that was read as a summary.
func (b *Backend) withResult(ctx context.Context, j job.Job) (job.Job, error) {
	if !j.HasResults() {
		return j, nil
	}
	whole, err := readRecord(ctx, b, "jobs", j.ID, record.DecodeJobWithin, "")
	return whole.Job, orMissing(err, job.ErrNoJob)
}

func start(state *record.Job) { state.Status, state.Started = job.Running, time.Now() }

// Job implements job.Backend. The wait goes on through an outage.
func (b *Backend) Job(ctx context.Context, id uuid.UUID, wait time.Duration) (job.Job, error) {
	ended, stop := b.signals.watch(jobEnded + id.String())
	defer stop()
	for deadline := time.Now().Add(wait); ; {
		var state record.Job
		err := b.call(ctx, func(bounded context.Context) (err error) {
			state, err = scanJob(b.pool.QueryRow(bounded, selectJobSQL+"id = $1 AND owner = $2", id, job.Owner(ctx)))
			return err
		})
		var j job.Job
		if err == nil {
			j, err = b.withResult(ctx, b.reconcile(state))
		}
		if final := err == nil && j.Ended() || err != nil && !transient(err); final || !time.Now().Before(deadline) {
			return j, err
		}
		select {
		case <-ctx.Done():
			return job.Job{}, ctx.Err()
		case <-b.drained:
			deadline = time.Now()
		case <-ended:
		case <-time.After(min(pollInterval, time.Until(deadline))):
		}
	}
}

func (b *Backend) KeyedJob(ctx context.Context, key string) (id uuid.UUID, _ error) {
	err := b.scan(ctx, "SELECT id FROM jobs WHERE owner = $1 AND idempotency_key = $2", []any{job.Owner(ctx), []byte(key)}, &id)
	return id, orMissing(err, job.ErrNoJob)
}

// reconcile applies to a job whose driver is on this replica: it stops the driver of an ended job, and otherwise takes its newer progress.
func (b *Backend) reconcile(state record.Job) job.Job {
	d := b.driverOf(state.ID)
	if d != nil && state.Ended() {
		d.plan.stop(errNotOurs)
		<-d.done
	} else if d != nil {
		state.Progress = d.progressSince(state.Progress)
	}
	return state.Job
}

func (b *Backend) Jobs(ctx context.Context, page job.Page) ([]job.Job, error) {
	decode := func(r jobRow) (uuid.UUID, job.Job, error) {
		state, err := r.decode()
		return r.ID, state.Job, err
	}
	return list(ctx, b, page, decode, selectJobSQL+"id < $1 AND owner = $3 ORDER BY id DESC LIMIT $2", job.Owner(ctx))
}

// Cancel implements job.Backend. Other replicas stop their work on the job as they hear of it.
// A newer version's job is cancelled too, and loses the fields that only its fit needed.
func (b *Backend) Cancel(ctx context.Context, id uuid.UUID) (job.Job, error) {
	state, err := b.end(ctx, id, "owner = $2", job.Owner(ctx), func(stored record.Job) ending {
		return b.newEnding(stored, nil, context.Canceled)
	})
	if err != nil {
		return job.Job{}, err
	}
	return b.withResult(ctx, b.reconcile(state))
}
