package local

import (
	"context"
	"errors"
	"time"

	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/store/boltfile"
	"github.com/hmmd/hmmd/internal/store/record"
)

const retryInterval = time.Second

// work is the memory that a job holds. That of a resumed job is empty until the job starts.
type work struct {
	plan    *job.Plan
	release func()
}

// launch takes a task that is in the queue to its end. It needs the mutex.
func (b *Backend) launch(t *task, w *work) {
	b.use(t.owner, t.state.Models(), 0)
	ctx, cancel := context.WithCancel(b.life)
	t.cancel = cancel
	b.running.Go(func() {
		defer close(t.done)
		defer cancel()
		tries := b.snapshot(t).Tries
		outcomes, err := b.run(ctx, t, w)
		b.mutex.Lock()
		b.queue.remove(t)
		b.mutex.Unlock()
		if errors.Is(err, errInterrupted) && b.file != nil {
			b.setAside(t, tries)
		} else {
			b.finish(t, outcomes, err)
		}
		t.writing.Lock()
		t.input, w.plan = nil, nil
		t.writing.Unlock()
		w.release()
	})
}

func (b *Backend) run(ctx context.Context, t *task, w *work) (outcomes []job.Outcome, err error) {
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-t.started:
	}
	err = b.config.Run(ctx, func(_ context.Context, worker *pool.Worker) (err error) {
		if w.plan == nil {
			if err := b.reload(worker, t, w); err != nil {
				return err
			}
		}
		outcomes, err = w.plan.Run(worker, b.config.Pool.Size(), &t.progress, nil)
		return err
	})
	return outcomes, err
}

// ending is the last state of a job, with its models if it succeeded.
type ending struct {
	state  record.Job
	models []*record.Made
}

func (b *Backend) newEnding(state record.Job, outcomes []job.Outcome, err error) *ending {
	models := state.End(record.BuildOn(context.Background(), b.config.Pool), outcomes, err) // a fit that is done is kept
	return &ending{state, models}
}

// finish ends a job. If a caller has its id, it keeps its status until the ending can be written.
func (b *Backend) finish(t *task, outcomes []job.Outcome, err error) {
	e := b.newEnding(b.snapshot(t), outcomes, err)
	for first := true; b.end(t, e) != nil; first = false {
		if first {
			close(t.stuck)
		}
		if t.lost.Load() {
			b.mutex.Lock()
			b.use(t.owner, -t.state.Models(), 0)
			b.mutex.Unlock()
			return
		}
		select {
		case <-b.life.Done():
			return
		case <-time.After(retryInterval):
		}
	}
	b.trimJobs(t.owner)
	if b.config.OnFinish != nil {
		b.config.OnFinish(e.state.Job)
	}
}

func (b *Backend) end(t *task, e *ending) error {
	t.writing.Lock()
	defer t.writing.Unlock()
	if t.lost.Load() {
		return job.ErrStorage
	}
	err := b.storeModels(e.models, func() []boltfile.Change {
		e.state.TakeVersions(e.models)
		return []boltfile.Change{boltfile.Delete(inputsBucket, e.state.ID[:]), putJob(e.state)}
	}, func() {
		t.state = e.state
		t.stored.Store(true)
		b.keep(e.state, t.done) // before its model can be deleted, which charges it
		b.use(t.owner, -t.state.Models(), 0)
	})
	if err != nil {
		t.lost.Store(!t.stored.Load())
	}
	return err
}
