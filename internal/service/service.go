// Package service holds hmmd's use cases, one method of Call for each. It knows nothing of HTTP,
// so the server and a command line can both use it.
//
// A request travels one way. Its bytes are loaded (load.go), its fields are validated into options, and its
// observations are read into a dataset as those options say (dataset.go). Then the computation runs, and the
// result comes back as an api type or, where it grows with the data, as a Reply that writes itself.
package service

import (
	"context"
	"errors"
	"sync"

	"github.com/hmmd/hmmd/internal/budget"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/input"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/pool"
)

// Service is what all calls share. It is safe for concurrent use.
type Service struct {
	Backend job.Backend
	Pool    *pool.Pool // runs the large calls on stored models
	Memory  *budget.Budget
	Limits  Limits

	OnFallbacks func(count int) // if set, is told how many passes a call had to redo in log space
}

// Call is one request: its context, its observations, and the memory that it has reserved.
// Begin one, load any observations, run one use case, use the result, and Close it.
//
// A use case takes its observations and labels from the call, and never from the fields of its api request.
type Call struct {
	*Service
	ctx    context.Context
	memory *budget.Reservation
	worker *pool.Worker // if the call is a part of one that is on the pool already

	body         input.Body
	recycle      bool // nothing uses the dataset after the call, so its buffer can be used again
	printsOnPool bool // the memory for that is reserved
	borrowing    sync.Mutex
}

// Begin starts a call. The context cancels it, and names its owner (see job.WithOwner).
func (s *Service) Begin(ctx context.Context) *Call {
	c := &Call{Service: s, ctx: ctx, memory: s.Memory.Open()}
	c.body = input.Body{Memory: c.memory, Each: c.each}
	return c
}

// Close releases the call's memory. A Reply must be written before then.
func (c *Call) Close() {
	if c.recycle {
		c.body.Recycle()
	}
	c.memory.Release()
}

// Compute runs work on the pool, until the call is cancelled or reaches its time limit.
func (c *Call) Compute(work func(*pool.Worker) error) error {
	if c.worker != nil {
		return work(c.worker)
	}
	return c.withinTime(func(ctx context.Context) error { return c.Pool.Run(ctx, work) })
}

// computeAtCost is Compute for work of about so many multiply-adds, which needs no worker if those are few.
func (c *Call) computeAtCost(cost float64, work func(*pool.Worker) error) error {
	if pool.Inline(cost) {
		return work(nil)
	}
	return c.Compute(work)
}

// withinTime gives one stage of the call a context that ends at the time limit.
func (c *Call) withinTime(stage func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(c.ctx, c.Limits.CallTime)
	defer cancel()
	err := stage(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		return fault.Errorf(input.LimitExceeded, "the call took longer than the limit of %v", c.Limits.CallTime)
	}
	return err
}

// each calls do for 0 to count−1 on the pool.
func (c *Call) each(count int, do func(w *pool.Worker, i int)) error {
	return c.Compute(func(w *pool.Worker) error {
		return w.Each(count, func(w *pool.Worker, i int) error {
			do(w, i)
			return nil
		})
	})
}
