package jobtest

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/google/uuid"

	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/model"
)

// RunDurable tests backends that outlive their process. For each test, prepare makes empty storage, and
// returns a function that stops the backend that it last returned, if any, and starts another on that storage.
func RunDurable(t *testing.T, prepare func(*testing.T) (restart func() job.Backend)) {
	for name, test := range map[string]func(suite, func() job.Backend){
		"records survive":              suite.recordsSurvive,
		"names survive":                suite.namesSurvive,
		"a resumed job fits the same":  suite.resumedJobFitsTheSame,
		"groups resume":                suite.groupsResume,
		"models score the same":        suite.modelsScoreTheSame,
		"uncertainty survives":         suite.uncertaintySurvives,
		"clean stops never fail a job": suite.cleanStops,
	} {
		t.Run(name, func(t *testing.T) {
			restart := prepare(t)
			test(suite{t, restart(), "owner"}, restart)
		})
	}
}

func (s suite) expectSame(got, want any) {
	s.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateNaNs(), cmp.Transformer("params", (*model.Model).Params)); diff != "" {
		s.Error(diff)
	}
}

func (s suite) recordsSurvive(restart func() job.Backend) {
	s.submit(keyed(Small()), waitLimit)
	s.expect(s.backend.DeleteModel(s.Context(), s.fitSmall().ModelID), nil)
	s.cancel(s.submit(Endless(), 0).ID)
	_, err := s.addModel(time.Hour)
	s.expect(err, nil)
	everything := func() []any {
		jobs, jobsErr := s.backend.Jobs(s.Context(), job.Page{Limit: 10})
		models, modelsErr := s.backend.Models(s.Context(), job.Page{Limit: 10})
		return []any{jobs, jobsErr, models, modelsErr, s.backend.Counts()}
	}
	before := everything()

	s.backend = restart()
	s.submit(keyed(Small()), 0)
	s.expect(s.refusal(keyed(Request(70))), job.ErrKeyReused)
	s.expectSame(everything(), before)
	s.expectListed(3, 2)
	s.as("another").expectListed(0, 0)
}

func (s suite) resumedJobFitsTheSame(restart func() job.Backend) {
	for name, variant := range Variants(1000) {
		// It is of a size with the endless jobs, and so waits behind them, but it converges.
		request := Changed(endless(variant), func(r *fit.Request) { r.Tolerance = 1e-3 })
		request.IdempotencyKey, request.Lifetime = name, time.Hour
		first, second := s.submit(endless(variant), 0), s.submit(endless(variant), 0)
		waiting := s.submit(request, 0)
		s.expectStatus(waiting, job.Queued)

		s.backend = restart()
		s.cancel(first.ID)
		s.cancel(second.ID)
		resumed := s.submit(request, waitLimit)
		s.expectStatus(resumed, job.Succeeded)
		if resumed.ID != waiting.ID || resumed.ModelExpires.IsZero() {
			s.Errorf("%s: %s came back as %+v", name, waiting.ID, resumed)
		}
		request.IdempotencyKey = ""
		s.expectSame(resumed.Result, s.submit(request, waitLimit).Result)
	}
}

// The reference is fitted without a backend, and so has never been stored.
func (s suite) modelsScoreTheSame(restart func() job.Backend) {
	variants, ids := Variants(300), map[string]uuid.UUID{}
	for name, request := range variants {
		done := s.submit(request, waitLimit)
		s.expectStatus(done, job.Succeeded)
		ids[name] = done.ModelID
	}
	s.backend = restart()
	for name, request := range variants {
		describe := func(m *model.Model) []any {
			bound := must(inference.Bind(nil, m, request.Fit.Request().Responses, inference.FittedStart(m)))
			return []any{name, m, m.Fingerprint(), must(bound.Score(nil))}
		}
		stored, err := s.backend.Model(s.Context(), ids[name])
		s.expect(err, nil)
		s.expectSame(describe(stored.HMM), describe(must(must(fit.NewPlan(nil, request.Fit)).Run(nil, new(fit.Progress))).Model))
	}
}

// One job ends before the restart. The other waits behind endless ones, and so runs from its stored request.
func (s suite) uncertaintySurvives(restart func() job.Backend) {
	request := Changed(endless(WithUncertainty(1000)), func(r *fit.Request) { r.Tolerance, r.TestReplicates = 1e-3, 1 })
	ended := s.submit(request, waitLimit)
	first, second := s.submit(endless(request), 0), s.submit(endless(request), 0)
	waiting := s.submit(request, 0)
	s.expectStatus(waiting, job.Queued)

	s.backend = restart()
	s.cancel(first.ID)
	s.cancel(second.ID)
	describe := func(r *fit.Result, m *model.Model) []any {
		return []any{r.Bootstrap, r.Test, r.Conditions, r.Uncertainty, must(r.Uncertainty.Draw(nil, m, 4, 1))}
	}
	want := must(must(fit.NewPlan(nil, request.Fit)).Run(nil, new(fit.Progress)))
	for _, id := range []uuid.UUID{ended.ID, waiting.ID} {
		done := s.await(id, waitLimit)
		s.expectStatus(done, job.Succeeded)
		stored, err := s.backend.Model(s.Context(), done.ModelID)
		s.expect(err, nil)
		s.expectSame(describe(stored.Result, stored.HMM), describe(want, want.Model))
	}
}

func (s suite) cleanStops(restart func() job.Backend) {
	id := s.submit(Endless(), 0).ID
	for range 8 {
		s.backend = restart()
		for j := s.await(id, 0); j.Progress.Iterations == 0; j = s.await(id, time.Millisecond) {
			s.expectStatus(j, job.Running)
		}
	}
	s.expectStatus(s.cancel(id), job.Cancelled)
}
