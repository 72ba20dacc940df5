package main

import (
	"math"
	"slices"

	"github.com/hmmd/hmmd/api"
)

// variant starts a richer model from a Gaussian problem's own. The data is nearly that of the plain model,
// which serves because the cost of an update hardly depends on the fit.
type variant func(*problem)

func richer(b *bench) {
	var shapes []shape
	for _, rows := range []int{500, 100_000} {
		for _, s := range []shape{
			{name: "Gaussian, width 1"},
			{name: "Student-t, width 1", variant: student},
			{name: "mixture of 3, width 1", variant: mixture},
			{name: "autoregression of order 2, width 1", variant: autoregression},
			{name: "dwell times of size 4, width 1", variant: dwell},
			{name: "mixed, width 3", width: 3, variant: mixed},
			{name: "full, width 4", family: "full", width: 4},
			{name: "tied, width 4", family: "full", width: 4, variant: tied},
			{name: "Student-t, width 4", family: "full", width: 4, variant: student},
			{name: "mixture of 3, width 4", family: "full", width: 4, variant: mixture},
			{name: "autoregression of order 2, width 4", family: "full", width: 4, variant: autoregression},
		} {
			s.states, s.rows = 4, rows
			shapes = append(shapes, s)
		}
	}
	for _, rows := range []int{500, 100_000} {
		shapes = append(shapes, shape{name: "Gaussian, width 1", states: 3, rows: rows},
			shape{name: "two transition covariates, width 1", states: 3, rows: rows, variant: transitionCovariates})
	}
	b.compareShapes(shapes...)
}

func (p *problem) constant(value float64, dimensions ...int) api.Tensor {
	return p.tensor(func(int, int) float64 { return value }, dimensions...)
}

func student(p *problem) {
	own, degrees := p.model.Emission.Fields, p.constant(8)
	if p.family == "diagonal" {
		degrees = p.constant(8, p.width)
	}
	p.model.EmissionType = api.EmissionTypeStudentT
	p.model.Emission.Fields = map[string]api.Tensor{"means": own["means"], "scales": own["covariances"], "degrees_of_freedom": degrees}
}

func tied(p *problem) {
	e := &p.model.Emission
	e.CovarianceType = api.CovarianceTypeTied
	e.Fields["covariances"] = api.Tensor{Shape: []int{p.width, p.width}, Values: e.Fields["covariances"].Values[:p.width*p.width]}
}

func mixture(p *problem) {
	const components = 3
	e := &p.model.Emission
	for name, spacing := range map[string]float64{"means": 1, "covariances": 0} {
		own := e.Fields[name]
		size := len(own.Values) / p.states
		entry := func(state, i int) float64 { return own.Values[state*size+i%size] + spacing*float64(i/size-1) }
		e.Fields[name] = p.tensor(entry, append([]int{components}, own.Shape[1:]...)...)
	}
	e.NComponents, e.Fields["weights"] = components, p.constant(1.0/components, components)
}

func autoregression(p *problem) {
	e := &p.model.Emission
	e.AROrder = 2
	e.Fields = map[string]api.Tensor{"intercepts": e.Fields["means"], "coefficients": p.constant(0.01, p.width, e.AROrder, p.width), "covariances": e.Fields["covariances"]}
}

func dwell(p *problem) {
	p.options = fields{"dwell": "negative_binomial"}
	p.model.Dwell = &api.DwellTimes{Means: p.constant(1 / p.moveProbability()).Values, Sizes: slices.Repeat([]int{4}, p.states)}
	for state, row := range p.model.Transition {
		row[state] = 0
		for to := range row {
			row[to] /= p.moveProbability()
		}
	}
}

func transitionCovariates(p *problem) {
	covariates := map[string][][]float64{"x": {nil}, "y": {nil}}
	for row := range p.rows {
		covariates["x"][0] = append(covariates["x"][0], math.Sin(float64(row)))
		covariates["y"][0] = append(covariates["y"][0], math.Cos(float64(row)/7))
	}
	p.options = fields{"transition_covariates": []string{"x", "y"}, "covariates": covariates}
}

// mixed rounds the second of three columns to a count, and the third to a flag.
func mixed(p *problem) {
	for row := range slices.Chunk(p.cells, p.columns) {
		row[1], row[2] = math.Round(math.Abs(row[1])), math.Mod(math.Round(math.Abs(row[2])), 2)
	}
	means := p.tensor(func(state, _ int) float64 { return p.model.Emission.Fields["means"].Values[state*p.width] }, 1)
	p.model.EmissionType, p.options = api.EmissionTypeMixed, fields{"column_types": []string{"gaussian", "poisson", "discrete"}}
	p.model.Emission = api.Emission{Columns: []api.Column{
		{EmissionType: api.EmissionTypeGaussian, Fields: map[string]api.Tensor{"means": means, "covariances": p.constant(9, 1)}},
		{EmissionType: api.EmissionTypePoisson, Fields: map[string]api.Tensor{"rates": means}},
		{EmissionType: api.EmissionTypeDiscrete, Symbols: api.Symbols{"0", "1"}, Fields: map[string]api.Tensor{"probabilities": p.constant(0.5, 2)}},
	}}
}
