package inference_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/model"
)

// scalar is a model of one Gaussian column with unit variances.
func scalar(start []float64, transition [][]float64, means ...float64) model.Params {
	return model.Params{Start: start, Transition: transition, Emission: emission.Params{
		Spec: emission.Spec{Type: emission.Gaussian, Covariance: emission.Diagonal}, Fields: map[string]emission.Tensor{
			"means":       {Shape: []int{len(means), 1}, Values: means},
			"covariances": {Shape: []int{len(means), 1}, Values: slices.Repeat([]float64{1}, len(means))},
		},
	}}
}

// The first stretch drives the share of state 1 below any float64, and the second then proves it right.
func TestAStateThatUnderflowsAndReturnsTakesLogSpace(t *testing.T) {
	p := scalar([]float64{0.5, 0.5}, hmmtest.Sticky(2, 0), 0, 5)
	for _, rows := range []int{80, 1024, 2500} {
		data := hmmtest.Table(slices.Concat(make([]float64, rows), slices.Repeat([]float64{5}, rows+1)))
		if agree(t, p, data, (*hmmtest.Reference).Recurse) == 0 {
			t.Errorf("%d rows: the scaled pass vouched for a result that it cannot reach", rows)
		}
	}
}

// The data keeps going back to earlier states, which the model forbids.
func TestALeftToRightChainIsExactOnDataThatItFitsBadly(t *testing.T) {
	for _, states := range []int{3, 12} {
		p := spaced(leftToRight(states, 400), 5)
		data := hmmtest.Seeded(states).Patchy(spaced(banded(states, 2), 5), 2100, 1, 300)
		if agree(t, p, data, (*hmmtest.Reference).Recurse) == 0 {
			t.Errorf("%d states: the scaled pass vouched for a result that it cannot reach", states)
		}
	}
	p := spaced(leftToRight(3, 9), 25)
	agree(t, p, hmmtest.Table([]float64{0, 50, 50, 0, 25, 0, 0, 50}), (*hmmtest.Reference).Enumerate)
}

func TestTheFloorOnABoundaryDoesNotSendAPassToLogSpace(t *testing.T) {
	p := scalar([]float64{1, 0, 0}, leftToRight(3, 3000), 0, 5, 10)
	at := func(mean float64, rows int) []float64 { return slices.Repeat([]float64{mean}, rows) }
	// Chunks have 400 rows. At the end of the third, a detour leaves the true state a probability of 1e-67.
	data := hmmtest.Table(slices.Concat(at(0, 1168), at(3.5, 32), at(0, 2000)))
	if fallbacks := agree(t, p, data, (*hmmtest.Reference).Recurse); fallbacks > 0 {
		t.Errorf("%d passes fell back to log space", fallbacks)
	}
}

// hostile pairs a sparse, sharp model with data from another chain over the same states.
func hostile(t testing.TB, seed, mostStates, mostRows int) (fallbacks int) {
	random := hmmtest.Seeded(seed)
	family, states := hmmtest.Families[seed%len(hmmtest.Families)], 2+random.IntN(mostStates-1)
	p := random.Model(family, states, 0.7)
	if factor := math.Pow(8, random.Float64()); family.Type != emission.Beta && !family.Type.Family().Support.Circular { // whose means are bounded
		floats.Scale(factor, p.Emission.Fields["means"].Values)
	}
	floats.Scale(math.Pow(8, random.Float64()), p.Emission.Fields["rates"].Values)
	source, lengths := p, make([]int, 1+random.IntN(3))
	source.Transition = hmmtest.Sticky(states, math.Pow(1e-3, random.Float64()))
	for i := range lengths {
		lengths[i] = 1 + random.IntN(mostRows)
	}
	for _, row := range p.Transition {
		if i := slices.Index(row, 0); i >= 0 && random.IntN(3) == 0 {
			row[i] = math.Pow(10, -random.Between(20, 300))
		}
	}
	return agree(t, p, random.Patchy(source, lengths...), (*hmmtest.Reference).Recurse)
}

func TestHostileSparseChains(t *testing.T) {
	const cases = 90
	inLogSpace := 0
	for seed := range cases {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { inLogSpace += min(1, hostile(t, seed, 6, 200)) })
	}
	if inLogSpace < cases/10 || inLogSpace > cases*9/10 {
		t.Errorf("%d of %d cases took log space; they should try both passes", inLogSpace, cases)
	}
}

func TestAnImpossibleSequenceIsNamedAndSparesTheOthers(t *testing.T) {
	p := hmmtest.Seeded(1).Model(hmmtest.Poisson, 2, 0)
	p.Start, p.Transition = []float64{1, 0}, hmmtest.Sticky(2, 0)
	hmmtest.Block(p.Emission, "rates", 0)[0] = 0
	for _, row := range []int{0, 7, 1024, 4999} {
		counts := make([]float64, 5020)
		data := hmmtest.Table(counts)
		counts[10+row], counts[5009], data.Ends = 3, 1, []int{10, 5010, 5020}
		in := bind(t, p, data)
		scores, err := in.Score(nil)
		hmmtest.OK(t, err)
		hmmtest.Near(t, "score", scores, []float64{0, math.Inf(-1), 0}, 0)
		_, err = in.Viterbi(nil)
		hmmtest.Refused(t, err, fault.Impossible, fmt.Sprintf("sequence 1, row %d", row))
		_, err = in.Posterior(nil, false)
		hmmtest.Refused(t, err, fault.Impossible, fmt.Sprintf("sequence 1, row %d", row))
	}
}
