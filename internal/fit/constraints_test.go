package fit_test

import (
	"slices"
	"testing"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/model"
)

func firstField(family hmmtest.Family) string {
	if family.Type == emission.Mixed {
		return "columns[0].means"
	}
	return family.Type.Family().Parameters[0].Name
}

func TestZerosStayZeroAndFixedPartsStayFixed(t *testing.T) {
	for _, family := range hmmtest.Families {
		t.Run(family.String(), func(t *testing.T) {
			truth, data := regimes(family, 3, 120, 60)
			o, field := options(family, 3), firstField(family)
			truth.Start, truth.Transition[0] = []float64{0.5, 0, 0.5}, []float64{0.9, 0.1, 0}
			o.Initial, o.Fixed = truth, []string{"transition[1]", "transition[2][2]", "emission." + field + "[1]"}
			if family.Type.Family().Support.Categorical {
				row := hmmtest.Block(truth.Emission, field, 2)
				row[0], row[1] = row[0]+row[1], 0
			}
			held := func(p model.Params) []float64 {
				values := slices.Concat(p.Start[1:2], p.Transition[0][2:], p.Transition[1], p.Transition[2][2:], hmmtest.Block(p.Emission, field, 1))
				if family.Type.Family().Support.Categorical {
					values = append(values, hmmtest.Block(p.Emission, field, 2)[1])
				}
				return values
			}
			got := fitted(t, data, o).Model.Params()
			hmmtest.Near(t, "held", held(got), held(truth), 0)
			if got.Transition[2][0] == truth.Transition[2][0] || hmmtest.Block(got.Emission, field, 0)[0] == hmmtest.Block(truth.Emission, field, 0)[0] {
				t.Errorf("a free part did not move: %+v", got)
			}
		})
	}
}

func TestOnlyFreeParametersAreCounted(t *testing.T) {
	const chain = 2 + 3*2
	hold := func(names ...string) func(*fit.Request) { return func(o *fit.Request) { o.Fixed = names } }
	for i, c := range []struct {
		family hmmtest.Family
		change func(*fit.Request)
		want   int
	}{
		{hmmtest.Scalar, hold(), chain + 3*2},
		{hmmtest.Full, hold(), chain + 3*(3+6)},
		{hmmtest.Diagonal, hold(), chain + 3*(2+2)},
		{hmmtest.Spherical, hold(), chain + 3*(2+1)},
		{hmmtest.Discrete, hold(), chain + 3*3},
		{hmmtest.Poisson, hold(), chain + 3},
		{hmmtest.NegativeBinomial, hold(), chain + 3*(2+2)},
		{hmmtest.Multinomial, hold(), chain + 3*2},
		{hmmtest.Tied, hold(), chain + 3*3 + 6},
		{hmmtest.Tied, hold("emission.covariances"), chain + 3*3},
		{hmmtest.Tied, hold("emission[1]"), chain + 2*3},
		{hmmtest.Student, hold(), chain + 3*(3+6+1)},
		{hmmtest.Student, hold("emission.degrees_of_freedom"), chain + 3*(3+6)},
		{hmmtest.Mixed, hold(), chain + 3*(2+3+1+3+2)},
		{hmmtest.Mixed, hold("emission.columns[1].probabilities"), chain + 3*(2+1+3+2)},
		{hmmtest.Full.Mixture(2), hold(), chain + 3*(1+2*(3+6))},
		{hmmtest.Diagonal.Mixture(3), hold(), chain + 3*(2+3*(2+2))},
		{hmmtest.Spherical.Mixture(2), hold("emission.weights"), chain + 3*2*(2+1)},
		{hmmtest.Tied.Mixture(2), hold(), chain + 3*(1+2*3+6)},
		{hmmtest.Tied.Mixture(2), hold("emission.covariances[1]"), chain + 3*(1+2*3) + 2*6},
		{hmmtest.Full.Lagged(2), hold(), chain + 3*(3+2*9+6)},
		{hmmtest.Diagonal.Lagged(1), hold(), chain + 3*(2+4+2)},
		{hmmtest.Spherical.Lagged(1), hold("emission.coefficients"), chain + 3*(2+1)},
		{hmmtest.Poisson.SemiMarkov(), hold(), chain + 3}, // sizes that are given are held
		{hmmtest.Poisson.SemiMarkov(), func(o *fit.Request) { o.Initial = model.Params{} }, chain + 3 + 3},
		{hmmtest.Full, hold("start", "emission.covariances[1]", "emission.means[0][2]"), 3*2 + 8 + 2*6},
		{hmmtest.Discrete, hold("transition[0]", "emission.probabilities[0][0]"), chain - 2 + 3*3 - 1},
		{hmmtest.Poisson, hold("start", "transition", "emission"), 0},
		{hmmtest.Poisson, func(o *fit.Request) { o.Initial.Transition[0] = []float64{0.9, 0.1, 0} }, chain - 1 + 3},
		{hmmtest.Poisson, func(o *fit.Request) { hmmtest.Block(o.Initial.Emission, "rates", 0)[0] = 0 }, chain + 2},
		{hmmtest.Poisson, hold("transition[0][1]", "start[2]"), chain - 2 + 3},
		{hmmtest.Scalar, hold("emission.covariances[1][0][0]"), chain + 3*2 - 1},
		{hmmtest.Diagonal, hold("emission.covariances[1][0]"), chain + 3*(2+2) - 1},
	} {
		truth, data := regimes(c.family, 3, 60)
		o := options(c.family, 3)
		o.Initial, o.Restarts, o.MaxIterations = truth, 1, 1
		c.change(&o)
		if got := fitted(t, data, o).Parameters; got != c.want {
			t.Errorf("case %d, %v: got %d parameters, want %d", i, c.family, got, c.want)
		}
	}
}

func TestWhatCannotBeHeldIsRefused(t *testing.T) {
	truth, data := regimes(hmmtest.Full, 2, 60)
	for name, mention := range map[string]string{
		"start": "no value in initial_params", "transition[2]": "out of range", "emission.rates": "not a field",
		"means": "not a part", "emission.covariances[0][1][1]": "held whole",
	} {
		o := options(hmmtest.Full, 2)
		o.Initial.Emission, o.Fixed = truth.Emission, []string{name}
		_, err := newPlan(data, o)
		hmmtest.Refused(t, err, fault.InvalidField, mention)
	}
}
