// Package local is the job.Backend of a single process. It keeps records in one file and their summaries
// in memory, or else all in memory, and runs jobs on its worker pool.
//
// A record changes on disk first and in memory after, so that nothing is seen that a crash could undo.
package local

import (
	"context"
	"fmt"
	"math"
	"sync"
	"sync/atomic"

	"github.com/google/uuid"
	"golang.org/x/sync/singleflight"

	"github.com/hmmd/hmmd/internal/budget"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/store/boltfile"
	"github.com/hmmd/hmmd/internal/store/record"
)

// Config sizes a Backend.
type Config struct {
	job.Config
	// Memory counts the records that are in memory, and bounds them. If it is nil, there is no bound.
	Memory *budget.Budget
	// OnUnreadable, unless it is nil, is told of each record that Open passes over.
	OnUnreadable func(error)
	// Reserve, unless it is nil, accounts for the memory of a resumed job, as Request.Release does for a new one.
	Reserve func(bytes int) (release func())
}

type Backend struct {
	config Config
	file   *boltfile.File // nil if records are in memory only
	models table[*heldModel]
	jobs   table[*task]

	named modelIndex
	// names is held while a model is stored with a name, renamed or deleted, from the choice of what to change
	// until that is visible. It is taken after a task's writing, and before the mutex.
	names sync.Mutex

	cache     *budget.Cache[uuid.UUID, *job.Model] // of models that are in the file
	reader    *record.Reader
	reading   singleflight.Group
	heldBytes atomic.Int64 // the sum of held

	life              context.Context // of every job; it ends with errInterrupted
	interrupt         context.CancelCauseFunc
	running, sweeping sync.WaitGroup

	mutex  sync.Mutex // guards the fields below, and each task's state
	queue  queue
	keys   map[idempotencyKey]*task
	usage  map[string]job.Usage // by owner
	held   map[string]held      // likewise
	closed bool
}

var _ job.Backend = (*Backend)(nil)

var errInterrupted = fmt.Errorf("the service is stopping: %w", context.Canceled)

// New returns an empty Backend whose records are in memory only.
func New(config Config) *Backend {
	b := newBackend(config)
	b.sweeping.Go(b.sweepRegularly)
	return b
}

func newBackend(config Config) *Backend {
	if config.Memory == nil {
		config.Memory = budget.New(math.MaxInt / 2)
	}
	b := &Backend{
		config: config,
		queue:  queue{slots: config.Started, capacity: config.Waiting, perOwner: config.Share(config.Waiting)},
		named:  modelIndex{tables: map[indexKey]*table[*heldModel]{}},
		keys:   map[idempotencyKey]*task{},
		usage:  map[string]job.Usage{},
		held:   map[string]held{},
		reader: record.NewReader(config.Memory, config.Pool),
		cache:  budget.NewCache[uuid.UUID, *job.Model](config.Memory),
	}
	config.Memory.LeaveRoomFor(func() int { return int(b.heldBytes.Load()) })
	b.life, b.interrupt = context.WithCancelCause(context.Background())
	return b
}

// Drain refuses further jobs, and lets those that it has go on until ctx ends. The rest are then stored, to resume
// when the file is next opened, or cancelled if there is no file. Whoever waits for one is answered.
func (b *Backend) Drain(ctx context.Context) {
	b.mutex.Lock()
	b.closed = true
	b.mutex.Unlock()
	defer context.AfterFunc(ctx, func() { b.interrupt(errInterrupted) })()
	b.running.Wait()
}

// Close drains at once, and closes the file.
func (b *Backend) Close() {
	b.interrupt(errInterrupted)
	b.Drain(b.life)
	b.sweeping.Wait()
	if b.file != nil {
		_ = b.storageError(b.file.Close()) // every commit is on disk already
	}
}

func (b *Backend) Ready(context.Context) error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.closed {
		return job.ErrUnavailable
	}
	return nil
}

func (b *Backend) Counts() job.Counts {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return job.Counts{Queued: len(b.queue.waiting), Running: len(b.queue.started), Models: b.models.len(), ModelBytes: b.totalUsage().Bytes}
}
