package model_test

import (
	"math"
	"testing"

	"github.com/hmmd/hmmd/internal/covariate"
	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/series"
)

func TestAdoptMovesAModelToOtherTypicalCovariates(t *testing.T) {
	at := func(typical, max float64) *covariate.Formula {
		return &covariate.Formula{Terms: []string{"x"}, Variables: []covariate.Variable{{Name: "x", Typical: typical, Max: max}}}
	}
	source, _, err := model.New(model.Params{
		Start: []float64{0.5, 0.5}, Transition: [][]float64{{0.8, 0.2}, {0.5, 0.5}},
		Logit: &model.LogitParams{Formula: at(1, 4), Slopes: [][][]float64{{{0}, {math.Ln2}}, {{0}, {0}}}},
		Emission: emission.Params{Spec: emission.Spec{Type: emission.Poisson, Covariates: at(1, 4)}, Fields: map[string]emission.Tensor{
			"rates":         {Shape: []int{2, 1}, Values: []float64{3, 8}},
			emission.Slopes: {Shape: []int{2, 1, 1}, Values: []float64{math.Ln2, -math.Ln2}},
		}},
	})
	hmmtest.OK(t, err)

	data := hmmtest.Table([]float64{1, 4, 2, 7})
	data.Covariates = []series.Covariate{{Name: "x", Column: series.Column{Values: []float64{0, 1, 2, 9}}}}
	layout, err := emission.NewLayout(emission.Spec{Type: emission.Poisson, Columns: 1, Covariates: at(3, 9)})
	hmmtest.OK(t, err)
	rows, err := layout.Bind(nil, data, nil)
	hmmtest.OK(t, err)
	estimator, err := emission.NewEstimator(nil, data, rows, 1e-6, 0)
	hmmtest.OK(t, err)
	space, _, err := model.NewSpace(nil, estimator, 2, model.Params{Logit: &model.LogitParams{Formula: at(3, 9)}}, nil)
	hmmtest.OK(t, err)
	m, err := space.Adopt(nil, source)
	hmmtest.OK(t, err)

	// Two units further on, a slope of log 2 has multiplied a rate, or the odds of a move, by 4.
	fields := m.Emission.Params().Fields
	hmmtest.Near(t, "rates", fields["rates"].Values, []float64{12, 2}, 1e-12)
	hmmtest.Near(t, "slopes", fields[emission.Slopes].Values, []float64{math.Ln2, -math.Ln2}, 1e-12)
	hmmtest.Near(t, "transitions", m.Transition.Values, []float64{0.5, 0.5, 0.5, 0.5}, 1e-12)
}
