package jobtest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/job"
)

// Grouped asks for the fits of some requests as one job, whose groups are g0, g1 and so on.
// A request without a fit stands for a group that could not be read.
func Grouped(requests ...job.Request) (grouped job.Request) {
	for i, request := range requests {
		group := &job.Group{Value: fmt.Sprint("g", i), Name: fmt.Sprint("set.g", i)}
		if request.Fit == nil {
			group.Err = &fault.Error{Code: fault.InvalidData, Detail: "unreadable"}
		}
		grouped.Groups = append(grouped.Groups, job.Fit{Group: group, Resolved: request.Fit})
	}
	return grouped
}

var unreadGroup job.Request

// expectGroups holds each group of an ended job to a job of its own request, and its model to a version.
func (s suite) expectGroups(done job.Job, version int, requests ...job.Request) {
	s.Helper()
	s.expectStatus(done, job.Succeeded)
	if len(done.Groups) != len(requests) || done.GroupCount != len(requests) || done.Progress.GroupsDone != len(requests) || done.Result != nil {
		s.Fatalf("the job is %+v", done)
	}
	for i, group := range done.Groups {
		if requests[i].Fit == nil {
			hmmtest.Refused(s, group.Err, fault.InvalidData, "unreadable")
			continue
		}
		alone, err := s.backend.Submit(s.Context(), job.Request{Fit: requests[i].Fit})
		if refusal, refused := errors.AsType[*fault.Error](err); refused {
			s.expectSame(group.Err, refusal)
			continue
		}
		s.expect(err, nil)
		want := s.await(alone.ID, waitLimit).Result
		stored, err := job.NamedModel(s.Context(), s.backend, fmt.Sprint("set.g", i))
		s.expect(err, nil)
		s.expectSame([]any{stored.Result, stored.JobID, stored.Version}, []any{want, done.ID, version})
		s.expectSame(group, job.GroupResult{
			Group: job.Group{Value: fmt.Sprint("g", i), Name: stored.Name}, ModelID: stored.ID, ModelVersion: version,
			Criteria: want.Criteria, Observations: want.Observations, Converged: want.Converged, Warnings: want.Warnings,
		})
	}
}

func (s suite) groupsAreFittedApart() {
	requests := []job.Request{fractionalCounts(), Request(40), unreadGroup, Request(90)}
	request := Grouped(requests...)
	request.Naming.Tags, request.Lifetime = []string{"nightly"}, time.Hour
	done := s.submit(request, waitLimit)
	s.expectCounts(job.Counts{Models: 2})
	s.expectGroups(done, 1, requests...)
	s.expectGroups(s.submit(request, waitLimit), 2, requests...)

	tagged, err := s.backend.Models(s.Context(), job.Page{Tag: "nightly", Limit: 10})
	s.expect(err, nil)
	if len(tagged) != 4 || tagged[0].Expires.IsZero() {
		s.Errorf("the tag lists %+v", tagged)
	}
	listed, err := s.backend.Jobs(s.Context(), job.Page{Limit: 10})
	s.expect(err, nil)
	if first := listed[len(listed)-1]; first.Groups != nil || first.GroupCount != len(requests) {
		s.Errorf("the list has %+v", first)
	}
}

func (s suite) groupsMayAllFail() {
	done := s.submit(Grouped(unreadGroup, fractionalCounts()), waitLimit)
	s.expectStatus(done, job.Failed)
	hmmtest.Refused(s, done.Err, job.GroupsFailed, `"g0", gave: unreadable`)
	if groups := s.await(done.ID, 0).Groups; len(groups) != 2 || groups[1].Err == nil {
		s.Errorf("the groups are %+v", groups)
	}
	s.expectCounts(job.Counts{})

	badField := Changed(Small(), func(r *fit.Request) { r.Fixed = []string{"nothing"} })
	hmmtest.Refused(s, s.refusal(Grouped(unreadGroup, badField, badField)), fault.InvalidField, "fixed")
	s.expectListed(1, 0)
}

func (s suite) cancelledGroupsLeaveNoModel() {
	// The first has the higher bound on its cost, and so goes first, but it converges.
	quick := Changed(endless(Request(200)), func(r *fit.Request) { r.Tolerance, r.MaxIterations, r.Restarts = 1e-3, 200_000, 10 })
	slow := Changed(Request(200), func(r *fit.Request) { r.Tolerance, r.MaxIterations = 0, 100_000 })
	made := s.submit(Grouped(append([]job.Request{quick}, slices.Repeat([]job.Request{slow}, 100)...)...), 0)
	waiting, stop := context.WithTimeout(s.Context(), waitLimit)
	defer stop()
	for made.Progress.GroupsDone == 0 {
		s.expect(waiting.Err(), nil)
		made = s.await(made.ID, time.Millisecond)
	}
	if share := made.Progress.ShareDone; share <= 0 || share >= 1 || made.Progress.Iterations == 0 {
		s.Errorf("the progress is %+v", made.Progress)
	}
	s.fitSmall() // which gets its turn at the one worker
	stopped := s.cancel(made.ID)
	s.expectStatus(stopped, job.Cancelled)
	s.expectSame(stopped.Groups, []job.GroupResult(nil))
	s.expectCounts(job.Counts{Models: 1})
}

func (s suite) keyedGroups() {
	first := s.submit(keyed(Grouped(Small(), unreadGroup)), waitLimit)
	again := s.submit(keyed(Grouped(Small(), unreadGroup)), 0)
	s.expectSame([]any{again.ID, again.Groups}, []any{first.ID, first.Groups})
	renamed := Grouped(Small(), unreadGroup)
	renamed.Groups[0].Group.Name = "another"
	for _, other := range []job.Request{Small(), Grouped(Small()), Grouped(Request(70), unreadGroup), Grouped(unreadGroup, Small()), renamed} {
		s.expect(s.refusal(keyed(other)), job.ErrKeyReused)
	}
}

// There is room for four models.
func (s suite) groupsCountAgainstTheCap() {
	s.expect(s.refusal(Grouped(slices.Repeat([]job.Request{Small()}, 5)...)), job.ErrModelsFull)
	running := s.submit(Grouped(Endless(), Endless(), Endless()), 0)
	s.expect(s.refusal(Grouped(Small(), Small())), job.ErrModelsFull)
	s.cancel(running.ID)
	s.expectStatus(s.submit(Grouped(Small(), unreadGroup, Small(), Small()), waitLimit), job.Succeeded)
	s.fitSmall()
	s.expect(s.refusal(Small()), job.ErrModelsFull)
}

func (s suite) groupsResume(restart func() job.Backend) {
	requests := []job.Request{unreadGroup, fractionalCounts()}
	for _, variant := range Variants(200) {
		// It is of a size with the endless jobs, and so waits behind them, but it converges.
		requests = append(requests, Changed(variant, func(r *fit.Request) { r.Tolerance, r.MaxIterations = 1e-2, 100_000 }))
	}
	blocker := Grouped(requests...)
	for i, request := range requests[1:] {
		blocker.Groups[i+1].Resolved = Changed(request, func(r *fit.Request) { r.Tolerance = 0 }).Fit
	}
	first, second := s.submit(blocker, 0), s.submit(blocker, 0)
	waiting := s.submit(keyed(Grouped(requests...)), 0)
	s.expectStatus(waiting, job.Queued)

	s.backend = restart()
	s.cancel(first.ID)
	s.cancel(second.ID)
	done := s.await(waiting.ID, waitLimit)
	s.backend = restart()
	s.expectSame(s.submit(keyed(Grouped(requests...)), 0).Groups, done.Groups)
	s.expectGroups(done, 1, requests...)
}
