package jobtest

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/series"
)

func keyed(request job.Request) job.Request {
	request.IdempotencyKey = "key"
	return request
}

func (s suite) addModel(lifetime time.Duration) (job.Model, error) {
	return s.backend.AddModel(s.Context(), NamedModel(""), lifetime)
}

func (s suite) expectListed(jobs, models int) {
	s.Helper()
	listedJobs, err := s.backend.Jobs(s.Context(), job.Page{Limit: jobs + 1})
	s.expect(err, nil)
	listedModels, err := s.backend.Models(s.Context(), job.Page{Limit: models + 1})
	s.expect(err, nil)
	if len(listedJobs) != jobs || len(listedModels) != models {
		s.Fatalf("%q has %d jobs and %d models, want %d and %d", s.owner, len(listedJobs), len(listedModels), jobs, models)
	}
}

func (s suite) idempotency() {
	var callers sync.WaitGroup
	ids := make([]uuid.UUID, 8)
	for i := range ids {
		callers.Go(func() {
			made, _ := s.backend.Submit(s.Context(), keyed(Small()))
			ids[i] = made.ID
		})
	}
	callers.Wait()
	for _, id := range ids {
		if again := s.submit(keyed(Small()), waitLimit); again.ID != id {
			s.Fatalf("one key made the jobs %s and %s", id, again.ID)
		}
	}
	for _, change := range []func(*fit.Request){
		func(r *fit.Request) { r.Responses.Columns[0].Values[59]++ },
		func(r *fit.Request) { r.Responses.Ends = []int{30, 60} },
		func(r *fit.Request) { r.Accelerate = false },
		func(r *fit.Request) { r.HeldOut = &series.Dataset{Responses: r.Responses} },
	} {
		s.expect(s.refusal(Changed(keyed(Small()), change)), job.ErrKeyReused)
	}
	key := keyed(Small()).IdempotencyKey
	if id, err := s.backend.KeyedJob(s.Context(), key); id != ids[0] || err != nil {
		s.Errorf("the key of the job %s finds %s, %v", ids[0], id, err)
	}
	_, err := s.backend.KeyedJob(s.Context(), "never sent")
	s.expect(err, job.ErrNoJob)
	_, err = s.backend.KeyedJob(job.WithOwner(s.Context(), "stranger"), key)
	s.expect(err, job.ErrNoJob)
	lasting := keyed(Small())
	lasting.Lifetime = time.Hour
	s.expect(s.refusal(lasting), job.ErrKeyReused)
	s.expectListed(1, 1)
}

func (s suite) keyedCovariates() {
	const rows = 200
	first := s.submit(keyed(withCovariates(rows)), waitLimit)
	if again := s.submit(keyed(withCovariates(rows)), 0); again.ID != first.ID {
		s.Errorf("one key made the jobs %s and %s", first.ID, again.ID)
	}
	for _, change := range []func(*fit.Request){
		func(r *fit.Request) { r.Responses.Covariate("x").Values[7] += 1e-9 },
		func(r *fit.Request) { slices.Reverse(r.Responses.Covariate("season").Values) },
		func(r *fit.Request) { slices.Reverse(r.Responses.Covariate("season").Symbols) },
		func(r *fit.Request) { r.HeldOut.Responses.Covariate("x").Values[7] += 1e-9 },
		func(r *fit.Request) { slices.Reverse(r.HeldOut.Responses.Covariate("season").Symbols) },
		func(r *fit.Request) { r.TransitionCovariates.Terms[0] = "x^2" },
		func(r *fit.Request) { r.Emission.Covariates.Terms[0] = "x^2" },
		func(r *fit.Request) { r.TransitionCovariates = nil },
		func(r *fit.Request) { r.StartType = "" },
	} {
		s.expect(s.refusal(Changed(keyed(withCovariates(rows)), change)), job.ErrKeyReused)
	}
}

func (s suite) keyedUncertainty() {
	request := keyed(WithUncertainty(60))
	first := s.submit(request, waitLimit)
	if again := s.submit(request, 0); again.ID != first.ID {
		s.Errorf("one key made the jobs %s and %s", first.ID, again.ID)
	}
	for _, change := range []func(*fit.Request){
		func(r *fit.Request) { r.KeepUncertainty = false },
		func(r *fit.Request) { r.Confidence = 0.8 },
		func(r *fit.Request) { r.BootstrapReplicates++ },
		func(r *fit.Request) { r.TestReplicates++ },
	} {
		s.expect(s.refusal(Changed(request, change)), job.ErrKeyReused)
	}
}

