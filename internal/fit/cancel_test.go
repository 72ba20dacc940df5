package fit_test

import (
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

func TestAnEndlessFitStopsWhenCancelled(t *testing.T) {
	_, data := regimes(hmmtest.Scalar, 2, 200)
	o := options(hmmtest.Scalar, 2)
	o.Tolerance, o.MaxIterations = 0, math.MaxInt
	plan, err := newPlan(data, o)
	hmmtest.OK(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	progress := new(fit.Progress)
	go func() {
		defer cancel()
		for progress.Snapshot().Iterations == 0 && ctx.Err() == nil {
			runtime.Gosched()
		}
	}()
	err = pool.New(2).Run(ctx, func(w *pool.Worker) error {
		_, err := plan.Run(w, progress)
		return err
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the cancellation", err)
	}
}

// yieldCounter counts a computation's yields, each of which asks its context, and cancels it at one of them.
type yieldCounter struct {
	context.Context
	yields, cancelAt int
}

func (c *yieldCounter) Err() error {
	c.yields++
	if c.yields >= c.cancelAt {
		return context.Canceled
	}
	return nil
}

// countYields runs on one worker, and so in a fixed order.
func countYields(t *testing.T, cancelAt int, compute func(*pool.Worker) error) (int, error) {
	counter := &yieldCounter{Context: t.Context(), cancelAt: cancelAt}
	err := pool.New(1).Run(counter, compute)
	return counter.yields, err
}

// Replicas share a plan among tasks, of which any may be cancelled.
func TestAFitStopsAtAnyYieldAndLeavesItsPlanSound(t *testing.T) {
	for _, family := range hmmtest.All {
		_, data := regimes(family, 3, 150)
		o := options(family, 3)
		o.MaxIterations = 3
		var result *fit.Result
		run := func(plan *fit.Plan, cancelAt int) (int, error) {
			return countYields(t, cancelAt, func(w *pool.Worker) (err error) {
				result, err = plan.Run(w, new(fit.Progress))
				return err
			})
		}
		plan, err := newPlan(data, o)
		hmmtest.OK(t, err)
		total, err := run(plan, math.MaxInt)
		hmmtest.OK(t, err)
		want := result.History

		plan, err = newPlan(data, o)
		hmmtest.OK(t, err)
		for at := 1; at < total*9/10; at += 1 + at/4 {
			if yields, err := run(plan, at); !errors.Is(err, context.Canceled) || yields != at {
				t.Fatalf("%v: cancelled at yield %d, it went on to %d and gave %v", family, at, yields, err)
			}
		}
		_, err = run(plan, math.MaxInt)
		hmmtest.OK(t, err)
		hmmtest.Near(t, "the history after cancellations", result.History, want, 0)
	}
}

// wideWithGaps asks for a fit in which nearly every row misses other cells than the rest, and so needs a factorisation of its own.
func wideWithGaps(rows, columns int) fit.Request {
	random, cells := hmmtest.Seeded(1), make([][]float64, columns)
	for d := range cells {
		for range rows {
			cells[d] = append(cells[d], []float64{math.NaN(), random.NormFloat64()}[min(random.IntN(5), 1)])
		}
	}
	o := options(hmmtest.Full, 1)
	o.Responses, o.MaxIterations = hmmtest.Table(cells...), 1
	return o
}

func TestSlowPoolingIsLeftToTheJob(t *testing.T) {
	const rows, columns = 400, 60
	var plan *fit.Plan
	planning := func(o fit.Request) (int, error) {
		resolved, err := fit.Resolve(o)
		hmmtest.OK(t, err)
		return countYields(t, math.MaxInt, func(w *pool.Worker) (err error) {
			plan, err = fit.NewPlan(w, resolved)
			return err
		})
	}
	yields, err := planning(wideWithGaps(rows, columns))
	if err != nil || yields >= rows {
		t.Fatalf("planning yielded %d times, as if it had factored every row, and gave %v", yields, err)
	}
	yields, err = countYields(t, math.MaxInt, func(w *pool.Worker) error {
		_, err := plan.Run(w, new(fit.Progress))
		return err
	})
	if err != nil || yields < 8*rows {
		t.Errorf("the job yielded %d times, fewer than it factored a row, and gave %v", yields, err)
	}

	for mention, change := range map[string]func(*fit.Request){
		"is constant":   func(o *fit.Request) { clear(o.Responses.Columns[9].Values) },
		"start has 2":   func(o *fit.Request) { o.Initial.Start = []float64{0.5, 0.5} },
		"leaves no row": func(o *fit.Request) { o.ValidationFraction = 0.9999 },
		"positive definite": func(o *fit.Request) {
			o.Initial.Emission.Fields = map[string]emission.Tensor{"covariances": {Shape: []int{1, columns, columns}, Values: make([]float64, columns*columns)}}
		},
	} {
		o := wideWithGaps(rows, columns)
		change(&o)
		if _, err := planning(o); err == nil || !strings.Contains(err.Error(), mention) {
			t.Errorf("planning gave %v, want %q", err, mention)
		}
	}
}

// Each case names a step that takes milliseconds or more in the largest models, and how many of them it makes.
func TestLongStepsYield(t *testing.T) {
	const states, rows, columns = 8, 50, 30
	build := func(family hmmtest.Family) model.Params {
		family.Width = columns
		return hmmtest.Seeded(1).Model(family, states, 0)
	}
	on := func(p model.Params, data *series.Data, use func(*pool.Worker, *inference.Inference) error) func(*pool.Worker) error {
		m, _, err := model.New(p)
		hmmtest.OK(t, err)
		bound, err := inference.Bind(nil, m, data, inference.FittedStart(m))
		hmmtest.OK(t, err)
		return func(w *pool.Worker) error { return use(w, bound) }
	}
	score := func(w *pool.Worker, in *inference.Inference) error {
		_, err := in.Score(w)
		return err
	}
	decode := func(w *pool.Worker, in *inference.Inference) error {
		_, err := in.Viterbi(w)
		return err
	}
	gaps, lagged := wideWithGaps(rows, columns).Responses, build(hmmtest.Full.Lagged(1))
	logit, regression := hmmtest.Seeded(1).WithLogit(build(hmmtest.Diagonal), "x"), build(hmmtest.Diagonal)
	hmmtest.Seeded(1).AddSlopes(&regression.Emission)
	effects := func(w *pool.Worker, in *inference.Inference) error {
		_, err := inference.Effects(w, in.Model, in.Data)
		return err
	}
	forecast := func(w *pool.Worker, in *inference.Inference) error {
		filtered, err := in.Filter(nil, false)
		hmmtest.OK(t, err)
		_, err = inference.Forecast(w, in.Model, filtered.Ends[0], rows, in.Data.Covariates, nil)
		return err
	}
	switched, regressed := hmmtest.Seeded(1).Sample(logit, rows), hmmtest.Seeded(1).Regression(regression, rows)
	for step, c := range map[string]struct {
		count   int
		compute func(*pool.Worker) error
	}{
		"a gap in a score":     {states * (rows - 1), on(build(hmmtest.Full), gaps, score)},
		"a gap in a decoding":  {states * (rows - 1), on(build(hmmtest.Student), gaps, decode)},
		"a gap in a component": {3 * states * (rows - 1), on(build(hmmtest.Full.Mixture(3)), gaps, score)},
		"a covariance in an import": {states, func(w *pool.Worker) error {
			_, _, err := model.NewOn(w, build(hmmtest.Full))
			return err
		}},
		"a state's moments in a forecast": {3 * states, on(lagged, hmmtest.Seeded(1).Sample(lagged, 2), func(w *pool.Worker, in *inference.Inference) error {
			filtered, err := in.Filter(nil, false)
			hmmtest.OK(t, err)
			_, err = inference.Forecast(w, in.Model, filtered.Ends[0], 3, nil, nil)
			return err
		})},
		"a point of a logit's effects":      {rows, on(logit, switched, effects)},
		"a point of a regression's effects": {rows, on(regression, regressed, effects)},
		"a step of a logit's forecast":      {rows, on(logit, switched, forecast)},
		"a step of a regression's forecast": {rows, on(regression, regressed, forecast)},
		"a step to an eigenvector": {250, func(w *pool.Worker) error {
			numeric.NewMatrix(make([]float64, 250*250), 250).IfNarrow(w, slices.Repeat([]float64{1}, 250), 1, func([]float64, numeric.Matrix) {})
			return nil
		}},
	} {
		if yields, err := countYields(t, math.MaxInt, c.compute); err != nil || yields < c.count {
			t.Errorf("%s: %d yields in %d steps (%v)", step, yields, c.count, err)
		}
	}
}
