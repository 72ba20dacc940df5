package service

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/budget"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

const MaxKeyLength = 255

// Fit submits a job, and waits up to a time for it to end. A job that fails or is cancelled by then is an error,
// whose Problem has its id. With an idempotency key, the same request returns the same job.
func (c *Call) Fit(request *api.FitRequest, idempotencyKey string, wait time.Duration) (*Job, error) {
	submitted, err := c.submit(request, idempotencyKey)
	if err != nil {
		return nil, c.withEarlierJob(err, request, idempotencyKey)
	}
	j, err := c.Backend.Job(c.ctx, submitted.ID, wait)
	cannotRead := errors.Is(err, job.ErrDatabaseAway) || err != nil && Problem(err).Code == budget.Busy && !submitted.Ended()
	if cannotRead {
		j = submitted // which is stored, so the caller can ask for it later
	} else if err != nil {
		return nil, err
	}
	j.ShowsModel = j.ShowsModel || slices.Contains(request.Include, api.FitIncludeModel) // a retry may ask for it
	switch j.Status {
	case job.Succeeded:
		// The job took the call's reservation. The reply's cannot be refused, since a retry would fit the model again.
		c.memory = c.Memory.Hold(resultBytes(j.Result, j.ShowsModel) + groupsBytes(j.Groups))
	case job.Failed:
		return nil, jobError{j.Err, j.ID}
	case job.Cancelled:
		return nil, jobError{fault.Errorf(CodeCancelled, "the job was cancelled"), j.ID}
	}
	return c.wireJob(j)
}

func (c *Call) submit(asked *api.FitRequest, key string) (job.Job, error) {
	if err := checkPerGroup(asked); err != nil {
		return job.Job{}, err
	}
	asked, referred, err := c.followReferences(asked)
	if err != nil {
		return job.Job{}, err
	}
	request, err := c.Limits.parseFit(asked)
	request.Asked = referred.asked
	c.alignTo(&request, referred.previous)
	lifetime, lifetimeErr := parseLifetime(asked.LifetimeSeconds)
	transform, transformErr := parseTransform(asked.Transform, isSymbolic(request.Emission.Type))
	dropUnknown, unknownErr := parseUnknownSymbols(asked.UnknownSymbols, false)
	naming, namingErr := parseNaming(asked.Name, asked.Tags, job.Naming{})
	if err := cmp.Or(err, lifetimeErr, namingErr, checkLimit("the length of Idempotency-Key", len(key), MaxKeyLength), transformErr, unknownErr); err != nil {
		return job.Job{}, err
	}
	form := fitForm{request, transform, referred.recipe, terms{asked.TransitionCovariates, asked.EmissionCovariates}, dropUnknown}
	order := job.Request{IdempotencyKey: key, Lifetime: lifetime, Naming: naming, ShowsModel: slices.Contains(asked.Include, api.FitIncludeModel)}
	if valueOf(asked.PerGroup) {
		order.Groups, err = c.resolveGroups(asked, form)
	} else {
		order.Fit, err = c.resolveFit(form)
	}
	if err != nil {
		return job.Job{}, err
	}
	fits := order.Fits()
	err = c.computeAtCost(float64(fits.DataBytes()), func(*pool.Worker) error { return c.memory.Grow(fits.Memory(c.Pool.Size(), false)) })
	if err != nil {
		return job.Job{}, err
	}
	var submitted job.Job
	err = c.withinTime(func(ctx context.Context) (err error) {
		order.Release = c.memory.Move().Release
		submitted, err = c.Backend.Submit(ctx, order)
		return err
	})
	return submitted, err
}

// fitForm is a fit whose fields have been parsed, and whose data is still to be read.
type fitForm struct {
	request     fit.Request
	transform   series.Transform
	recipe      *series.Recipe // see references
	terms       terms
	dropUnknown bool // symbols
}

