package fit_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/hmmtest"
)

func requestOf(family hmmtest.Family, states, rows int) fit.Request {
	r := options(family, states)
	p := hmmtest.Seeded(1).Regimes(family, 2)
	r.Responses = hmmtest.Seeded(1).Sample(p, rows)
	return r
}

// What is stored and digested is the request as it was asked, so nothing that is resolved may leak into it.
func TestAFitLeavesItsRequestAsItWasAsked(t *testing.T) {
	for _, family := range hmmtest.Families {
		asked := func() fit.Request {
			r := requestOf(family, 2, 200)
			r.Restarts, r.MaxIterations, r.StateRange = 0, 1, []int{3, 2}
			return r
		}
		resolved, err := fit.Resolve(asked())
		hmmtest.OK(t, err)
		plan, err := fit.NewPlan(nil, resolved)
		hmmtest.OK(t, err)
		_, err = plan.Run(nil, new(fit.Progress))
		hmmtest.OK(t, err)
		if diff := cmp.Diff(asked(), resolved.Request()); diff != "" {
			t.Errorf("%v: %s", family, diff)
		}
	}
}

func TestMoreWorkIsEstimatedToCostMore(t *testing.T) {
	estimates := func(r fit.Request) []float64 {
		resolved, err := fit.Resolve(r)
		hmmtest.OK(t, err)
		return []float64{resolved.Cost(), float64(resolved.Memory(2, false)), float64(resolved.Memory(2, true))}
	}
	plain := estimates(requestOf(hmmtest.Full, 2, 200))
	for name, change := range map[string]func(*fit.Request){
		"rows":       func(r *fit.Request) { *r = requestOf(hmmtest.Full, 2, 400) },
		"states":     func(r *fit.Request) { r.States = 3 },
		"a range":    func(r *fit.Request) { r.StateRange = []int{1} },
		"restarts":   func(r *fit.Request) { r.Restarts = 20 },
		"iterations": func(r *fit.Request) { r.MaxIterations *= 2 },
		"refits":     func(r *fit.Request) { r.BootstrapReplicates, r.Confidence = 1000, 0.95 },
		"tests":      func(r *fit.Request) { r.TestReplicates = 99 },
		"lags":       func(r *fit.Request) { r.Emission.Order = 1 },
		"components": func(r *fit.Request) { r.Emission.Components = 2 },
		"phases":     func(r *fit.Request) { r.Dwell = fit.NegativeBinomial },
	} {
		r := requestOf(hmmtest.Full, 2, 200)
		change(&r)
		if more := estimates(r); !slices.EqualFunc(more, plain, func(a, b float64) bool { return a > b }) {
			t.Errorf("more %s take the estimates from %v to %v", name, plain, more)
		}
	}
}
