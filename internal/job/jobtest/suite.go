package jobtest

import (
	"context"
	"errors"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/series"
)

type suite struct {
	*testing.T
	backend job.Backend
	owner   string
}

// Context is that of the suite's owner.
func (s suite) Context() context.Context { return job.WithOwner(s.T.Context(), s.owner) }

func (s suite) as(owner string) suite { return suite{s.T, s.backend, owner} }

// Request asks for two Gaussian states, whose level switches every ten rows.
func Request(rows int) job.Request {
	random, values := rand.New(rand.NewPCG(1, 2)), make([]float64, rows)
	for i := range values {
		values[i] = random.NormFloat64() + float64(i/10%2*6)
	}
	r := fit.Defaults()
	r.Responses = &series.Data{Columns: []series.Column{{Values: values}}, Ends: []int{rows}}
	r.Emission.Type, r.States = emission.Gaussian, 2
	return job.Request{Fit: must(fit.Resolve(r))}
}

// Changed returns a request with a change to its fit, which must leave that valid.
func Changed(request job.Request, change func(*fit.Request)) job.Request {
	r := request.Fit.Request()
	change(&r)
	request.Fit = must(fit.Resolve(r))
	return request
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// fractionalCounts asks for a fit that only its plan refuses.
func fractionalCounts() job.Request {
	return Changed(Small(), func(r *fit.Request) { r.Emission.Type = emission.Poisson })
}

// Small asks for a job that ends at once.
func Small() job.Request { return Request(60) }

// Endless asks for a job that runs until it is stopped.
func Endless() job.Request { return endless(Request(5000)) }

func endless(request job.Request) job.Request {
	return Changed(request, func(r *fit.Request) { r.Tolerance, r.MaxIterations, r.Restarts = 0, 100_000, 100 })
}

func (s suite) submitEndless() (job.Job, error) { return s.backend.Submit(s.Context(), Endless()) }

// submit returns a job as a caller is given it.
func (s suite) submit(request job.Request, wait time.Duration) job.Job {
	s.Helper()
	made, err := s.backend.Submit(s.Context(), request)
	s.expect(err, nil)
	return s.await(made.ID, wait)
}

func (s suite) await(id uuid.UUID, wait time.Duration) job.Job {
	s.Helper()
	j, err := s.backend.Job(s.Context(), id, wait)
	s.expect(err, nil)
	return j
}

func (s suite) fitSmall() job.Job {
	s.Helper()
	done := s.submit(Small(), waitLimit)
	s.expectStatus(done, job.Succeeded)
	return done
}

func (s suite) refusal(request job.Request) error {
	_, err := s.backend.Submit(s.Context(), request)
	return err
}

func (s suite) cancel(id uuid.UUID) job.Job {
	s.Helper()
	stopped, err := s.backend.Cancel(s.Context(), id)
	s.expect(err, nil)
	return stopped
}

func (s suite) expect(got, want error) {
	s.Helper()
	if !errors.Is(got, want) {
		s.Fatalf("got the error %v, want %v", got, want)
	}
}

func (s suite) expectStatus(j job.Job, want job.Status) {
	s.Helper()
	if j.Status != want {
		s.Fatalf("the job is %s (%v), want %s", j.Status, j.Err, want)
	}
}

func (s suite) expectCounts(want job.Counts) {
	s.Helper()
	got := s.backend.Counts()
	if want.Models > 0 {
		want.ModelBytes = max(got.ModelBytes, 1)
	}
	if got != want {
		s.Fatalf("the counts are %+v, want %+v", got, want)
	}
}
