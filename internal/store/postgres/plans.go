package postgres

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/hmmd/hmmd/internal/budget"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/store/record"
)

// planLinger is how long a plan that nobody uses is kept for the next task of its job.
const planLinger = 10 * time.Second

var errNotOurs = errors.New("the job has ended, or is with another replica")

// plans holds the data of the jobs that this replica works on, once for a job's driver and all of its tasks.
type plans struct {
	memory *budget.Budget
	mutex  sync.Mutex // also guards the users and lastUsed of each
	held   map[uuid.UUID]*heldPlan
}

// heldPlan is one job's plan, and the memory that is reserved for it.
type heldPlan struct {
	job  uuid.UUID
	ctx  context.Context // of all work on the job here
	stop context.CancelCauseFunc

	users    int
	lastUsed time.Time
	releases []func()
	released chan struct{}

	loading sync.Mutex
	plan    *job.Plan
}

// hold returns a job's entry, until unhold, or nil if there is no memory for a new one.
func (p *plans) hold(life context.Context, id uuid.UUID, bytes int) *heldPlan {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	h := p.held[id]
	if h == nil || h.ctx.Err() != nil {
		// An estimate above the whole budget takes all of it, since the job was accepted and must run somewhere.
		reservation := p.memory.Open()
		if reservation.Grow(min(bytes, p.memory.MaxReservation())) != nil {
			return nil
		}
		h = &heldPlan{job: id, releases: []func(){reservation.Release}, released: make(chan struct{})}
		h.ctx, h.stop = context.WithCancelCause(life)
		context.AfterFunc(h.ctx, func() { p.releaseIfUnused(h, 0) })
		p.held[id] = h
	}
	h.users++
	return h
}

func (p *plans) unhold(h *heldPlan) { p.releaseIfUnused(h, 1) }

// releaseIfUnused frees an entry once it has been stopped and its users have left.
func (p *plans) releaseIfUnused(h *heldPlan, leaving int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	h.users, h.lastUsed = h.users-leaving, time.Now()
	if h.users > 0 || h.ctx.Err() == nil || h.releases == nil {
		return
	}
	if p.held[h.job] == h {
		delete(p.held, h.job)
	}
	for _, release := range h.releases {
		release()
	}
	h.releases, h.plan = nil, nil
	close(h.released)
}

// drop stops all work on a job.
func (p *plans) drop(id uuid.UUID) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if h := p.held[id]; h != nil {
		h.stop(errNotOurs)
	}
}

func (p *plans) dropIdle() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, h := range p.held {
		if h.users == 0 && time.Since(h.lastUsed) > planLinger {
			h.stop(errNotOurs)
		}
	}
}

// provide gives a new job's entry the plan that its request made, and what to call once that is no longer held.
func (h *heldPlan) provide(plan *job.Plan, release func()) {
	h.plan, h.releases = plan, append(h.releases, release)
}

// load reads the job's data, through any outage, unless it is here already. Its caller must hold no slot of the pool.
func (h *heldPlan) load(database *Database, workers *pool.Pool) (_ *job.Plan, err error) {
	h.loading.Lock()
	defer h.loading.Unlock()
	if h.plan != nil {
		return h.plan, nil
	}
	fits, err := record.ReadFits(func(number int) (chunk []byte, err error) {
		err = retry(h.ctx, func() error {
			return database.scan(h.ctx, "SELECT chunk FROM inputs WHERE job = $1 AND number = $2", []any{h.job, number}, &chunk)
		})
		return chunk, orMissing(err, nil)
	})
	if err != nil {
		return nil, err
	}
	var plan *job.Plan
	err = workers.Run(h.ctx, func(w *pool.Worker) (err error) {
		plan, err = job.NewPlan(w, fits)
		return err
	})
	if err == nil {
		h.plan = plan
	}
	return plan, err
}
