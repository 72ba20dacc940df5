package emission

import (
	"math"
	"slices"

	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/series"
)

// FitToPath fits a Spec to a few rows whose states are known, well enough to compare families. It gives the
// log-likelihood, which is −Inf if the rows cannot be fitted, and the number of parameters.
func FitToPath(spec Spec, data *series.Data, path []uint16, states int) (logLikelihood float64, parameters int) {
	const (
		regularization = 1e-6
		maxUpdates     = 12
		settled        = 0.5 // a gain so small ends the updates
	)
	logLikelihood = math.Inf(-1)
	spec.FindZeros(nil, &series.Dataset{Responses: data})
	layout, err := NewLayout(spec)
	if err != nil {
		return logLikelihood, 0
	}
	rows, err := layout.Bind(nil, data, nil)
	if err != nil {
		return logLikelihood, 0
	}
	t, err := NewEstimator(nil, data, rows, regularization, 0)
	if err != nil || t.FitPooled(nil, rows) != nil {
		return logLikelihood, 0
	}
	t = t.Rounded(nil)
	var (
		evaluator          Evaluator
		weights, densities kernel.Planes
	)
	weights.Resize(states, len(path))
	densities.Resize(states, len(path))
	for row, k := range path {
		weights.Plane(int(k))[row] = 1
	}
	e := layout.Over(slices.Repeat(t.Pooled.Values, states))
	stats, free := make([]float64, states*rows.stats), make([]bool, len(e.Values))
	parameters, _ = layout.FreeParameters(free)
	for i, gain := 0, math.Inf(1); i < maxUpdates && gain > settled && e.Precompute() == nil; i++ {
		clear(stats)
		e.Accumulate(rows, 0, weights, stats)
		t.Update(&e, rows, stats, free)
		if e.Precompute() != nil {
			break
		}
		evaluator.Reset(nil, &e, rows)
		evaluator.LogDensities(nil, rows, 0, densities)
		sum := 0.0
		for row, k := range path {
			sum += densities.Plane(int(k))[row]
		}
		gain, logLikelihood = sum-logLikelihood, max(sum, logLikelihood)
	}
	return logLikelihood, parameters
}
