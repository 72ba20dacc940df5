package fit

import (
	"math"
	"testing"

	"github.com/hmmd/hmmd/internal/hmmtest"
)

func TestARunPausesOnceItCannotReachItsRival(t *testing.T) {
	request := Defaults()
	p := hmmtest.Seeded(1).Regimes(hmmtest.Full, 2)
	request.Emission, request.States, request.Responses = p.Emission.Spec, 4, hmmtest.Seeded(1).Sample(p, 500)
	resolved, err := Resolve(request)
	hmmtest.OK(t, err)
	plan, err := NewPlan(nil, resolved)
	hmmtest.OK(t, err)
	s, err := plan.training.newSearch(nil, request.States, new(Progress), nil)
	hmmtest.OK(t, err)
	finish := func(r *run, rival float64) *run {
		r.rival = rival
		_, _, err := r.advance(nil, 10*request.MaxIterations)
		hmmtest.OK(t, err)
		return r
	}
	alone := finish(s.newStart(nil, 0, s.stream(0)), math.Inf(-1))
	paused := finish(s.newStart(nil, 0, s.stream(0)), alone.merit()+10)
	if paused.stop != "" || paused.iterations() >= alone.iterations() {
		t.Fatalf("it stopped as %q after %d of %d iterations", paused.stop, paused.iterations(), alone.iterations())
	}
	if resumed := finish(paused, math.Inf(-1)); resumed.objective() != alone.objective() {
		t.Errorf("once resumed it ended at %v, not %v", resumed.objective(), alone.objective())
	}
}
