package fit_test

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/hmm/hmmtest"
	"github.com/hmmd/hmmd/internal/pool"
)

func TestAChangeOfUnitsChangesNoState(t *testing.T) {
	for _, family := range []hmmtest.Family{hmmtest.Scalar, hmmtest.Full, hmmtest.Diagonal, hmmtest.Spherical} {
		decode := func(units ...float64) ([]uint16, []float64) {
			_, data := regimes(family, 3, 300)
			jacobian := 0.0
			for d, column := range data.Columns {
				unit := units[0]
				if family != hmmtest.Spherical {
					unit = units[d%len(units)]
				}
				floats.AddConst(math.Log(unit)*100, column.Values)
				floats.Scale(unit, column.Values)
				jacobian += math.Log(unit) * float64(data.Len()-floats.Count(math.IsNaN, column.Values))
			}
			r := fitted(t, data, options(family, 3))
			in, err := r.Model.Bind(data)
			hmmtest.OK(t, err)
			path, err := in.Viterbi(nil)
			hmmtest.OK(t, err)
			return path.States, []float64{r.LogLikelihood + jacobian}
		}
		wantStates, want := decode(1)
		for _, units := range [][]float64{{1e-9}, {1e30, 1e-30, 7}} {
			states, got := decode(units...)
			hmmtest.Near(t, fmt.Sprint(family, units), got, want, 1e-7)
			if !slices.Equal(states, wantStates) {
				t.Errorf("%v in units of %v decodes to other states", family, units)
			}
		}
	}
}

func TestStatesAreInCanonicalOrderUnlessTheCallerGaveOne(t *testing.T) {
	for _, family := range hmmtest.Families {
		_, data := regimes(family, 3, 500)
		firsts := func(r *fit.Result) (values []float64) {
			for k := range r.States {
				values = append(values, hmmtest.Block(r.Model.Params().Emission, firstField(family), k)[0])
			}
			return values
		}
		o := options(family, 3)
		free := fitted(t, data, o)
		if !slices.IsSorted(firsts(free)) {
			t.Errorf("%v: the states are in the order %v", family, firsts(free))
		}
		shuffled, err := free.Model.Reordered([]int{2, 0, 1})
		hmmtest.OK(t, err)
		o.Initial = shuffled.Params()
		if got := firsts(fitted(t, data, o)); got[1] >= got[2] || got[2] >= got[0] {
			t.Errorf("%v: the order high, low, middle became %v", family, got)
		}
	}
}

func TestTheWorkerCountChangesNoBit(t *testing.T) {
	for family, rows := range map[hmmtest.Family]int{hmmtest.Scalar: 4200, hmmtest.Full: 150, hmmtest.Discrete: 300} {
		_, data := regimes(family, 3, rows, 20)
		var first []any
		for _, workers := range []int{1, 2, 5} {
			plan, err := fit.NewPlan(data, options(family, 3))
			hmmtest.OK(t, err)
			var r *fit.Result
			hmmtest.OK(t, pool.New(workers).Run(t.Context(), func(w *pool.Worker) (err error) {
				r, err = plan.Run(w, new(fit.Progress))
				return err
			}))
			if got := []any{r.Model.Params(), r.History, r.Restarts}; first == nil {
				first = got
			} else if !reflect.DeepEqual(got, first) {
				t.Errorf("%v: %d workers give %v, and one gives %v", family, workers, got, first)
			}
		}
	}
}
