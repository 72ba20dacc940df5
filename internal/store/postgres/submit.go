package postgres

import (
	"bytes"
	"context"
	"errors"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/store/record"
)

// Submit implements job.Backend. The job and its data are committed before it returns.
func (b *Backend) Submit(ctx context.Context, request job.Request) (job.Job, error) {
	release := request.Release
	if release == nil {
		release = func() {}
	}
	defer func() { release() }()
	plan, state, err := record.PlanJob(ctx, b.config.Pool, request)
	if err != nil {
		return job.Job{}, err
	}
	if b.isClosed() && request.IdempotencyKey == "" { // a repeat still gets its job
		return job.Job{}, job.ErrUnavailable
	}
	fits, workers := request.Fits(), b.config.Pool.Size()
	s := submission{state: state, needs: fits.Needs(), names: request.Names(), input: &inputWriter{ctx: ctx, database: b.Database, job: state.ID}}
	s.memory = fits.DataBytes() + fits.Memory(workers, true)
	if err := record.WriteFits(s.input, fits); err != nil {
		s.input.discard()
		return job.Job{}, err
	}

	// To drive the job here saves reading it back. The request has reserved what one node would need.
	s.driver = b.takeSlot(state, s.memory, fits.DataBytes()+fits.Memory(workers, false))
	err = b.transact(ctx, func(ctx context.Context, tx pgx.Tx) error { return b.admit(ctx, tx, &s) })
	made := err == nil && s.state.ID == state.ID
	if made && s.state.Status == job.Running {
		s.driver.plan.provide(plan, release)
		release = func() {}
		go b.drive(s.driver, s.state)
	} else if s.driver != nil {
		b.freeSlot(s.driver)
		b.signals.raise(jobQueued) // the slot may have kept a queued job waiting
	}
	if !made && !transient(err) && ctx.Err() == nil { // otherwise it may have been committed after all
		s.input.discard()
	}
	if err != nil {
		return job.Job{}, err
	}
	release() // so that there is room for a result
	release = func() {}
	return b.withResult(ctx, s.state.Job) // a repeated one may have succeeded
}

// submission is a job on its way into the database.
type submission struct {
	state  record.Job
	input  *inputWriter
	needs  job.Usage
	names  []string // of its models
	memory int
	driver *driver // nil if this replica has no room for it
}

// admit stores the job, or else replaces its state with that of the earlier one that it repeats.
func (b *Backend) admit(ctx context.Context, tx pgx.Tx, s *submission) error {
	state := &s.state
	use, err := lockLoad(ctx, tx, state.Owner, state.SizeClass)
	if err != nil {
		return err
	}
	var key []byte
	if state.IdempotencyKey != "" {
		key = []byte(state.IdempotencyKey)
		switch earlier, err := scanJob(tx.QueryRow(ctx, selectJobSQL+"owner = $1 AND idempotency_key = $2", state.Owner, key)); {
		case err == nil && bytes.Equal(earlier.Digest, state.Digest):
			*state = earlier
			return nil
		case err == nil:
			return job.ErrKeyReused
		case !errors.Is(err, job.ErrNoJob):
			return err
		}
	}
	hasRoom, err := b.hasRoom(ctx, tx, use, state.Owner, s.needs, s.names...)
	if err != nil {
		return err
	}
	var lease any
	switch {
	case b.isClosed():
		return job.ErrUnavailable
	case !hasRoom:
		return job.ErrModelsFull
	case s.driver != nil && use.queuedInClass == 0:
		lease = s.driver.lease
		start(state)
	case use.queued >= b.config.Waiting || use.ownQueued >= b.config.Share(b.config.Waiting):
		return job.ErrQueueFull
	}
	encoded, err := record.EncodeJob(*state)
	if err != nil {
		return err
	}
	var writes pgx.Batch
	writes.Queue("INSERT INTO jobs (id, owner, idempotency_key, size_class, memory, driver, record, models) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
		state.ID, state.Owner, key, state.SizeClass, s.memory, lease, encoded, state.Models())
	writes.Queue(insertChunkSQL, s.input.row()...)
	if lease == nil {
		writes.Queue(notifySQL, jobQueued)
	}
	return tx.SendBatch(ctx, &writes).Close()
}

// load is what counts against the limits.
type load struct {
	own, total                       job.Usage
	queued, ownQueued, queuedInClass int
}

// lockLoad reads the load, which then cannot grow until the transaction ends.
func lockLoad(ctx context.Context, tx pgx.Tx, owner string, sizeClass int) (l load, err error) {
	var reads pgx.Batch
	reads.Queue("SELECT pg_advisory_xact_lock($1)", admissionLock)
	reads.Queue(`
		SELECT coalesce(sum(models) FILTER (WHERE owner = $1), 0), coalesce(sum(bytes) FILTER (WHERE owner = $1), 0),
			coalesce(sum(models), 0), coalesce(sum(bytes), 0),
			count(queued_class), count(queued_class) FILTER (WHERE owner = $1), count(*) FILTER (WHERE queued_class = $2)
		FROM (
			SELECT owner, models, bytes, NULL AS queued_class FROM usage
			UNION ALL SELECT owner, models, 0, CASE WHEN driver IS NULL THEN size_class END FROM jobs WHERE finished IS NULL
		) AS load`, owner, sizeClass,
	).QueryRow(func(row pgx.Row) error {
		return row.Scan(&l.own.Models, &l.own.Bytes, &l.total.Models, &l.total.Bytes, &l.queued, &l.ownQueued, &l.queuedInClass)
	})
	err = tx.SendBatch(ctx, &reads).Close()
	return l, err
}

const (
	chunkSize      = 1 << 20
	insertChunkSQL = "INSERT INTO inputs (job, number, chunk) VALUES ($1, $2, $3)"
)

// inputWriter stores a job's data a chunk at a time, so that no transaction is long.
// It keeps the last chunk, to be committed with the job.
type inputWriter struct {
	ctx      context.Context
	database *Database
	job      uuid.UUID
	number   int
	chunk    []byte
}

func (w *inputWriter) Write(p []byte) (int, error) {
	if len(w.chunk) >= chunkSize {
		if _, err := w.database.exec(w.ctx, insertChunkSQL, w.row()...); err != nil {
			return 0, err
		}
		w.number, w.chunk = w.number+1, w.chunk[:0]
	}
	w.chunk = append(w.chunk, p...)
	return len(p), nil
}

func (w *inputWriter) row() []any { return []any{w.job, w.number, w.chunk} }

// discard removes the data of a job that was not made. What it cannot remove is left to the sweep.
func (w *inputWriter) discard() {
	if w.number > 0 {
		_, _ = w.database.exec(context.WithoutCancel(w.ctx), "DELETE FROM inputs WHERE job = $1", w.job)
	}
}
