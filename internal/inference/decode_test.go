package inference_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/pool"
)

func TestCheckpointedViterbiEqualsWhole(t *testing.T) {
	const states, rows = 3, 2050
	random := hmmtest.Seeded(1)
	p := random.Model(hmmtest.Scalar, states, 0.3)
	in := bind(t, p, random.Sample(p, rows))
	whole, err := in.Viterbi(nil)
	hmmtest.OK(t, err)
	for _, span := range []int{1, 7, 100, 683, 1024, rows - 2, rows - 1} {
		path, logProbability, err := in.ViterbiInSpans(span)
		hmmtest.OK(t, err)
		hmmtest.Near(t, "log-probability", []float64{logProbability}, whole.LogProbabilities, 1e-12)
		if !slices.Equal(path, whole.States) {
			t.Errorf("segments of %d rows give another path", span)
		}
	}
}

func TestChunksDecodedInLanesGiveThePathOfTheWhole(t *testing.T) {
	const rows = 4001
	hmmtest.EachKernel(t, func() {
		for states := 1; states <= 9; states++ {
			random := hmmtest.Seeded(states)
			p := random.Model(hmmtest.Scalar, states, 0.3*float64(states%2))
			if states%4 == 0 {
				p.Transition = hmmtest.Sticky(states, 1e-9) // whose paths merge too late for the margins
			}
			data := random.Sample(p, rows)
			if states%3 == 0 {
				data.Columns[0].Values[2100] = 1e12
			}
			in := bind(t, p, data)
			whole, err := in.Viterbi(nil)
			hmmtest.OK(t, err)
			for _, span := range []int{3, 125, 250, 333, 499, 500, 1000} {
				path, logProbability, err := in.ViterbiInSpans(span)
				hmmtest.OK(t, err)
				hmmtest.Near(t, "log-probability", []float64{logProbability}, whole.LogProbabilities, 1e-12)
				if !slices.Equal(path, whole.States) {
					t.Errorf("%d states in chunks of %d rows give another path", states, span)
				}
			}
		}
	})
}

func TestALongSequenceGivesThePathOfTheWhole(t *testing.T) {
	const rows = 45_003
	for _, states := range []int{2, 5, 17, 32, 33} {
		random := hmmtest.Seeded(states)
		p := random.Model(hmmtest.Full, states, 0.3*float64(states%2))
		in := bind(t, p, random.Patchy(p, rows))
		path, err := in.Viterbi(nil)
		hmmtest.OK(t, err)
		whole, logProbability, err := in.ViterbiInSpans(rows)
		hmmtest.OK(t, err)
		hmmtest.Near(t, "log-probability", path.LogProbabilities, []float64{logProbability}, 1e-12)
		if !slices.Equal(path.States, whole) {
			t.Errorf("%d states give another path", states)
		}
	}
}

func TestTiesGoToTheLowestState(t *testing.T) {
	for _, states := range []int{2, 3, 11} {
		uniform := hmmtest.Sticky(states, 1)
		p := scalar(uniform[0], uniform, make([]float64, states)...)
		in := bind(t, p, hmmtest.Seeded(1).Patchy(p, 300, 2))
		hmmtest.EachKernel(t, func() {
			path, err := in.Viterbi(nil)
			hmmtest.OK(t, err)
			posterior, err := in.Posterior(nil, false)
			hmmtest.OK(t, err)
			if slices.Max(path.States) > 0 || slices.Max(posterior.States) > 0 {
				t.Errorf("%d equal states decode as %v and %v", states, path.States, posterior.States)
			}
		})
	}
}

func TestAPosteriorPathMayBeInfeasible(t *testing.T) {
	p := scalar([]float64{0.4, 0.3, 0.3}, [][]float64{{1, 0, 0}, {0, 1, 0}, {0, 1, 0}}, 0, 0, 0)
	posterior, err := bind(t, p, hmmtest.Table([]float64{0, 0})).Posterior(nil, false)
	hmmtest.OK(t, err)
	if !slices.Equal(posterior.States, []uint16{0, 1}) || !math.IsInf(posterior.LogProbabilities[0], -1) {
		t.Errorf("got %+v, want the path 0, 1 with probability zero", posterior.Path)
	}
}

func TestInferenceStopsWhenCancelled(t *testing.T) {
	random := hmmtest.Seeded(1)
	p := random.Model(hmmtest.Scalar, 2, 0)
	in := bind(t, p, random.Sample(p, 100))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	hmmtest.OK(t, pool.New(1).Run(ctx, func(w *pool.Worker) error {
		cancel()
		_, score := in.Score(w)
		_, viterbi := in.Viterbi(w)
		_, posterior := in.Posterior(w, false)
		for _, err := range []error{score, viterbi, posterior} {
			if !errors.Is(err, context.Canceled) {
				t.Errorf("got %v, want the cancellation", err)
			}
		}
		return nil
	}))
}
