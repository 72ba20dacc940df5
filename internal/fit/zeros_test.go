package fit_test

import (
	"math"
	"slices"
	"testing"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/hmmtest"
)

func takesZeros(f *emission.Family) bool { return f.TakesZeros }

// idling is a machine that is at exactly 0 for the first half of every hundred rows.
func idling(draw func(random hmmtest.Source) float64) []float64 {
	values, random := make([]float64, 600), hmmtest.Seeded(1)
	for row := range values {
		if row%100 >= 50 {
			values[row] = draw(random)
		}
	}
	return values
}

func TestAStateOfZerosIsSoundAndRulesNothingOut(t *testing.T) {
	data := hmmtest.Table(idling(func(random hmmtest.Source) float64 { return math.Exp(random.NormFloat64() / 3) }))
	for _, family := range emission.Types(takesZeros) {
		r := fitted(t, data, options(hmmtest.Family{Type: family}, 2))
		zeros := r.Model.Params().Emission.Fields["zero_probabilities"].Values
		if !(zeros[0] > 0.999 && zeros[0] < 1-1e-7 && zeros[1] > 1e-7 && zeros[1] < 0.001) {
			t.Errorf("%s has the probabilities of zero %v", family, zeros)
		}
		if r.Parameters != 9 || warned(r, "collapsed_state") || warned(r, "repeated_value") {
			t.Errorf("%s has %d parameters, and the warnings %v", family, r.Parameters, r.Warnings)
		}
	}
}

func TestAZeroInflatedStateOfZerosRulesNoCountOut(t *testing.T) {
	data := hmmtest.Table(idling(func(random hmmtest.Source) float64 { return float64(20 + random.IntN(10)) }))
	for _, family := range []emission.Type{emission.ZeroInflatedPoisson, emission.ZeroInflatedNegativeBinomial} {
		p := fitted(t, data, options(hmmtest.Family{Type: family}, 2)).Model.Params().Emission
		logs := hmmtest.LogDensities(p, 0, hmmtest.Table([]float64{0, 1}))
		if !(logs[0] > -0.001 && logs[1] > -100) {
			t.Errorf("%s gives 0 and 1 the log-probabilities %v", family, logs)
		}
	}
}

func TestHeldOutRowsMayHoldTheOnlyZero(t *testing.T) {
	for _, family := range emission.Types(takesZeros) {
		positive := hmmtest.Family{Type: family, Width: 2}
		_, data := regimes(positive, 2, 300)
		data.Columns[1].Values[299] = 0
		o := options(positive, 2)
		o.ValidationFraction = 0.2
		r := solved(t, data, o)
		zeros := r.Model.Params().Emission.Fields["zero_probabilities"].Values
		if zeros[0]+zeros[2] != 0 || slices.Min([]float64{zeros[1], zeros[3]}) < 1e-7 || r.Parameters != 13 {
			t.Errorf("%s has %d parameters, and the probabilities of zero %v", family, r.Parameters, zeros)
		}
	}
}
