package inference

import (
	"math"
	"slices"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

// Effect is what a model would do if its covariates stayed at one point.
type Effect struct {
	Transition [][]float64
	LongRun    []float64
	Means      [][]float64 // state × column; NaN for a column that has none
}

// Effects gives the effect at each row of some covariates.
func Effects(w *pool.Worker, m *model.Model, points *series.Data) ([]Effect, error) {
	c, err := newCourse(w, m, points)
	if err != nil {
		return nil, err
	}
	var at emission.Emission
	effects := make([]Effect, points.Len())
	for row := range effects {
		effect, moves := &effects[row], m.Transition
		if c.movesVary() {
			moves = c.Chain.Into(row).Matrix
		}
		effect.Transition, _ = m.Process.Export(moves)
		effect.LongRun, err = moves.Stationary(w, m.Start)
		if err != nil {
			return nil, err
		}
		effect.Means = stateMeans(c.emissionAt(w, &m.Emission, &at, row))
	}
	return effects, nil
}

// stateMeans gives, for an autoregression, the level at which each state would rest.
func stateMeans(e *emission.Emission) [][]float64 {
	means := make([][]float64, e.States())
	for k := range means {
		if past := e.RestingPast(k); past != nil {
			means[k] = past[:e.Columns]
			continue
		}
		means[k] = slices.Repeat([]float64{math.NaN()}, e.Columns)
		for d := range means[k] {
			if !e.Family(d).Support.Categorical {
				means[k][d], _ = e.Curve(k, d, 0).Moments()
			}
		}
	}
	return means
}
