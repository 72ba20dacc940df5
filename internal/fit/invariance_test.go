package fit_test

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

func TestAChangeOfUnitsChangesNoState(t *testing.T) {
	for _, family := range []hmmtest.Family{
		hmmtest.Scalar, hmmtest.Full, hmmtest.Diagonal, hmmtest.Spherical,
		hmmtest.Tied, hmmtest.Student, hmmtest.Diagonal.Mixture(2), hmmtest.Tied.Mixture(2), hmmtest.Full.Lagged(1), hmmtest.Scalar.SemiMarkov(),
	} {
		decode := func(units ...float64) ([]uint16, []float64) {
			truth, data := regimes(family, 3, 300)
			if family.Order > 0 {
				data, _ = sampled(t, truth, 0, 300) // so that the rows which count are plain to see
			}
			jacobian := 0.0
			for d, column := range data.Columns {
				unit := units[0]
				if family != hmmtest.Spherical {
					unit = units[d%len(units)]
				}
				floats.AddConst(math.Log(unit)*100, column.Values)
				floats.Scale(unit, column.Values)
				jacobian += math.Log(unit) * float64(data.Len()-family.Order-floats.Count(math.IsNaN, column.Values))
			}
			r := fitted(t, data, options(family, 3))
			in, err := inference.Bind(nil, r.Model, data, inference.FittedStart(r.Model))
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
		field := firstField(family)
		if family.Type.Family().Support.Circular {
			field = "concentrations"
		}
		firsts := func(r *fit.Result) (values []float64) {
			for k := range r.States {
				values = append(values, hmmtest.Block(r.Model.Params().Emission, field, k)[0])
			}
			return values
		}
		o := options(family, 3)
		free := fitted(t, data, o)
		if !slices.IsSorted(firsts(free)) {
			t.Errorf("%v: the states are in the order %v", family, firsts(free))
		}
		shuffled, err := free.Model.Reordered(nil, []int{2, 0, 1})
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
			r := solvedBy(t, workers, data, options(family, 3))
			if got := []any{r.Model.Params(), r.History, r.Restarts}; first == nil {
				first = got
			} else if !reflect.DeepEqual(got, first) {
				t.Errorf("%v: %d workers give %v, and one gives %v", family, workers, got, first)
			}
		}
	}
}

func TestTheWorkerCountChangesNoBitOfAValidatedSelection(t *testing.T) {
	_, data := regimes(hmmtest.Scalar, 3, 150, 80, 120, 90)
	o := ranging(hmmtest.Scalar, 1, 2)
	o.ValidationFraction, o.Criterion, o.Refit = 0.3, fit.HeldOut, true
	describe := func(workers int) string {
		r := solvedBy(t, workers, data, o)
		p := r.Model.Params()
		return fmt.Sprint(p.Start, p.Transition, p.Emission, *p.Evidence, r.History, r.Restarts, *r.Selection, *r.Validation, r.Warnings)
	}
	if one, five := describe(1), describe(5); one != five {
		t.Errorf("one worker gives %s, and five give %s", one, five)
	}
}

func solvedBy(t *testing.T, workers int, data *series.Data, o fit.Request) (r *fit.Result) {
	t.Helper()
	plan, err := newPlan(data, o)
	hmmtest.OK(t, err)
	hmmtest.OK(t, pool.New(workers).Run(t.Context(), func(w *pool.Worker) (err error) {
		r, err = plan.Run(w, new(fit.Progress))
		return err
	}))
	return r
}
