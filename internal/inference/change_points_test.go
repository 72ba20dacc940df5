package inference_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/model"
)

// matchByDefinition tries every row at which a path could have the change between two segments. It gives −1 if there is none.
func matchByDefinition(path []uint16, before, after inference.Segment) int {
	a, b, match, most := uint16(before.State), uint16(after.State), -1, 0
	for row := before.From + 1; row < after.To; row++ {
		if path[row] != b || path[row-1] == b ||
			!slices.Contains(path[before.From:min(row, before.To)], a) || !slices.Contains(path[max(row, after.From):after.To], b) {
			continue
		}
		agreeing := 0
		for t := before.From; t < after.To; t++ {
			if t < row && path[t] == a || t >= row && path[t] == b {
				agreeing++
			}
		}
		if agreeing >= most {
			match, most = row, agreeing
		}
	}
	return match
}

func TestChangePointsAreThoseOfTheDrawnPaths(t *testing.T) {
	const draws, confidence = 59, 0.75
	random := hmmtest.Seeded(1)
	for kind, p := range []model.Params{spaced(banded(3, 2), 1), spaced(banded(2, 1), 1), spaced(banded(4, 3), 1), random.Model(hmmtest.Poisson.SemiMarkov(), 3, 0)} {
		in := bind(t, p, random.Patchy(p, 300, 1, 900, 40))
		if kind == 0 {
			in.Model.Names = []string{"a", "b", "a"}
		}
		decoded, err := in.Marginals(nil, false)
		hmmtest.OK(t, err)
		got, err := in.ChangePoints(nil, decoded.States, inference.Draws{Count: draws, Seed: 1}, confidence)
		hmmtest.OK(t, err)
		paths := drawPaths(t, in, draws)
		for _, path := range append(paths, decoded.States) {
			for row := 0; kind == 0 && row < len(path); row++ {
				path[row] %= 2
			}
		}
		for sequence, span := range in.Data.Spans() {
			segments, want := slices.Collect(inference.Segments(decoded.States[span.From:span.To])), []inference.ChangePoint{}
			for i, after := range segments[1:] {
				var rows []int
				for _, path := range paths {
					if row := matchByDefinition(path[span.From:], segments[i], after); row >= 0 {
						rows = append(rows, span.From+row)
					}
				}
				slices.Sort(rows)
				change := inference.ChangePoint{From: segments[i].State, To: after.State, Row: span.From + after.From, Probability: float64(len(rows)) / draws}
				if rank := max(1, (len(rows)+1)/8); rows != nil {
					change.Earliest, change.Latest = rows[rank-1], rows[len(rows)-rank]
				}
				want = append(want, change)
			}
			if diff := cmp.Diff(want, got[sequence]); diff != "" {
				t.Fatal(diff)
			}
		}
	}
}

// Each sequence changes once, so its true change needs no matching. Rows are discrete, so an interval covers a little more than it says.
func TestIntervalsCoverTheTrueChange(t *testing.T) {
	const sequences, rows = 1500, 400
	m := finished(t, spaced([][]float64{{0.99, 0.01}, {0, 1}}, 0.5))
	data, truth, err := inference.Sample(nil, m, inference.FittedStart(m), slices.Repeat([]int{rows}, sequences), nil, 0, 1)
	hmmtest.OK(t, err)
	in, err := inference.Bind(nil, m, data, inference.FittedStart(m))
	hmmtest.OK(t, err)
	path, err := in.Viterbi(nil)
	hmmtest.OK(t, err)
	for _, confidence := range []float64{0.8, 0.95} {
		changes, err := in.ChangePoints(nil, path.States, inference.Draws{Count: 399}, confidence)
		hmmtest.OK(t, err)
		var changed, covered float64
		for sequence, span := range data.Spans() {
			if row := slices.Index(truth[span.From:span.To], 1); row >= 0 && len(changes[sequence]) > 0 {
				changed++
				if change := changes[sequence][0]; change.Earliest <= span.From+row && span.From+row <= change.Latest {
					covered++
				}
			}
		}
		if coverage := covered / changed; changed < 0.9*sequences || coverage < confidence-0.02 || coverage > confidence+(1-confidence)/2 {
			t.Errorf("intervals at %v cover %v of %v changes", confidence, covered, changed)
		}
	}
}

func TestProbabilitiesAndIntervalsHoldOfTheTruePath(t *testing.T) {
	m := finished(t, spaced(banded(3, 2), 1.5))
	data, truth, err := inference.Sample(nil, m, inference.FittedStart(m), []int{60_000}, nil, 0, 1)
	hmmtest.OK(t, err)
	in, err := inference.Bind(nil, m, data, inference.FittedStart(m))
	hmmtest.OK(t, err)
	path, err := in.Viterbi(nil)
	hmmtest.OK(t, err)
	changes, err := in.ChangePoints(nil, path.States, inference.Draws{Count: 399}, 0.95)
	hmmtest.OK(t, err)
	segments := slices.Collect(inference.Segments(path.States))
	var expected, found, covered float64
	for i, change := range changes[0] {
		expected += change.Probability
		if row := matchByDefinition(truth, segments[i], segments[i+1]); row >= 0 {
			found++
			if change.Earliest <= row && row <= change.Latest {
				covered++
			}
		}
	}
	if found < 0.98*expected || found > 1.02*expected || covered < 0.94*found || covered > 0.99*found {
		t.Errorf("of %d changes, %v should be true, %v are, and %v of those are covered", len(changes[0]), expected, found, covered)
	}
}
