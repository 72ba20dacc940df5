package record

import (
	"context"
	"io"

	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/pool"
)

// PlanJob does the computing that comes before a job is admitted: it checks the data, and digests the request.
// Unless that is little, it does so on the pool, and stops when ctx ends.
func PlanJob(ctx context.Context, workers *pool.Pool, request job.Request) (plan *job.Plan, state Job, err error) {
	fits := request.Fits()
	compute := func(w *pool.Worker) (err error) {
		plan, err = job.NewPlan(w, fits)
		if err == nil {
			state, err = NewJob(w, job.Owner(ctx), request)
		}
		return err
	}
	if pool.Inline(fits.PlanningCost()) {
		err = compute(nil)
	} else {
		err = workers.Run(ctx, compute)
	}
	return plan, state, err
}

// yieldingWriter yields before each write.
type yieldingWriter struct {
	io.Writer
	worker *pool.Worker
}

func (y yieldingWriter) Write(p []byte) (int, error) {
	if err := y.worker.Yield(); err != nil {
		return 0, err
	}
	return y.Writer.Write(p)
}
