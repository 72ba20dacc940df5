package inference_test

import (
	"math"
	"slices"
	"testing"

	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/series"
)

// expectAsInPieces compares the filter of all the data with that of pieces too short for the lanes, one continuing another.
// It returns how many passes had to leave the lanes.
func expectAsInPieces(t *testing.T, what string, p model.Params, data *series.Data, resume [][]float64) (fallbacks int) {
	t.Helper()
	const pieceRows = inference.MinRowsToFilterInLanes - 1
	in, states := continued(t, p, data, resume), len(p.Start)
	in.Allocate = func(length int) []float64 { return slices.Repeat([]float64{-7}, length) }
	whole, err := in.Filter(nil, true)
	hmmtest.OK(t, err)
	for sequence, span := range data.Spans() {
		var piece inference.Filtered
		if resume != nil {
			piece.Ends = resume[sequence:][:1]
		}
		total := 0.0
		for from := span.From; from < span.To; from += pieceRows {
			to := min(from+pieceRows, span.To)
			piece = filtered(t, p, rowsOf(data, from, to), piece.Ends)
			total += piece.LogLikelihoods[0]
			hmmtest.Near(t, what+" probabilities", whole.Probabilities[states*from:states*to], piece.Probabilities, 1e-11)
			hmmtest.Near(t, what+" log-densities", marked(whole.LogDensities[from:to]), marked(piece.LogDensities), 1e-11)
		}
		hmmtest.Near(t, what+" log-likelihood", whole.LogLikelihoods[sequence:][:1], []float64{total}, 1e-11)
		hmmtest.Near(t, what+" end", marked(whole.Ends[sequence]), marked(piece.Ends[0]), 1e-11)
	}
	return in.LogSpaceFallbacks()
}

// marked has a number that can be compared in place of each NaN.
func marked(numbers []float64) []float64 {
	out := slices.Clone(numbers)
	for i, x := range out {
		if math.IsNaN(x) {
			out[i] = 12345
		}
	}
	return out
}

func TestTheFilterInLanesAgreesWithOneRowAtATime(t *testing.T) {
	hmmtest.EachKernel(t, func() {
		for seed, family := range hmmtest.All {
			random := hmmtest.Seeded(seed)
			p := random.Model(family, 2+seed%4, 0)
			ends := filtered(t, p, random.Patchy(p, 3, 4, 5, 6, 7), nil).Ends
			for _, resume := range [][][]float64{nil, ends} {
				if expectAsInPieces(t, family.String(), p, random.Patchy(p, 1, 700+4000*(seed%2), 2, 301, 1), resume) > 0 {
					t.Errorf("%v left the lanes", family)
				}
			}
		}
	})
}

func TestTheFilterInLanesIsRightForHardChains(t *testing.T) {
	for name, c := range map[string]struct {
		model     model.Params
		fallbacks int
	}{
		"slow to mix":      {scalar([]float64{0.5, 0.5}, hmmtest.Sticky(2, 1e-9), 0, 0.05), 0},
		"far apart":        {scalar([]float64{0.3, 0.3, 0.4}, hmmtest.Sticky(3, 0.1), 0, 40, 80), 0},
		"a start far away": {scalar([]float64{0, 1}, hmmtest.Sticky(2, 0.1), 0, 40), 1},
	} {
		data := hmmtest.Seeded(1).Sample(c.model, 9000, 1, 30)
		data.Columns[0].Values[0] = 0
		if got := expectAsInPieces(t, name, c.model, data, nil); got != c.fallbacks {
			t.Errorf("%s: %d fallbacks", name, got)
		}
	}
}

func TestAChainWithZerosIsFilteredInLanesWhileEveryStateIsWithinReach(t *testing.T) {
	dwell := spaced(banded(4, 3), 30)
	hmmtest.WithDwell(&dwell, []int{4, 1, 7, 2})
	gate := scalar([]float64{0.5, 0.5, 0}, [][]float64{{0.9, 0.1, 0}, {0.1, 0.8, 0.1}, {0.1, 0, 0.9}}, 0, 3, 6)
	// At 0 the only way to the last state has a probability far below the floors, which would stand in for it at 30.
	shutGate := scalar(gate.Start, gate.Transition, 0, -30, 30)
	detour := hmmtest.Table(slices.Concat(make([]float64, 400), slices.Repeat([]float64{30}, 3), make([]float64, 400)))
	ordered := spaced(leftToRight(6, 3000), 3)
	for name, c := range map[string]struct {
		model   model.Params
		data    *series.Data
		inLanes bool
	}{
		"dwell times":   {dwell, hmmtest.Seeded(1).Patchy(dwell, 5000, 1, 2, 300), true},
		"a gate":        {gate, hmmtest.Seeded(1).Patchy(gate, 5000, 1, 2, 300), true},
		"a shut gate":   {shutGate, detour, false},
		"left to right": {ordered, hmmtest.Seeded(1).Sample(ordered, 3000), false},
	} {
		if got := bind(t, c.model, c.data).FiltersInLanes(); got != c.inLanes {
			t.Errorf("%s: in lanes is %v", name, got)
		}
		if expectAsInPieces(t, name, c.model, c.data, nil) > 0 {
			t.Errorf("%s counts as a fallback", name)
		}
	}
}

func TestTheFilterInLanesKeepsExactZeros(t *testing.T) {
	p := scalar([]float64{1, 0}, hmmtest.Sticky(2, 0.1), 0, 1)
	if got := filtered(t, p, hmmtest.Seeded(1).Sample(p, 2000), nil).Probabilities[:2]; !slices.Equal(got, p.Start) {
		t.Errorf("the first row has %v", got)
	}
}

func TestAnImpossibleRowOfLongDataIsFound(t *testing.T) {
	p := hmmtest.Seeded(1).Model(hmmtest.Poisson, 1, 0)
	p.Emission.Fields["rates"].Values[0] = 0
	data := hmmtest.Table(make([]float64, 3000))
	data.Columns[0].Values[1500], data.Ends = 1, []int{2000, 3000}
	f, never := filtered(t, p, data, nil), math.Inf(-1)
	hmmtest.Near(t, "log-densities", f.LogDensities, slices.Concat(make([]float64, 1500), slices.Repeat([]float64{never}, 500), make([]float64, 1000)), 0)
	hmmtest.Near(t, "probabilities", f.Probabilities[1499:2001], slices.Concat([]float64{1}, make([]float64, 500), []float64{1}), 0)
	hmmtest.Near(t, "log-likelihoods", f.LogLikelihoods, []float64{never, 0}, 0)
}
