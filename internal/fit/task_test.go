package fit_test

import (
	"context"
	"reflect"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

func TestDelegatedTasksGiveTheSameModelAndServeAsCheckpoints(t *testing.T) {
	data, o := longSeries(), options(hmmtest.Scalar, 0)
	o.StateRange, o.ExtendRange, o.Restarts, o.MaxIterations = []int{2, 4}, false, 14, 10
	o.ValidationFraction, o.Refit = 0.02, true
	checkDelegation(t, data, o)
}

func TestRicherModelsAreDelegatedWhole(t *testing.T) {
	defer fit.DelegateEverything()()
	for _, family := range []hmmtest.Family{hmmtest.Mixed.SemiMarkov(), hmmtest.Tied, hmmtest.Student, hmmtest.Tied.Mixture(2), hmmtest.Full.Lagged(2)} {
		_, data := regimes(family, 2, 200, 100)
		o := options(family, 2)
		o.MaxIterations = 15
		checkDelegation(t, data, o)
	}
}

func checkDelegation(t *testing.T, data *series.Data, o fit.Request) {
	t.Helper()
	want := solved(t, data, o)

	elsewhere, err := newPlan(data, o)
	hmmtest.OK(t, err)
	// One slot serves both sides, so a fit that kept it while waiting would never end.
	workers, computed := pool.New(1), 0
	var kept sync.Map
	delegate := func(tasks [][]byte, _ int) (outputs [][]byte, err error) {
		err = workers.Run(context.Background(), func(w *pool.Worker) error {
			for _, task := range tasks {
				output, found := kept.Load(string(task))
				if !found {
					output, err = elsewhere.RunTask(w, task)
					if err != nil {
						return err
					}
					kept.Store(string(task), output)
					computed++
				}
				outputs = append(outputs, output.([]byte))
			}
			return nil
		})
		return outputs, err
	}
	for _, replay := range []bool{false, true} {
		plan, err := newPlan(data, o)
		hmmtest.OK(t, err)
		computed = 0
		var got *fit.Result
		hmmtest.OK(t, workers.Run(t.Context(), func(w *pool.Worker) (err error) {
			got, err = plan.RunWith(w, new(fit.Progress), delegate)
			return err
		}))
		if !reflect.DeepEqual(got.Model.Params(), want.Model.Params()) || !reflect.DeepEqual(got.Restarts, want.Restarts) {
			t.Errorf("replay %v: got %v, want %v", replay, got.Restarts, want.Restarts)
		}
		if diff := cmp.Diff([]any{want.Bootstrap, want.Test}, []any{got.Bootstrap, got.Test}, cmpopts.EquateNaNs()); diff != "" {
			t.Errorf("replay %v: %s", replay, diff)
		}
		if (computed == 0) != replay {
			t.Errorf("replay %v: %d tasks were computed", replay, computed)
		}
	}
}
