// Package jobtest is the conformance suite of job.Backend.
package jobtest

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/series"
)

// patience bounds a wait that should end by itself.
const patience = time.Minute

// Run tests the backends that open returns: each empty, with one worker and room for a few jobs to wait.
func Run(t *testing.T, open func(*testing.T) job.Backend) {
	for name, test := range map[string]func(suite){
		"a fit stores its model":               suite.fitStoresModel,
		"a refusal makes no job":               suite.refusalMakesNoJob,
		"unknown ids":                          suite.unknownIDs,
		"cancelling":                           suite.cancelling,
		"a full queue stops only its own kind": suite.fullQueue,
		"lists are paged, newest first":        suite.paging,
	} {
		t.Run(name, func(t *testing.T) { test(suite{t, open(t)}) })
	}
}

type suite struct {
	*testing.T
	backend job.Backend
}

func request(rows int) (*series.Data, fit.Options) {
	random, values := rand.New(rand.NewPCG(1, 2)), make([]float64, rows)
	for i := range values {
		values[i] = random.NormFloat64() + float64(i/10%2*6)
	}
	options := fit.Defaults()
	options.Emission, options.States = emission.Gaussian, 2
	return &series.Data{Columns: []series.Column{{Values: values}}, Ends: []int{rows}}, options
}

// submitEndless makes a job that runs until it is cancelled.
func (s suite) submitEndless() (job.Job, error) {
	data, options := request(5000)
	options.Tolerance, options.MaxIterations, options.Restarts = 0, 100_000, 100
	return s.backend.Submit(s.Context(), job.Request{Data: data, Options: options})
}

func (s suite) fitSmall() job.Job {
	s.Helper()
	data, options := request(60)
	made, err := s.backend.Submit(s.Context(), job.Request{Data: data, Options: options})
	s.expect(err, nil)
	done, err := s.backend.Job(s.Context(), made.ID, patience)
	s.expect(err, nil)
	s.expectStatus(done, job.Succeeded)
	return done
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
	if got := s.backend.Counts(); got != want {
		s.Fatalf("the counts are %+v, want %+v", got, want)
	}
}

func (s suite) fitStoresModel() {
	s.expect(s.backend.Ready(s.Context()), nil)
	done := s.fitSmall()
	if done.Progress.Iterations == 0 || done.Started.Before(done.Created) || done.Finished.Before(done.Started) {
		s.Errorf("the record is incomplete: %+v", done)
	}
	model, err := s.backend.Model(s.Context(), done.ModelID)
	s.expect(err, nil)
	if model.JobID != done.ID || model.HMM.States() != 2 {
		s.Errorf("stored %+v", model)
	}
	s.expectCounts(job.Counts{Models: 1})

	s.expect(s.backend.DeleteModel(s.Context(), model.ID), nil)
	_, err = s.backend.Model(s.Context(), model.ID)
	s.expect(err, job.ErrNoModel)
	s.expectCounts(job.Counts{})
}

func (s suite) refusalMakesNoJob() {
	data, options := request(60)
	options.Emission = emission.Poisson
	_, err := s.backend.Submit(s.Context(), job.Request{Data: data, Options: options})
	if _, refused := errors.AsType[*fault.Error](err); !refused {
		s.Errorf("fractional counts gave %v", err)
	}
	if jobs, _ := s.backend.Jobs(s.Context(), job.Page{Limit: 1}); len(jobs) > 0 {
		s.Errorf("made %+v", jobs)
	}
}

func (s suite) unknownIDs() {
	_, err := s.backend.Job(s.Context(), job.NewID(), patience)
	s.expect(err, job.ErrNoJob)
	_, err = s.backend.Cancel(s.Context(), job.NewID())
	s.expect(err, job.ErrNoJob)
	s.expect(s.backend.DeleteModel(s.Context(), job.NewID()), job.ErrNoModel)
}

func (s suite) cancelling() {
	made, err := s.submitEndless()
	s.expect(err, nil)
	waited, err := s.backend.Job(s.Context(), made.ID, time.Millisecond)
	s.expect(err, nil)
	if !waited.Finished.IsZero() {
		s.Fatalf("the job ended as %s", waited.Status)
	}
	stopped, err := s.backend.Cancel(s.Context(), made.ID)
	s.expect(err, nil)
	s.expectStatus(stopped, job.Cancelled)
	s.expectCounts(job.Counts{})

	unchanged, err := s.backend.Cancel(s.Context(), s.fitSmall().ID)
	s.expect(err, nil)
	s.expectStatus(unchanged, job.Succeeded)
}

func (s suite) fullQueue() {
	var last job.Job
	for count := 0; ; count++ {
		made, err := s.submitEndless()
		if err != nil || count > 100 {
			s.expect(err, job.ErrQueueFull)
			break
		}
		last = made
	}
	s.expectStatus(last, job.Queued)
	s.fitSmall()

	stopped, err := s.backend.Cancel(s.Context(), last.ID)
	s.expect(err, nil)
	s.expectStatus(stopped, job.Cancelled)
	_, err = s.submitEndless()
	s.expect(err, nil)
}

func (s suite) paging() {
	first, second := s.fitSmall(), s.fitSmall()
	imported, err := s.backend.AddModel(s.Context(), first.Result.Model, nil, 0)
	s.expect(err, nil)

	jobs, err := s.backend.Jobs(s.Context(), job.Page{Before: second.ID, Limit: 5})
	s.expect(err, nil)
	if len(jobs) != 1 || jobs[0].ID != first.ID {
		s.Errorf("before the second job come %+v", jobs)
	}
	expectModels := func(page job.Page, want ...uuid.UUID) {
		s.Helper()
		models, err := s.backend.Models(s.Context(), page)
		s.expect(err, nil)
		if !slices.EqualFunc(models, want, func(m job.Model, id uuid.UUID) bool { return m.ID == id }) {
			s.Errorf("%+v gives %+v, want %v", page, models, want)
		}
	}
	expectModels(job.Page{Limit: 2}, imported.ID, second.ModelID)
	s.expect(s.backend.DeleteModel(s.Context(), second.ModelID), nil)
	expectModels(job.Page{Before: second.ModelID, Limit: 2}, first.ModelID)
}