// resolveFit completes a form with the call's body, which it then releases.
func (c *Call) resolveFit(form fitForm) (resolved *fit.Resolved, err error) {
	request := &form.request
	if request.States == 0 && request.StateRange == nil && !c.body.HasLabels() {
		return nil, fault.Errorf(fault.InvalidField, "n_hidden_states (or state_range) is required, unless there are labels")
	}
	request.Dataset, err = c.readTraining(&form)
	if err != nil {
		return nil, err
	}
	c.body.Release()
	err = c.computeAtCost(float64(request.Bytes()), func(*pool.Worker) (err error) {
		if form.dropUnknown {
			request.Recipe.UnknownAsMissing = true
			dropUnknownSymbols(&request.Dataset, request.Emission)
			dropUnknownSymbols(&request.Dataset, request.Initial.Emission.Spec)
		}
		resolved, err = fit.Resolve(*request)
		return err
	})
	return resolved, err
}

// Job returns a job once it has ended, or as it stands after wait.
func (c *Call) Job(id uuid.UUID, wait time.Duration) (*Job, error) {
	return c.withResult(c.Backend.Job(c.ctx, id, wait))
}

// CancelJob returns a job once it has stopped. A job that had ended is unchanged.
func (c *Call) CancelJob(id uuid.UUID) (*Job, error) {
	return c.withResult(c.Backend.Cancel(c.ctx, id))
}

func (c *Call) withResult(j job.Job, err error) (*Job, error) {
	if err == nil {
		err = c.memory.Grow(resultBytes(j.Result, j.ShowsModel) + groupsBytes(j.Groups))
	}
	if err != nil {
		return nil, err
	}
	return c.wireJob(j)
}

// ListJobs returns a page of jobs, without their results.
func (c *Call) ListJobs(page job.Page) (*api.JobList, error) {
	jobs, next, err := listPage(c.ctx, page, c.Backend.Jobs, func(j job.Job) string { return j.ID.String() })
	if err != nil {
		return nil, err
	}
	return &api.JobList{Jobs: convertAll(jobs, wireJobSummary), NextCursor: next}, nil
}

const maxPageSize = 1000

// listPage fetches a page of records, and the cursor of the next page if there is one.
func listPage[T any](ctx context.Context, page job.Page, fetch func(context.Context, job.Page) ([]T, error), cursor func(T) string) ([]T, *string, error) {
	if err := checkCount("limit", page.Limit, maxPageSize); err != nil {
		return nil, nil, err
	}
	longer := page
	longer.Limit++
	records, err := fetch(ctx, longer)
	if err != nil || len(records) <= page.Limit {
		return records, nil, err
	}
	return records[:page.Limit], new(cursor(records[page.Limit-1])), nil
}

// FollowJob reports no more often than ProgressInterval, and no less often than MaxSilence.
const (
	ProgressInterval = 200 * time.Millisecond
	MaxSilence       = 15 * time.Second // well within a proxy's usual idle timeout
)

// FollowJob reports a job's progress as it changes, and returns the job, without its result, once it has ended.
// It gives up if report fails, or if stop is closed.
func (c *Call) FollowJob(id uuid.UUID, stop <-chan struct{}, report func(api.Job) error) (*api.Job, error) {
	var reported job.Job
	var reportedAt time.Time
	j, err := c.Backend.Job(c.ctx, id, 0)
	for err == nil && !j.Ended() {
		if j.Status != reported.Status || !reflect.DeepEqual(j.Progress, reported.Progress) || time.Since(reportedAt) > MaxSilence {
			if err := report(wireJobSummary(j)); err != nil {
				return nil, err
			}
			reported, reportedAt = j, time.Now()
		}
		j, err = c.pollJob(id, stop)
	}
	if err != nil {
		return nil, err
	}
	return new(wireJobSummary(j)), nil
}

// pollJob returns the job as soon as it ends, or else after one interval.
func (c *Call) pollJob(id uuid.UUID, stop <-chan struct{}) (job.Job, error) {
	interval := time.After(ProgressInterval) // since a backend that is stopping may not wait
	j, err := c.Backend.Job(c.ctx, id, ProgressInterval)
	if err != nil || j.Ended() {
		return j, err
	}
	select {
	case <-stop:
		return j, job.ErrUnavailable
	case <-interval:
		return j, nil
	}
}
