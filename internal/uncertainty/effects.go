package uncertainty

import (
	"slices"

	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

// Effects gives intervals for the effects of the report's model at each row of some covariates.
func (r *Report) Effects(w *pool.Worker, m *model.Model, points *series.Data, confidence float64) (*Intervals, error) {
	n, err := r.Covariance.restore(w, m)
	if err != nil {
		return nil, err
	}
	quote := func(w *pool.Worker, m *model.Model) (*Quantities, error) { return quoteEffects(w, m, points) }
	q, err := quote(w, m)
	if err != nil {
		return nil, err
	}
	spreads, err := n.propagate(w, q, quote, nil)
	if err != nil {
		return nil, err
	}
	return newIntervals(q, spreads, confidence), nil
}

func quoteEffects(w *pool.Worker, m *model.Model, points *series.Data) (*Quantities, error) {
	effects, err := inference.Effects(w, m, points)
	if err != nil {
		return nil, err
	}
	var moves, shares, means []float64
	for _, effect := range effects {
		moves = append(moves, slices.Concat(effect.Transition...)...)
		shares = append(shares, effect.LongRun...)
		means = append(means, slices.Concat(effect.Means...)...)
	}
	q, states, columns := new(Quantities), m.States(), m.Emission.Columns
	q.add(Array{"transition", []int{len(effects), states, states}}, moves, Logit, nil)
	q.add(Array{longRun, []int{len(effects), states}}, shares, Logit, nil)
	q.add(Array{"means", []int{len(effects), states, columns}}, means, Identity, nil)
	for i := range means {
		q.Scales[len(moves)+len(shares)+i] = scaleOfMean(&m.Emission.Family(i % columns).Support)
	}
	return q, nil
}
