package model_test

import (
	"math"
	"strings"
	"testing"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/model"
)

func TestARoundedRowIsRenormalisedWithAWarning(t *testing.T) {
	p := hmmtest.Seeded(1).Model(hmmtest.Scalar, 2, 0)
	p.Transition[1] = []float64{0.33, 0.66}
	m, warnings, err := model.New(p)
	hmmtest.OK(t, err)
	hmmtest.Near(t, "row", m.Transition.Row(1), []float64{1.0 / 3, 2.0 / 3}, 1e-15)
	if len(warnings) != 1 || !strings.Contains(warnings[0].Message, "transition[1]") {
		t.Errorf("got the warnings %v, want one about transition[1]", warnings)
	}
}

func TestAnInvalidModelIsRefusedByName(t *testing.T) {
	type change = func(*model.Params)
	set := func(field string, i int, value float64) change {
		return func(p *model.Params) { hmmtest.Block(p.Emission, field, 1)[i] = value }
	}
	for _, c := range []struct {
		family  hmmtest.Family
		change  change
		mention string
	}{
		{hmmtest.Scalar, func(p *model.Params) { p.Start = nil }, "start must have"},
		{hmmtest.Scalar, func(p *model.Params) { p.Start = []float64{0.5, 0.48} }, "start sums to 0.98"},
		{hmmtest.Scalar, func(p *model.Params) { p.Start[1] = math.NaN() }, "start[1]"},
		{hmmtest.Scalar, func(p *model.Params) { p.Transition = p.Transition[:1] }, "transition has 1 row,"},
		{hmmtest.Scalar, func(p *model.Params) { p.Transition[1] = nil }, "transition[1] has 0 entries"},
		{hmmtest.Scalar, func(p *model.Params) { p.Transition[1] = []float64{1.1, -0.1} }, "transition[1][1]"},
		{hmmtest.Scalar, func(p *model.Params) { delete(p.Emission.Fields, "means") }, "emission.means is required"},
		{hmmtest.Scalar, func(p *model.Params) { p.Emission.Fields["rates"] = emission.Tensor{} }, "emission.rates is not a field"},
		{hmmtest.Scalar, set("means", 0, math.Inf(1)), "emission.means[1]"},
		{hmmtest.Scalar, set("covariances", 0, 0), "emission.covariances[1]"},
		{hmmtest.Diagonal, set("covariances", 1, -1), "emission.covariances[1][1]"},
		{hmmtest.Diagonal, func(p *model.Params) { p.Emission.Covariance = emission.Full }, "shape 2×2, not 2×2×2"},
		{hmmtest.Full, set("covariances", 1, 9), "emission.covariances[1] is not symmetric"},
		{hmmtest.Full, set("covariances", 8, 1e-9), "emission.covariances[1] is not positive definite"},
		{hmmtest.Discrete, set("probabilities", 0, 2), "emission.probabilities[1] sums to"},
		{hmmtest.Discrete, func(p *model.Params) { p.Emission.Symbols[1] = "0" }, `symbols lists "0" twice`},
		{hmmtest.Discrete, func(p *model.Params) { p.Emission.Symbols = nil }, "symbols"},
		{hmmtest.Poisson, set("rates", 0, -1), "emission.rates[1]"},
		{hmmtest.NegativeBinomial, set("means", 0, -1), "emission.means[1][0]"},
		{hmmtest.NegativeBinomial, set("sizes", 1, 0), "emission.sizes[1][1]"},
		{hmmtest.Multinomial, set("probabilities", 2, -0.1), "emission.probabilities[1][2]"},
		{hmmtest.Student, set("degrees_of_freedom", 0, 0), "emission.degrees_of_freedom[1]"},
		{hmmtest.Student, set("scales", 0, -1), "emission.scales[1] is not positive definite"},
		{hmmtest.Tied, func(p *model.Params) { p.Emission.Fields["covariances"].Values[0] = -1 }, "emission.covariances is not positive definite"},
		{hmmtest.Full.Mixture(2), set("weights", 0, 2), "emission.weights[1] sums to"},
		{hmmtest.Diagonal.Mixture(2), set("covariances", 3, 0), "emission.covariances[1]"},
		{hmmtest.Full.Mixture(2), func(p *model.Params) { p.Emission.Components = 3 }, "not 2×3×3×3"},
		{hmmtest.Scalar.Lagged(2), set("coefficients", 1, 1e200), "emission.coefficients[1]"},
		{hmmtest.Scalar.Lagged(2), func(p *model.Params) { p.Emission.Order = 1 }, "emission.coefficients has the shape"},
		{hmmtest.Mixed, set("columns[2].rates", 0, -1), "emission.columns[2].rates[1]"},
		{hmmtest.Mixed, set("columns[1].probabilities", 0, 2), "emission.columns[1].probabilities[1] sums to"},
		{hmmtest.Mixed, func(p *model.Params) { p.Emission.ColumnTypes[1].Symbols = nil }, "columns[1].symbols"},
		{hmmtest.Scalar.SemiMarkov(), func(p *model.Params) { p.Dwell.Means[1] = 0.5 }, "dwell.means[1]"},
		{hmmtest.Scalar.SemiMarkov(), func(p *model.Params) { p.Dwell.Sizes[1] = 65 }, "dwell.sizes[1]"},
		{hmmtest.Scalar.SemiMarkov(), func(p *model.Params) { p.Dwell.Sizes = nil }, "dwell needs"},
		{hmmtest.Scalar.SemiMarkov(), func(p *model.Params) { p.Transition[1] = []float64{0.5, 0.5} }, "transition[1][1] must be 0"},
	} {
		p := hmmtest.Seeded(1).Model(c.family, 2, 0)
		c.change(&p)
		_, _, err := model.New(p)
		hmmtest.Refused(t, err, fault.InvalidModel, c.mention)
	}
}