func (s suite) releasing() {
	var releases atomic.Int32
	counted := func(request job.Request) job.Request {
		request.Release = func() { releases.Add(1) }
		return request
	}
	expectReleases := func(want int32, after string) {
		s.Helper()
		if got := releases.Swap(0); got != want {
			s.Errorf("%s released %d times, want %d", after, got, want)
		}
	}
	s.submit(counted(Small()), waitLimit)
	expectReleases(1, "a success")
	running := s.submit(counted(keyed(Endless())), 0)
	expectReleases(0, "a running job")
	s.submit(counted(keyed(Endless())), 0)
	expectReleases(1, "a replay")
	s.cancel(running.ID)
	expectReleases(1, "a cancellation")
	_ = s.refusal(counted(fractionalCounts()))
	expectReleases(1, "invalid data")
	s.fillQueue()
	s.expect(s.refusal(counted(Endless())), job.ErrQueueFull)
	expectReleases(1, "a full queue")
}

func (s suite) lifetimes() {
	request := Small()
	request.Lifetime = time.Hour
	fitted := s.submit(request, waitLimit)
	stored, err := s.backend.Model(s.Context(), fitted.ModelID)
	s.expect(err, nil)
	if stored.Expires.Sub(stored.Created) != time.Hour || !fitted.ModelExpires.Equal(stored.Expires) {
		s.Errorf("made at %v, it expires at %v, and its job says %v", stored.Created, stored.Expires, fitted.ModelExpires)
	}
	brief, err := s.addModel(time.Millisecond)
	s.expect(err, nil)
	<-time.After(time.Until(brief.Expires))
	_, err = s.backend.Model(s.Context(), brief.ID)
	s.expect(err, job.ErrNoModel)
	s.expectListed(1, 1)
}

func (s suite) isolation() {
	mine, other := s.as("a"), s.as("b")
	done, running := mine.submit(keyed(Small()), waitLimit), mine.submit(Endless(), 0)
	_, err := s.backend.Job(other.Context(), done.ID, 0)
	s.expect(err, job.ErrNoJob)
	_, err = s.backend.Cancel(other.Context(), running.ID)
	s.expect(err, job.ErrNoJob)
	_, err = s.backend.Model(other.Context(), done.ModelID)
	s.expect(err, job.ErrNoModel)
	s.expect(s.backend.DeleteModel(other.Context(), done.ModelID), job.ErrNoModel)
	other.expectListed(0, 0)

	other.submit(keyed(Request(70)), waitLimit)
	other.expectListed(1, 1)
	mine.expectListed(2, 1)
	s.expectStatus(mine.await(running.ID, 0), job.Running)
	if page, _ := s.backend.Models(mine.Context(), job.Page{Limit: 1}); len(page) != 1 || page[0].ID != done.ModelID {
		s.Errorf("another's model has a place on the page %+v", page)
	}
}

func (s suite) sharedQueue() {
	s.as("a").fillQueue()
	s.expect(s.as("b").refusal(Endless()), nil)
}

func (s suite) modelCap() {
	done, running := s.fitSmall(), s.submit(Endless(), 0)
	_, err := s.addModel(0)
	s.expect(err, job.ErrModelsFull)
	s.expect(s.refusal(Small()), job.ErrModelsFull)
	s.expectListed(2, 1)
	s.as("b").fitSmall()

	s.cancel(running.ID)
	s.fitSmall()
	s.expect(s.backend.DeleteModel(s.Context(), done.ModelID), nil)
	_, err = s.addModel(0)
	s.expect(err, nil)
}

func (s suite) byteCap() {
	done := s.fitSmall()
	_, err := s.addModel(0)
	s.expect(err, job.ErrModelsFull)
	s.expect(s.refusal(Small()), job.ErrModelsFull)
	s.expect(s.backend.DeleteModel(s.Context(), done.ModelID), nil)
	_, err = s.addModel(0)
	s.expect(err, nil)
}

func (s suite) runTime() {
	stopped := s.submit(Endless(), waitLimit)
	s.expectStatus(stopped, job.Failed)
	hmmtest.Refused(s, stopped.Err, job.TimedOut, "1ms")
}
