package fit_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/series"
)

// options asks for a small search.
func options(family hmmtest.Family, states int) fit.Request {
	o := fit.Defaults()
	o.Emission.Type, o.Emission.Covariance, o.States, o.Restarts = family.Type, family.Covariance, states, 2
	o.Emission.Components, o.Emission.Order = family.Components, family.Order
	if family.Type == emission.Mixed {
		o.Emission.ColumnTypes = columnsOf(hmmtest.MixedColumns...)
	}
	if family.Dwell {
		o.Dwell = fit.NegativeBinomial
	}
	return o
}

func columnsOf(families ...emission.Type) (columns []emission.ColumnType) {
	for _, family := range families {
		columns = append(columns, emission.ColumnType{Type: family})
	}
	return columns
}

func newPlan(data *series.Data, request fit.Request) (*fit.Plan, error) {
	request.Responses = data
	resolved, err := fit.Resolve(request)
	if err != nil {
		return nil, err
	}
	return fit.NewPlan(nil, resolved)
}

// regimes draws a model whose states last, and data from it with cells missing.
func regimes(family hmmtest.Family, states int, lengths ...int) (model.Params, *series.Data) {
	random := hmmtest.Seeded(1)
	p := random.Regimes(family, states)
	return p, random.Patchy(p, lengths...)
}

// solved runs a fit, and checks what holds of every result.
func solved(t testing.TB, data *series.Data, o fit.Request) *fit.Result {
	t.Helper()
	plan, err := newPlan(data, o)
	hmmtest.OK(t, err)
	result, err := plan.Run(nil, new(fit.Progress))
	hmmtest.OK(t, err)
	checkResult(t, result)
	return result
}

// fitted is solved for a fit whose objective is the likelihood of all the data.
func fitted(t testing.TB, data *series.Data, o fit.Request) *fit.Result {
	t.Helper()
	r := solved(t, data, o)
	score := logLikelihood(r.Model.Params(), data)
	hmmtest.Near(t, "log-likelihood", []float64{r.LogLikelihood, r.History[r.Iterations]}, []float64{score, score}, 1e-9)
	return r
}

func checkResult(t testing.TB, r *fit.Result) {
	t.Helper()
	p := r.Model.Params()
	rows := append([][]float64{p.Start}, p.Transition...)
	for k := 0; p.Emission.Type.Family().Support.Categorical && k < r.States; k++ {
		shape := p.Emission.Fields["probabilities"].Shape
		rows = slices.AppendSeq(rows, slices.Chunk(hmmtest.Block(p.Emission, "probabilities", k), shape[len(shape)-1]))
	}
	for _, row := range rows {
		if !(math.Abs(floats.Sum(row)-1) < 1e-13) || slices.Min(row) < 0 {
			t.Fatalf("%v is not a distribution", row)
		}
	}
	for i, after := range r.History[1:] {
		if !(after >= r.History[i]-1e-11*max(1, math.Abs(after))) {
			t.Fatalf("update %d took the likelihood from %v to %v", i+1, r.History[i], after)
		}
	}
	// A run keeps a falling update out of its history, and stops.
	if slices.ContainsFunc(r.Restarts, func(run fit.Restart) bool { return run.StopReason == fit.Failed }) {
		t.Fatalf("a restart failed: %+v", r.Restarts)
	}
	if len(r.History) != r.Iterations+1 || r.Converged != (r.StopReason == fit.Converged) {
		t.Fatalf("%d iterations with a history of %d; converged is %v after %q", r.Iterations, len(r.History), r.Converged, r.StopReason)
	}
}

func logLikelihood(p model.Params, data *series.Data) float64 {
	return floats.Sum(hmmtest.NewReference(p, data).Recurse().Scores)
}

func warned(r *fit.Result, code string) bool { return warnedOf(r, code, "") }

func warnedOf(r *fit.Result, code, mention string) bool {
	return slices.ContainsFunc(r.Warnings, func(w fault.Warning) bool { return w.Code == code && strings.Contains(w.Message, mention) })
}
