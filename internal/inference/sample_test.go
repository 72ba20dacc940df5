package inference_test

import (
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/inference"
)

// statedMoments gives the mean of a column in a state, and its covariance with column 0.
func statedMoments(p emission.Params, k, d int, trials float64) (mean, covariance float64) {
	of := func(field string) []float64 { return hmmtest.Block(p, field, k) }
	own := float64(1 - min(d, 1))
	if reference, found := hmmtest.ScalarOf(p); found {
		mean, variance := reference.Moments(reference.Values(p, k, d))
		return mean, own * variance
	}
	switch p.Type {
	case emission.Gaussian:
		if p.Covariance == emission.Full {
			return of("means")[d], of("covariances")[d]
		}
		return of("means")[d], own * of("covariances")[0]
	case emission.Multinomial:
		mean = trials * of("probabilities")[d]
		return mean, mean * (own - of("probabilities")[0])
	default:
		return stat.PopMeanVariance([]float64{0, 1, 2, 3}, of("probabilities"))
	}
}

func TestSamplesHaveTheMomentsOfEachState(t *testing.T) {
	for seed, family := range hmmtest.Families {
		p, totals := hmmtest.Seeded(seed).Model(family, 3, 0), []int{0}
		p.Transition = hmmtest.Sticky(3, 0.2)
		if family.Type == emission.Multinomial {
			totals = []int{5, 500}
		}
		for _, trials := range totals {
			data, states, err := inference.Sample(nil, finished(t, p), inference.Start{}, []int{60000}, nil, trials, 1)
			hmmtest.OK(t, err)
			for k := range 3 {
				weights := make([]float64, len(states))
				for row, state := range states {
					if int(state) == k {
						weights[row] = 1
					}
				}
				var first []float64
				for d, column := range data.Columns {
					mean, covariance := statedMoments(p.Emission, k, d, float64(trials))
					if family.Type.Family().Support.Circular {
						column.Values = slices.Clone(column.Values)
						hmmtest.ToChords(column.Values, mean)
					}
					if d == 0 {
						first = column.Values
					}
					spread := stat.StdDev(column.Values, weights)
					errors := []float64{
						(stat.Mean(column.Values, weights) - mean) / spread,
						(stat.Covariance(column.Values, first, weights) - covariance) / spread / stat.StdDev(first, weights) / 2,
					}
					hmmtest.Near(t, family.String(), errors, []float64{0, 0}, 0.03)
				}
			}
		}
	}
}

func TestSampledPathsFollowTheChainAndItsZeros(t *testing.T) {
	p := hmmtest.Seeded(2).Model(hmmtest.Scalar, 4, 0)
	p.Start, p.Transition[0], p.Transition[3] = []float64{0, 0.3, 0.7, 0}, []float64{0, 0.5, 0, 0.5}, []float64{0.6, 0.2, 0.2, 0}
	data, states, err := inference.Sample(nil, finished(t, p), inference.Start{}, slices.Repeat([]int{8}, 10000), nil, 0, 1)
	hmmtest.OK(t, err)
	counts := slices.Collect(slices.Chunk(make([]float64, 20), 4))
	for _, span := range data.Spans() {
		before := 4
		for _, state := range states[span.From:span.To] {
			counts[before][state]++
			before = int(state)
		}
	}
	for from, want := range append(p.Transition, p.Start) {
		floats.Scale(1/floats.Sum(counts[from]), counts[from])
		hmmtest.Near(t, "moves", counts[from], want, 0.02)
		if zero := slices.Index(want, 0); zero >= 0 && counts[from][zero] != 0 {
			t.Errorf("row %d took a move of probability zero", from)
		}
	}
}

func TestHugeCountsAreSampledWithTheirSpread(t *testing.T) {
	for _, mean := range []float64{1e9, 1e15} {
		p := hmmtest.Seeded(1).Model(hmmtest.NegativeBinomial, 1, 0)
		p.Emission.Fields["means"].Values[0], p.Emission.Fields["sizes"].Values[0] = mean, 1e15
		data, _, err := inference.Sample(nil, finished(t, p), inference.Start{}, []int{10000}, nil, 0, 1)
		hmmtest.OK(t, err)
		floats.AddConst(-mean, data.Columns[0].Values)
		shift, spread := stat.MeanStdDev(data.Columns[0].Values, nil)
		hmmtest.Near(t, "moments", []float64{shift / spread, spread / math.Sqrt(mean+mean*mean/1e15)}, []float64{0, 1}, 0.03)
	}
}

func TestTheSeedDecidesASample(t *testing.T) {
	m := finished(t, hmmtest.Seeded(1).Model(hmmtest.Scalar, 2, 0))
	draw := func(seed int64) []float64 {
		data, _, err := inference.Sample(nil, m, inference.Start{}, []int{20}, nil, 0, seed)
		hmmtest.OK(t, err)
		return data.Columns[0].Values
	}
	if first := draw(1); !slices.Equal(first, draw(1)) || slices.Equal(first, draw(2)) {
		t.Error("samples are not equal exactly when their seeds are")
	}
}

func TestABadSampleIsRefusedByField(t *testing.T) {
	for _, c := range []struct {
		family  hmmtest.Family
		lengths []int
		trials  int
		field   string
	}{
		{hmmtest.Scalar, nil, 0, "lengths"},
		{hmmtest.Scalar, []int{3, 0}, 0, "lengths[1]"},
		{hmmtest.Scalar, []int{3, math.MaxInt}, 0, "lengths[1]"},
		{hmmtest.Scalar, []int{3}, 5, "trials"},
		{hmmtest.Multinomial, []int{3}, 0, "trials"},
	} {
		_, _, err := inference.Sample(nil, finished(t, hmmtest.Seeded(1).Model(c.family, 2, 0)), inference.Start{}, c.lengths, nil, c.trials, 0)
		hmmtest.Refused(t, err, fault.InvalidField, c.field)
	}
}

func TestSegmentsAreTheRunsOfAPath(t *testing.T) {
	got := slices.Collect(inference.Segments([]uint16{2, 2, 0, 1, 1}))
	if diff := cmp.Diff([]inference.Segment{{2, 0, 2}, {0, 2, 3}, {1, 3, 5}}, got); diff != "" {
		t.Error(diff)
	}
}
