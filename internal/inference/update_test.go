package inference_test

import (
	"runtime/debug"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/series"
)

// updates returns a function that makes one more EM update from p at each call.
func updates(t *testing.T, p model.Params, data *series.Data) func() *model.Model {
	t.Helper()
	in := bind(t, p, data)
	estimator, err := emission.NewEstimator(nil, data, in.Rows, 1e-6, 0)
	hmmtest.OK(t, err)
	hmmtest.OK(t, estimator.FitPooled(nil, in.Rows))
	space, _, err := model.NewSpace(nil, estimator, len(p.Start), p, nil)
	hmmtest.OK(t, err)
	current, next, pass, memory := space.New(), space.New(), inference.NewPass(), new(inference.BurnIn)
	t.Cleanup(pass.Release)
	return func() *model.Model {
		if pass.Expect(nil, current, in.Chunks, memory) != nil || space.Maximise(nil, next, pass.Expectation()) != nil {
			t.Fatal("the update failed")
		}
		current, next = next, current
		return current
	}
}

func TestAnUpdateIsThatOfTheTextbook(t *testing.T) {
	const states = 3
	for _, chain := range chains {
		random := hmmtest.Seeded(1)
		p := faint(random, chain.of(states))
		data := random.Sample(p, 4200, 30, 1)
		want, got := hmmtest.NewReference(p, data).Recurse(), updates(t, p, data)().Params()
		floats.Scale(1/floats.Sum(want.Starts), want.Starts)
		hmmtest.Near(t, chain.name+" start", got.Start, want.Starts, 1e-9)
		for k := range states {
			row, weights := want.Transitions[k*states:][:states], make([]float64, data.Len())
			floats.Scale(1/floats.Sum(row), row)
			hmmtest.Near(t, chain.name+" transition", got.Transition[k], row, 1e-9)
			for i := range weights {
				weights[i] = want.Posterior[i*states+k]
			}
			mean, variance := stat.PopMeanVariance(data.Columns[0].Values, weights)
			hmmtest.Near(t, chain.name+" mean", hmmtest.Block(got.Emission, "means", k), []float64{mean}, 1e-9)
			hmmtest.Near(t, chain.name+" variance", hmmtest.Block(got.Emission, "covariances", k), []float64{variance}, 1e-9)
		}
	}
}

// The floors of the scaled pass give every state a little mass, more of it at each seam.
func TestAStateThatIsNeverReachedKeepsItsParameters(t *testing.T) {
	p := scalar([]float64{0.5, 0.5, 0}, [][]float64{{0.6, 0.4, 0}, {0.3, 0.7, 0}, {0.2, 0.799, 0.001}}, 0, 3, 1)
	for _, rows := range []int{50, 3000, 20000} {
		got := updates(t, p, hmmtest.Seeded(1).Sample(p, rows))()
		hmmtest.Near(t, "transition", got.Transition.Row(2), p.Transition[2], 0)
		hmmtest.Near(t, "emission", got.Emission.Block(2), []float64{1, 1}, 0)
	}
}

func TestAnUpdateAllocatesNothing(t *testing.T) {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("under the race detector, sync.Pool drops what it is given")
	}
	for _, family := range hmmtest.All {
		for _, rows := range []int{200, 4200} {
			random := hmmtest.Seeded(1)
			p := random.Model(family, 3, 0)
			update := updates(t, p, random.Patchy(p, rows))
			// Nested distributions borrow up to three pooled buffers at once, which grow until each has served at each depth.
			for range 3 {
				update()
			}
			if allocations := testing.AllocsPerRun(10, func() { update() }); allocations > 0 {
				t.Errorf("%v, %d rows: %v allocations an update", family, rows, allocations)
			}
		}
	}
}

func TestAnExportedModelImportsUnchanged(t *testing.T) {
	for _, family := range hmmtest.All {
		random := hmmtest.Seeded(1)
		p := random.Model(family, 3, 0.3)
		data := random.Patchy(p, 200, 100)
		fitted, err := updates(t, p, data)().Reordered(nil, []int{2, 0, 1})
		hmmtest.OK(t, err)
		original, err := inference.Bind(nil, fitted, data, inference.FittedStart(fitted))
		hmmtest.OK(t, err)
		imported := bind(t, fitted.Params(), data)
		rounding := 0.0
		if family.Dwell { // its transitions are converted each way
			rounding = 1e-14
		}
		if diff := cmp.Diff(fitted.Params(), imported.Model.Params(), cmpopts.EquateApprox(rounding, 0)); diff != "" || fitted.Fingerprint() != imported.Model.Fingerprint() {
			t.Errorf("%v has changed: %s", family, diff)
		}
		want, err := original.Score(nil)
		hmmtest.OK(t, err)
		got, err := imported.Score(nil)
		hmmtest.OK(t, err)
		hmmtest.Near(t, family.String(), got, want, rounding)
	}
}
