package fit

import (
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

// LikelihoodRatioTest tests the model's number of states against one more. The ratio has no chi-squared
// distribution there, so it is ranked among those of replicates that are drawn from the model.
type LikelihoodRatioTest struct {
	Statistic   float64 `cbor:"Statistic"` // twice the gain in log-likelihood from one more state
	PValue      float64 `cbor:"PValue"`
	Replicates  int     `cbor:"Replicates"`
	Exceedances int     `cbor:"Exceedances"` // replicates whose statistic is at least as large
	Failed      int     `cbor:"Failed"`      // replicates that could not be fitted, which the p-value leaves out
}

func (g *generator) test(w *pool.Worker, progress *Progress, delegate Delegate) (*LikelihoodRatioTest, []fault.Warning, error) {
	t := &LikelihoodRatioTest{Replicates: g.request.TestReplicates}
	outcomes, err := g.run(w, Testing, 1+t.Replicates, progress, delegate)
	if err != nil {
		return nil, nil, err
	}
	if outcomes[realData].Values == nil {
		return nil, nil, fault.Errorf(fault.Unfittable, "n_test_samples: the data is too degenerate for %s", fault.Count(g.model.States()+1, "state"))
	}
	t.Statistic = outcomes[realData].Values[0]
	for _, o := range outcomes[realData+1:] {
		switch {
		case o.Values == nil:
			t.Failed++
		case o.Values[0] >= t.Statistic-2*sameOptimum: // a tie counts, however the two runs were rounded off
			t.Exceedances++
		}
	}
	t.PValue = float64(1+t.Exceedances) / float64(1+t.Replicates-t.Failed)
	if float64(t.Failed) <= maxLostShare*float64(t.Replicates) {
		return t, nil, nil
	}
	return t, []fault.Warning{fault.Warnf("replicates_left_out",
		"%d of the test's %d replicates could not be fitted, and its p-value rests on the others", t.Failed, t.Replicates)}, nil
}

// likelihoodRatio searches some data with the model's number of states and with one more. It takes nothing else from
// the model, whose parameters are true of a replicate but were fitted to the real data. So the statistic is one function of
// any data, and an optimum that the search misses costs the test some power, but does not bias its p-value.
func (g *generator) likelihoodRatio(w *pool.Worker, data *series.Dataset) (o outcome, err error) {
	p, err := g.testPlan.newProblem(w, data)
	if err != nil {
		return o, err
	}
	null, err := p.newSearch(w, g.model.States(), new(Progress), nil)
	if err != nil {
		return o, err
	}
	if err := null.find(w); err != nil {
		return o, err
	}
	alternative, err := p.newSearch(w, g.model.States()+1, new(Progress), nil)
	if err != nil {
		return o, err
	}
	if err := alternative.trySplits(w, null); err != nil {
		return o, err
	}
	if err := alternative.find(w); err != nil {
		return o, err
	}
	// The penalty denies a spike its gain, as it does in a selection. A copy of any state would gain 0.
	more, fewer := alternative.ended[0], null.ended[0]
	gain := (more.logLikelihood - more.penalty) - (fewer.logLikelihood - fewer.penalty)
	return outcome{Values: []float64{2 * max(gain, 0)}}, nil
}
