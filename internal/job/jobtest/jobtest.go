// Package jobtest is the conformance suite of job.Backend.
package jobtest

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/pool"
)

// waitLimit bounds a wait that should end by itself.
const waitLimit = time.Minute

// Limits are those that a test sets on its backend. Each is none if it is 0.
type Limits struct {
	Owners, Models, ModelBytes, Versions int
	RunTime                              time.Duration
}

// Config has the limits, one worker, and room for a few jobs to wait.
func (l Limits) Config() job.Config {
	return job.Config{Pool: pool.New(1), Started: 2, Waiting: 4, Owners: l.Owners, Models: l.Models, ModelBytes: l.ModelBytes, Versions: l.Versions, RunTime: l.RunTime}
}

// Run tests the backends that open returns: each empty, and with the Config of its limits.
func Run(t *testing.T, open func(*testing.T, Limits) job.Backend) {
	for name, test := range map[string]struct {
		run    func(suite)
		limits Limits
	}{
		"a fit stores its model":                 {run: suite.fitStoresModel},
		"a path is kept with the model":          {run: suite.pathIsKept},
		"a refusal makes no job":                 {run: suite.refusalMakesNoJob},
		"unknown ids":                            {run: suite.unknownIDs},
		"cancelling":                             {run: suite.cancelling},
		"a full queue stops only its own kind":   {run: suite.fullQueue},
		"smaller jobs do not starve the largest": {run: suite.largestAdvances},
		"planning stops when its caller leaves":  {run: suite.abandonedPlanning},
		"lists are paged, newest first":          {run: suite.paging},
		"a key makes a retry safe":               {run: suite.idempotency},
		"a key tells covariates apart":           {run: suite.keyedCovariates},
		"a key tells kinds of uncertainty apart": {run: suite.keyedUncertainty},
		"a key finds its job during a drain":     {run: suite.draining},
		"data is released once":                  {run: suite.releasing},
		"a model goes with its lifetime":         {run: suite.lifetimes},
		"groups are fitted apart":                {run: suite.groupsAreFittedApart},
		"groups may all fail":                    {run: suite.groupsMayAllFail},
		"cancelled groups leave no model":        {run: suite.cancelledGroupsLeaveNoModel},
		"a key tells groups apart":               {run: suite.keyedGroups},
		"groups count against the cap":           {suite.groupsCountAgainstTheCap, Limits{Models: 4}},
		"owners see only their own":              {suite.isolation, Limits{Owners: 2}},
		"owners share the queue":                 {suite.sharedQueue, Limits{Owners: 2}},
		"the cap on models refuses":              {suite.modelCap, Limits{Owners: 2, Models: 4}},
		"the cap on bytes refuses":               {suite.byteCap, Limits{ModelBytes: 1500}},
		"a name means its newest version":        {run: suite.versions},
		"a key tells names apart":                {run: suite.keyedNames},
		"renaming":                               {suite.renaming, Limits{Versions: 3}},
		"a name at its cap needs no room":        {suite.refitInAFullStore, Limits{Models: 3, Versions: 2}},
		"a name switches in one step":            {suite.switching, Limits{Versions: 1}},
		"only the newest is superseded":          {suite.superseding, Limits{Versions: 2}},
		"a job's time is limited":                {suite.runTime, Limits{RunTime: time.Millisecond}},
	} {
		t.Run(name, func(t *testing.T) { test.run(suite{T: t, backend: open(t, test.limits)}) })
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

func (s suite) pathIsKept() {
	request := Changed(Request(20), func(r *fit.Request) {
		r.KeepStates, r.KeepSegments, r.Names = true, true, []string{"only"}
		r.Times = strings.Split("abcdefghijklmnopqrst", "")
	})
	request.ShowsModel = true
	done := s.submit(request, waitLimit)
	s.expectStatus(done, job.Succeeded)
	if done.Result.Path != nil || !done.ShowsPath || !done.ShowsModel {
		s.Errorf("the job is %+v", done)
	}
	model, err := s.backend.Model(s.Context(), done.ModelID)
	s.expect(err, nil)
	s.expectSame(model.Result.Path, &fit.Path{
		Names: []string{"only"}, Ends: []int{20}, States: append(make([]uint16, 10), slices.Repeat([]uint16{1}, 10)...),
		SegmentEnds: []int{2}, Bounds: []int32{0, 0, 10, 1, 10, 20}, Labels: []string{"a", "j", "k", "t"},
	})
}

func (s suite) refusalMakesNoJob() {
	err := s.refusal(fractionalCounts())
	if _, refused := errors.AsType[*fault.Error](err); !refused {
		s.Errorf("fractional counts gave %v", err)
	}
	if jobs, _ := s.backend.Jobs(s.Context(), job.Page{Limit: 1}); len(jobs) > 0 {
		s.Errorf("made %+v", jobs)
	}
}

func (s suite) unknownIDs() {
	_, err := s.backend.Job(s.Context(), job.NewID(), waitLimit)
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
	s.expectStatus(s.cancel(made.ID), job.Cancelled)
	s.expectCounts(job.Counts{})

	s.expectStatus(s.cancel(s.fitSmall().ID), job.Succeeded)
}

func (s suite) draining() {
	first := s.submit(keyed(Small()), waitLimit)
	s.backend.(interface{ Drain(context.Context) }).Drain(s.Context())
	s.expect(s.backend.Ready(s.Context()), job.ErrUnavailable)
	if again := s.submit(keyed(Small()), 0); again.ID != first.ID || again.Result == nil {
		s.Errorf("the key of %s gave %+v", first.ID, again)
	}
	s.expect(s.refusal(keyed(Request(70))), job.ErrKeyReused)
	fresh := Small()
	s.expect(s.refusal(fresh), job.ErrUnavailable)
	fresh.IdempotencyKey = "never sent before"
	s.expect(s.refusal(fresh), job.ErrUnavailable)
}

func (s suite) fillQueue() (last job.Job) {
	for count := 0; ; count++ {
		made, err := s.submitEndless()
		if err != nil || count > 100 {
			s.expect(err, job.ErrQueueFull)
			break
		}
		last = made
	}
	s.expectStatus(last, job.Queued)
	return last
}

func (s suite) fullQueue() {
	last := s.fillQueue()
	s.fitSmall()
	s.expectStatus(s.cancel(last.ID), job.Cancelled)
	_, err := s.submitEndless()
	s.expect(err, nil)
}

// Between them, the smaller jobs always have work that waits for the one worker.
func (s suite) largestAdvances() {
	const rows = 20_000
	smaller := Changed(Request(rows), func(r *fit.Request) { r.Tolerance, r.MaxIterations, r.Restarts = 0, 10_000, 200 })
	largest := Changed(Request(rows), func(r *fit.Request) { r.MaxIterations, r.Restarts = 100_000, 30 }) // but it soon converges
	if smaller.Fits().SizeClass() >= largest.Fits().SizeClass() {
		s.Fatal("the jobs are of one class, which tests nothing")
	}
	rivals := []job.Job{s.submit(smaller, 0), s.submit(smaller, 0)}
	s.expectStatus(s.submit(largest, waitLimit), job.Succeeded)
	for _, rival := range rivals {
		s.expectStatus(s.cancel(rival.ID), job.Cancelled)
	}
}

func (s suite) abandonedPlanning() {
	ctx, leave := context.WithCancel(s.Context())
	leave()
	_, err := s.backend.Submit(ctx, Request(100_000))
	s.expect(err, context.Canceled)
	s.expectListed(0, 0)
}

func (s suite) paging() {
	first, second := s.fitSmall(), s.fitSmall()
	imported, err := s.backend.AddModel(s.Context(), job.Model{HMM: first.Result.Model, ParentID: first.ModelID}, 0)
	s.expect(err, nil)
	if kept, err := s.backend.Model(s.Context(), imported.ID); err != nil || kept.ParentID != first.ModelID {
		s.Errorf("the parent is %v (%v)", kept.ParentID, err)
	}

	jobs, err := s.backend.Jobs(s.Context(), job.Page{Before: second.ID, Limit: 5})
	s.expect(err, nil)
	if len(jobs) != 1 || jobs[0].ID != first.ID {
		s.Errorf("before the second job come %+v", jobs)
	}
	expectModels := func(page job.Page, want ...uuid.UUID) {
		s.Helper()
		models, err := s.backend.Models(s.Context(), page)
		s.expect(err, nil)
		if !slices.EqualFunc(models, want, func(m job.ModelSummary, id uuid.UUID) bool { return m.ID == id }) {
			s.Errorf("%+v gives %+v, want %v", page, models, want)
		}
	}
	expectModels(job.Page{Limit: 2}, imported.ID, second.ModelID)
	s.expect(s.backend.DeleteModel(s.Context(), second.ModelID), nil)
	expectModels(job.Page{Before: second.ModelID, Limit: 2}, first.ModelID)
}
