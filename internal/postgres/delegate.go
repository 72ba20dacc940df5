package postgres

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"github.com/hmmd/hmmd/internal/fault"
)

// Tasks go when their job ends, or in a failover to a standby that lagged. To ask for them again tells which.
var errTasksGone = errors.New("tasks are missing")

// taskArgs names a row of tasks.
type taskArgs struct {
	Job  uuid.UUID `json:"job"`
	Hash []byte    `json:"hash,omitempty"`
}

func (taskArgs) Kind() string { return "fit_task" }

func (a taskArgs) notification() string {
	return taskEnded + a.Job.String() + hex.EncodeToString(a.Hash)
}

// outcome is a task that has ended.
type outcome struct {
	Hash, Output         []byte
	FailureCode, Failure *string
}

// delegate is the fit.Delegate of a driver. Tasks that an earlier driver asked for are not queued again.
func (b *Backend) delegate(ctx context.Context, d *driver, tasks [][]byte) ([][]byte, error) {
	hashes, notifications := make([][]byte, len(tasks)), make([]string, len(tasks))
	for i, task := range tasks {
		hash := sha256.Sum256(task)
		hashes[i], notifications[i] = hash[:], taskArgs{d.plan.job, hash[:]}.notification()
	}
	ended, stop := b.signals.watch(notifications...)
	defer stop()
	var expected int // notifications
	if err := insist(ctx, func() (err error) { expected, err = b.enqueue(ctx, d, hashes, tasks); return err }); err != nil {
		return nil, err
	}
	outputs := make([][]byte, len(tasks))
	for {
		for next := time.Now().Add(pollInterval); expected > 0 && time.Now().Before(next); expected-- {
			pause(ctx, time.Until(next), ended)
		}
		err := insist(ctx, func() (err error) { expected, err = b.gather(ctx, d.plan.job, hashes, outputs); return err })
		if errors.Is(err, errTasksGone) {
			return b.delegate(ctx, d, tasks)
		} else if err != nil || expected == 0 {
			return outputs, err
		}
	}
}

// enqueue stores tasks, queues those that are new, and counts them.
func (b *Backend) enqueue(ctx context.Context, d *driver, hashes, tasks [][]byte) (count int, err error) {
	err = b.transact(ctx, func(ctx context.Context, tx pgx.Tx) error {
		// The lock keeps the job from ending in between, which would leave the tasks behind.
		if err := tx.QueryRow(ctx, "SELECT FROM jobs WHERE id = $1 AND driver = $2 FOR KEY SHARE", d.plan.job, d.lease).Scan(); err != nil {
			return orMissing(err, errNotOurs)
		}
		rows, _ := tx.Query(ctx, `
			INSERT INTO tasks (job, hash, input) SELECT $1, * FROM unnest($2::bytea[], $3::bytea[])
			ON CONFLICT DO NOTHING RETURNING hash`, d.plan.job, hashes, tasks) // the rows carry the error
		added, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (river.InsertManyParams, error) {
			hash, err := pgx.RowTo[[]byte](row)
			return river.InsertManyParams{Args: taskArgs{d.plan.job, hash}, InsertOpts: &river.InsertOpts{Priority: priority(d.sizeClass)}}, err
		})
		if count = len(added); err != nil || count == 0 {
			return err
		}
		_, err = b.queue.InsertManyFastTx(ctx, tx, added)
		return err
	})
	return count, err
}

// priority lets the tasks of smaller jobs go first. River has four, and jobs below the fifth class hardly have tasks.
func priority(sizeClass int) int { return min(max(sizeClass-4, 1), 4) }

// gather fills in the outputs that have arrived, and counts the tasks that are still pending.
func (b *Backend) gather(ctx context.Context, id uuid.UUID, hashes, outputs [][]byte) (pending int, err error) {
	places := map[string][]int{} // equal tasks share a row
	var wanted [][]byte
	for i, hash := range hashes {
		if outputs[i] == nil {
			places[string(hash)], wanted = append(places[string(hash)], i), append(wanted, hash)
		}
	}
	outcomes, err := collect(ctx, b.Database, pgx.RowToStructByPos[outcome],
		"SELECT hash, output, failure_code, failure FROM tasks WHERE job = $1 AND hash = ANY($2)", id, wanted)
	if err != nil {
		return 0, err
	}
	for _, o := range outcomes {
		if o.Failure != nil {
			return 0, &fault.Error{Code: *o.FailureCode, Detail: *o.Failure}
		}
		if o.Output == nil {
			pending++
		}
		for _, i := range places[string(o.Hash)] {
			outputs[i] = o.Output
		}
	}
	if len(outcomes) < len(places) {
		return 0, errTasksGone
	}
	return pending, nil
}
