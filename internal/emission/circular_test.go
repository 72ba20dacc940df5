package emission_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/integrate"
	"gonum.org/v1/gonum/integrate/quad"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/hmmtest"
)

func twoAngles(t *testing.T, family emission.Type, means, concentrations []float64) *emission.Emission {
	return load(t, emission.Params{Spec: emission.Spec{Type: family}, Fields: map[string]emission.Tensor{
		"means": {Shape: []int{2, 1}, Values: means}, "concentrations": {Shape: []int{2, 1}, Values: concentrations},
	}})
}

var concentrations = map[emission.Type][][]float64{
	emission.VonMises:      {{0, 1e-9}, {0.3, 19.9}, {20.1, 700}, {1e4, 1e5}},
	emission.WrappedCauchy: {{0, 1e-9}, {0.3, 0.9}, {0.99, 0.5}},
}

func TestAMixtureOfAnglesAcrossTheCutHasItsMomentsAndQuantiles(t *testing.T) {
	weights := []float64{0.3, 0.7}
	for family, pairs := range concentrations {
		for _, pair := range pairs {
			e := twoAngles(t, family, []float64{3, -3.1}, pair)
			first, second, marginal := e.Curve(0, 0, 0), e.Curve(1, 0, 0), e.Marginals()[0]
			mean, variance := marginal.Moments(weights)
			integral := func(of func(float64) float64, to float64) float64 {
				return quad.Fixed(func(x float64) float64 {
					return of(x-mean) * (weights[0]*first.Density(x) + weights[1]*second.Density(x))
				}, mean-math.Pi, to, 6000, nil, 0)
			}
			hmmtest.Near(t, "moments", []float64{integral(math.Sin, mean+math.Pi), 2 - 2*integral(math.Cos, mean+math.Pi)}, []float64{0, variance}, 1e-9)
			for _, level := range []float64{1e-6, 0.2, 0.5, 0.999} {
				hmmtest.Near(t, "level", []float64{integral(func(float64) float64 { return 1 }, marginal.Quantile(weights, level))}, []float64{level}, 1e-9)
			}
		}
	}
}

func TestAPlotOfAnglesGoesOnceRoundTheCircle(t *testing.T) {
	e := twoAngles(t, emission.VonMises, []float64{math.Pi, 5}, []float64{400, 0.5})
	for _, bounds := range [][2]*float64{{nil, nil}, {new(0.0), new(2 * math.Pi)}} {
		x, densities, err := e.Plot(nil, 0, bounds[0], bounds[1])
		hmmtest.OK(t, err)
		hmmtest.Near(t, "width and areas", []float64{x[len(x)-1] - x[0], integrate.Trapezoidal(x, densities[0]), integrate.Trapezoidal(x, densities[1])},
			[]float64{2 * math.Pi, 1, 1}, 0.01)
	}
}

func TestTheDistanceBetweenAnglesIsItsIntegral(t *testing.T) {
	for family, pairs := range concentrations {
		for _, pair := range pairs {
			e := twoAngles(t, family, []float64{3.13, -3.14}, pair)
			first, second := e.Curve(0, 0, 0), e.Curve(1, 0, 0)
			rows, err := e.Bind(nil, hmmtest.Table([]float64{0}), nil)
			hmmtest.OK(t, err)
			overlap := quad.Fixed(func(x float64) float64 { return math.Sqrt(first.Density(x) * second.Density(x)) }, 0, 2*math.Pi, 6000, nil, 0)
			hmmtest.Near(t, string(family), []float64{e.Distances(rows)(0, 1)}, []float64{-math.Log(overlap)}, 1e-9)
		}
	}
}
