package fit

import (
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/hmmtest"
)

func TestAnOvershootIsHalvedUntilItGains(t *testing.T) {
	const halvings = 3
	random, request := hmmtest.Seeded(1), Defaults()
	truth := random.Regimes(hmmtest.Poisson, 2)
	random.AddSlopes(&truth.Emission)
	request.Responses, request.States, request.Accelerate = random.Regression(truth, 500), 2, false
	request.Emission.Type, request.Emission.Covariates = truth.Emission.Type, truth.Emission.Covariates
	resolved, err := Resolve(request)
	hmmtest.OK(t, err)
	plan, err := NewPlan(nil, resolved)
	hmmtest.OK(t, err)
	s, err := plan.training.newSearch(nil, 2, new(Progress), nil)
	hmmtest.OK(t, err)
	r := s.newStart(nil, 0, random.Rand)
	pass := func() {
		_, _, err := r.advance(nil, 1)
		hmmtest.OK(t, err)
	}
	pass()
	first := r.objective()

	from, step := make([]float64, s.space.Dimension()), make([]float64, s.space.Dimension())
	s.space.Encode(nil, r.current, from)
	s.space.Encode(nil, r.next, step)
	floats.Sub(step, from)
	floats.AddScaled(from, 1<<halvings, step)
	hmmtest.OK(t, s.space.Decode(nil, r.next, from, r.current, r.squarem.departures))
	pass()
	if r.halvings != 1 || len(r.history) != 1 || r.stop != "" {
		t.Fatalf("the overshoot gave %d halvings, the history %v and the stop %q", r.halvings, r.history, r.stop)
	}
	for i := 0; i < halvings && r.halvings > 0; i++ {
		pass()
	}
	if r.halvings != 0 || r.objective() <= first || r.stop != "" {
		t.Errorf("at last there were %d halvings, the history %v and the stop %q", r.halvings, r.history, r.stop)
	}
}
