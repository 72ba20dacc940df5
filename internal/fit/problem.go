package fit

import (
	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

// problem is one dataset made ready for fitting, with any number of states.
type problem struct {
	*Resolved
	data            *series.Dataset   // all the request's, or the part that is being fitted
	chunks          *inference.Chunks // with the labels
	estimator       *emission.Estimator
	searchEstimator *emission.Estimator // the same, or with a floor at the rounding of each column
	previous        *model.Model        // to align to, or nil
	lazy            *lazyParts
	observations    int
	refit           bool                 // it is all the data, held-out rows too
	subsampleRows   int                  // the rows that it was cut down to, or 0
	nameRow         func(row int) string // as the caller counts it, who may have sent more than this data
}

// lazyParts is what many fits never need.
type lazyParts struct {
	initSample          pool.Lazy[*initSample]
	pooledLogLikelihood pool.Lazy[float64]
}

func (plan *Plan) newProblem(w *pool.Worker, data *series.Dataset) (*problem, error) {
	r := plan.Resolved
	p := &problem{Resolved: r, previous: plan.previous, lazy: new(lazyParts), data: data, nameRow: data.Responses.Row}
	if data.Responses.Observed() == 0 {
		return nil, errAllMissing
	}
	var err error
	p.chunks, err = r.newChunks(w, data.Responses, data.Labels)
	if err != nil {
		return nil, err
	}
	p.chunks.Rows.NameLabels = r.nameLabels
	p.observations = p.chunks.Rows.Observed(data.Responses)
	if p.observations == 0 {
		return nil, fault.Errorf(fault.Unfittable, "observations: no whole row follows %d whole rows, as ar_order needs", r.layout.Order)
	}
	if err := p.checkLogitRank(w); err != nil {
		return nil, err
	}
	p.estimator, err = emission.NewEstimator(w, data.Responses, p.chunks.Rows, r.request.Regularization, r.request.Pseudocounts.Emission)
	if err != nil {
		return nil, err
	}
	p.searchEstimator = p.estimator
	if plan.draft {
		return p, nil
	}
	if err := p.estimator.FitPooled(w, p.chunks.Rows); err != nil {
		return nil, err
	}
	// Textbook updates and single runs keep to the plain floor.
	if r.request.Accelerate && r.restarts > 1 && r.request.Regularization > 0 {
		p.searchEstimator = p.estimator.Rounded(w)
	}
	return p, nil
}

func (p *problem) initSample(w *pool.Worker) *initSample {
	return p.lazy.initSample.Get(w, func() *initSample { return newInitSample(w, p.data, p.estimator.Pooled.On(w), p.maxCount()) })
}

// pooledLogLikelihood is that of one state.
func (p *problem) pooledLogLikelihood(w *pool.Worker) float64 {
	return p.lazy.pooledLogLikelihood.Get(w, func() float64 {
		return floats.Sum(p.searchEstimator.Pooled.On(w).LogDensities(p.chunks.Rows))
	})
}

// bind applies a model to the data alone, without the labels.
func (p *problem) bind(w *pool.Worker, m *model.Model) (*inference.Inference, error) {
	if p.data.Labels != nil {
		return inference.Bind(w, m, p.chunks.Data, inference.FittedStart(m))
	}
	return inference.Over(w, m, p.chunks, inference.Start{}), nil
}

// newSpace makes the space that is searched: the models with some number of states that meet the constraints.
func (p *problem) newSpace(w *pool.Worker, states int) (*model.Space, []fault.Warning, error) {
	return p.spaceOf(w, p.searchEstimator, states)
}

func (p *problem) spaceOf(w *pool.Worker, estimator *emission.Estimator, states int) (*model.Space, []fault.Warning, error) {
	spec := &p.request.Spec
	initial, err := spec.withTopology(states, float64(p.chunks.Data.Len())/float64(len(p.chunks.Data.Ends)))
	if err != nil {
		return nil, nil, err
	}
	space, warnings, err := model.NewSpace(w, estimator, states, initial, spec.Fixed)
	if err == nil && spec.Dwell == NegativeBinomial {
		space.MakeSemiMarkov()
	}
	if err == nil && states > 1 && p.request.choosesOrder() && len(p.unanchoredGroups(space)) == 0 {
		err = fault.Errorf(fault.InvalidField,
			"order_by and order_by_column have no states to sort, since initial_params, labels or a topology keep your own order of them all")
	}
	if err == nil {
		space.Textbook = !p.request.Accelerate
		space.Prior = p.request.conditions().prior()
	}
	return space, warnings, err
}
