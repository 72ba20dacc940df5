package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/pool"
)

// pendingTaskSQL matches the row of some taskArgs, unless the task has ended or has been queued again.
const pendingTaskSQL = "job = $1 AND hash = $2 AND tasks.tries = $3 AND input IS NOT NULL"

// work runs a task and stores its outcome. It may do so twice: the output is the same, and the first is kept.
// A snooze hands the task back without counting an attempt.
func (b *Backend) work(ctx context.Context, task *river.Job[taskArgs]) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer keepRenewing(ctx, stop, func(ctx context.Context) (int64, error) {
		return b.exec(ctx, "UPDATE tasks SET renewed = now() WHERE "+pendingTaskSQL, task.Args.Job, task.Args.Hash, task.Args.Tries)
	})()

	output, err := b.runTask(ctx, task)
	refusal, final := errors.AsType[*fault.Error](err)
	switch {
	case errors.Is(err, pgx.ErrNoRows): // it has an outcome or a successor, or its job has ended
		return nil
	case errors.Is(err, job.ErrUnreadable):
		b.passOver(task.Args.Job, err)
		return river.JobSnooze(pollInterval)
	case errors.Is(err, errNoMemory):
		return river.JobSnooze(pollInterval)
	case errors.Is(err, context.Canceled):
		return river.JobSnooze(0)
	case err != nil && !final:
		b.config.Log.Error("a task failed", "job_id", task.Args.Job, "attempt", task.Attempt, "error", err)
		if task.Args.Tries+task.Attempt < job.MaxTries {
			return err
		}
		reason, _, _ := strings.Cut(err.Error(), "\n") // without a panic's stack
		refusal = &fault.Error{Code: job.Crashed, Detail: fmt.Sprintf("a task of the job failed %d times, at last with: %s", job.MaxTries, reason)}
	}
	if retry(ctx, func() error { return b.storeOutcome(ctx, task.Args, output, refusal) }) != nil {
		return river.JobSnooze(pollInterval)
	}
	return nil
}

var errNoMemory = errors.New("other work holds the memory that the task needs")

func (b *Backend) runTask(ctx context.Context, task *river.Job[taskArgs]) (output []byte, err error) {
	read := func(column string, into any) error {
		return retry(ctx, func() error {
			return b.scan(ctx, "SELECT "+column+" FROM tasks JOIN jobs ON id = job WHERE "+pendingTaskSQL,
				[]any{task.Args.Job, task.Args.Hash, task.Args.Tries}, into)
		})
	}
	var memory int
	err = read("memory", &memory)
	if err != nil {
		return nil, err
	}
	if task.Args.Tries+task.Attempt > job.MaxTries {
		return nil, fault.Errorf(job.Crashed, "a replica died each of the %d times that it ran a task of this job, which may need more memory than there is", job.MaxTries)
	}
	if b.unreadable.Contains(task.Args.Job) {
		return nil, job.ErrUnreadable
	}
	held := b.plans.hold(b.life, task.Args.Job, memory)
	if held == nil {
		return nil, errNoMemory
	}
	defer b.plans.unhold(held)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(held.ctx, stop)()
	plan, err := held.load(b.Database, b.config.Pool)
	if err != nil {
		return nil, err
	}
	var input []byte // which the job's reservation covers
	if err := read("input", &input); err != nil {
		return nil, err
	}
	err = b.config.Pool.Run(ctx, func(w *pool.Worker) (err error) {
		output, err = plan.Whole.RunTask(w, input)
		return err
	})
	return output, err
}

func (b *Backend) storeOutcome(ctx context.Context, task taskArgs, output []byte, failure *fault.Error) error {
	var code, detail *string
	if failure != nil {
		output, code, detail = nil, &failure.Code, &failure.Detail
	}
	_, err := b.exec(ctx, `
		UPDATE tasks SET input = NULL, output = $3, failure_code = $4, failure = $5
		WHERE job = $1 AND hash = $2 AND input IS NOT NULL RETURNING pg_notify('hmmd', $6)`,
		task.Job, task.Hash, output, code, detail, task.notification())
	if err == nil && !b.listens {
		b.signals.raise(task.notification()) // the driver may be here
	}
	return err
}
