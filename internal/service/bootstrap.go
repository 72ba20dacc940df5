package service

import (
	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/fit"
)

func wireBootstrap(b *fit.Bootstrap) *api.Bootstrap {
	if b == nil {
		return nil
	}
	return &api.Bootstrap{
		NReplicates:    b.Replicates,
		NFailed:        b.Failed,
		NUnvisited:     b.Unvisited,
		Confidence:     b.Confidence,
		StandardErrors: wireQuantities(b.Arrays, b.Errors),
		Lower:          wireQuantities(b.Arrays, b.Lower),
		Upper:          wireQuantities(b.Arrays, b.Upper),
	}
}

func wireTest(t *fit.LikelihoodRatioTest, states int) *api.LikelihoodRatioTest {
	if t == nil {
		return nil
	}
	return &api.LikelihoodRatioTest{
		NullStates:        states,
		AlternativeStates: states + 1,
		Statistic:         t.Statistic,
		PValue:            t.PValue,
		NReplicates:       t.Replicates,
		NExceedances:      t.Exceedances,
		NFailed:           t.Failed,
	}
}
