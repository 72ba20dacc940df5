package local

import (
	"bytes"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/google/uuid"

	"github.com/hmmd/hmmd/internal/budget"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/store/record"
)

// task is a job with its controls.
type task struct {
	owner    string // as in state, but readable without the mutex
	state    record.Job
	bytes    int // that it holds once it has ended; the mutex guards it
	progress job.Progress
	cancel   context.CancelFunc
	started  chan struct{}
	stuck    chan struct{} // closed if its ending could not be written at the first try
	done     chan struct{} // closed once it has ended, been set aside for the next process, or been lost

	stored atomic.Bool // it is in the file, and so its id may be given out
	lost   atomic.Bool // it could not be stored, and its id was never given out

	writing sync.Mutex // orders the writes of this job, and guards input
	input   job.Fits   // of a new job, until it stops
}

func newTask(state record.Job) *task {
	return &task{owner: state.Owner, state: state, cancel: func() {}, started: make(chan struct{}), stuck: make(chan struct{}), done: make(chan struct{})}
}

// keep takes the place of a job's task with one that holds no more than an ended job needs. Whoever waits
// for the job has the old task, and so gets any result without reading it back. It needs the mutex.
func (b *Backend) keep(state record.Job, done chan struct{}) {
	t := &task{owner: state.Owner, state: state, cancel: func() {}, done: done}
	if b.file != nil {
		t.state.Groups = nil
	}
	t.state.Result = nil
	t.bytes = rowBytes + budget.SizeOf(t)
	if b.file == nil && state.Result != nil {
		t.state.Result = state.Result
		t.bytes += int(unsafe.Sizeof(*state.Result)) // what it points to is its model's
	}
	t.stored.Store(true)
	b.hold(t.owner, held{jobs: t.bytes})
	b.index(t)
}

type idempotencyKey struct{ owner, key string }

func (t *task) key() idempotencyKey { return idempotencyKey{t.owner, t.state.IdempotencyKey} }

func (b *Backend) Submit(ctx context.Context, request job.Request) (_ job.Job, err error) {
	release, launched := request.Release, false
	if release == nil {
		release = func() {}
	}
	defer func() {
		if !launched {
			release()
		}
	}()
	plan, state, err := record.PlanJob(ctx, b.config.Pool, request)
	if err != nil {
		return job.Job{}, err
	}
	t := newTask(state)
	t.input = request.Fits()
	admitted, err := b.admit(t, &work{plan, release}, request.Names())
	if err != nil {
		return job.Job{}, err
	}
	launched = admitted == t
	return b.snapshot(admitted).Job, nil
}

// admit launches t, whose models will have some names, or else returns the earlier task that it repeats.
func (b *Backend) admit(t *task, w *work, names []string) (*task, error) {
	needs := t.input.Needs()
	b.mutex.Lock()
	defer b.mutex.Unlock()
	earlier := b.keys[t.key()]
	switch repeats := earlier != nil && !earlier.lost.Load(); {
	case repeats && bytes.Equal(earlier.state.Digest, t.state.Digest):
		return earlier, nil
	case repeats:
		return nil, job.ErrKeyReused
	case b.closed:
		return nil, job.ErrUnavailable
	case !b.hasRoom(t.owner, needs, needs.Bytes, names...):
		return nil, job.ErrModelsFull
	case !b.queue.add(t):
		return nil, job.ErrQueueFull
	}
	b.launch(t, w)
	b.index(t)
	return t, nil
}

func (b *Backend) KeyedJob(ctx context.Context, key string) (uuid.UUID, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	t := b.keys[idempotencyKey{job.Owner(ctx), key}]
	if t == nil || t.lost.Load() {
		return uuid.Nil, job.ErrNoJob
	}
	return t.state.ID, nil
}

// index needs the mutex.
func (b *Backend) index(t *task) {
	b.jobs.add(t.state.ID, t)
	if t.state.IdempotencyKey != "" {
		b.keys[t.key()] = t
	}
}

func (b *Backend) snapshot(t *task) record.Job {
	b.mutex.Lock()
	state := t.state
	b.mutex.Unlock()
	if !state.Ended() {
		state.Progress = t.progress.Snapshot()
	}
	return state
}

func (b *Backend) find(ctx context.Context, id uuid.UUID) (*task, error) {
	t, found := b.jobs.get(id)
	if !found || t.owner != job.Owner(ctx) {
		return nil, job.ErrNoJob
	}
	return t, nil
}

func (b *Backend) Job(ctx context.Context, id uuid.UUID, wait time.Duration) (job.Job, error) {
	t, err := b.find(ctx, id)
	if err != nil {
		return job.Job{}, err
	}
	select {
	case <-ctx.Done():
		return job.Job{}, ctx.Err()
	case <-t.done:
	case <-time.After(wait):
	}
	if err := b.store(t); err != nil {
		return job.Job{}, err
	}
	return b.withResult(ctx, t)
}

func (b *Backend) Cancel(ctx context.Context, id uuid.UUID) (job.Job, error) {
	t, err := b.find(ctx, id)
	if err != nil {
		return job.Job{}, err
	}
	t.cancel()
	select {
	case <-ctx.Done():
		return job.Job{}, ctx.Err()
	case <-t.done:
	case <-t.stuck:
	}
	switch state := b.snapshot(t); {
	case state.Ended():
		return b.withResult(ctx, t)
	case b.life.Err() != nil:
		return job.Job{}, job.ErrUnavailable // it was set aside first
	default:
		return job.Job{}, job.ErrStorage
	}
}

func (b *Backend) Jobs(ctx context.Context, page job.Page) (jobs []job.Job, err error) {
	owner := job.Owner(ctx)
	for _, t := range b.jobs.page(page, func(t *task) bool { return t.owner == owner && !t.lost.Load() }) {
		err = errors.Join(err, b.store(t))
		listed := b.snapshot(t).Job
		listed.DropResults()
		jobs = append(jobs, listed)
	}
	if err != nil {
		return nil, err
	}
	return jobs, nil
}
