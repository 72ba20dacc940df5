package local

import (
	"context"
	"errors"
	"time"

	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/store/boltfile"
	"github.com/hmmd/hmmd/internal/store/record"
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
		t.input, w.plan = nil, nil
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
	err = b.config.Run(ctx, func(_ context.Context, worker *pool.Worker) (err error) {
		if w.plan == nil {
			if err := b.reload(worker, t, w); err != nil {
				return err
			}
		}
		result, err = w.plan.Run(worker, &t.progress)
		return err
	})
	return result, err
}

// ending is the last state of a job, with its model if it succeeded.
type ending struct {
	state  record.Job
	models []*newModel
}

func (b *Backend) newEnding(state record.Job, result *fit.Result, err error) *ending {
	made, encoded := state.End(record.BuildOn(context.Background(), b.config.Pool), result, err) // a fit that is done is kept
	e := &ending{state: state}
	if state.Status == job.Succeeded {
		e.models = []*newModel{{made, encoded}}
	}
	return e
}

// finish ends a job. If a caller has its id, it keeps its status until the ending can be written.
func (b *Backend) finish(t *task, result *fit.Result, err error) {
	e := b.newEnding(b.snapshot(t), result, err)
	for first := true; b.end(t, e) != nil; first = false {
		if first {
			close(t.stuck)
		}
		if t.lost.Load() {
			b.mutex.Lock()
			b.use(t.owner, -1, 0)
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
		if len(e.models) > 0 {
			e.state.ModelVersion = e.models[0].Version
		}
		return []boltfile.Change{boltfile.Delete(inputsBucket, e.state.ID[:]), putJob(e.state)}
	}, func() {
		t.state = e.state
		t.stored.Store(true)
		b.keep(e.state, t.done) // before its model can be deleted, which charges it
		b.use(t.owner, -1, 0)
	})
	if err != nil {
		t.lost.Store(!t.stored.Load())
	}
	return err
}
