package emission

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/numeric"
)

// Gamma is a distribution of positive numbers, skewed to the right.
const Gamma Type = "gamma"

var gammaFamily = Family{
	Type:    Gamma,
	Title:   "Gamma",
	Suits:   "positive values",
	Support: positives,
	Parameters: []*Parameter{positiveLocation("means"), {
		Name: "shapes", Extent: PerColumn, Role: Spread, Domain: shapeDomain,
		initial: 1, coordinate: inverseRoot(minShape, maxShape),
	}},
	InMixed:    true,
	TakesZeros: true,
	glm:        &gammaGLM,
	build:      univariate{scalar: gamma{}, terms: []term{math.Log}}.build,
}

// gamma emits a positive number with variance mean²/shape:
//
//	p(x) = (shape/mean)^shape · x^(shape−1) · exp(−shape·x/mean) / Γ(shape)
type gamma struct{}

func (gamma) addLogDensity(params []float64, columns [][]float64, from int, out []float64) {
	const largeShape = 1e4 // where the terms of the plain formula, which is ten times faster, cancel digits that matter
	mean, shape := params[0], params[1]
	constant := math.Log(shape) - numeric.StirlingRemainder(shape) // shape·log shape − shape − log Γ(shape)
	if shape < largeShape {
		work := borrow(2)
		defer work.release()
		work.cells[0], work.cells[1] = -shape/mean, shape-1
		kernel.AddLinear(out, columns, from, work.cells)
		kernel.AddNormal(out, columns[0][from:], 0, 0, constant+shape*(1-math.Log(mean))) // a constant, where x is observed
		return
	}
	for i, x := range columns[0][from:][:len(out)] {
		if !math.IsNaN(x) {
			out[i] += constant - columns[1][from+i] - shape*gammaDeviance(x, mean)
		}
	}
}

// gammaDeviance is x/mean − 1 − log(x/mean), kept finite.
func gammaDeviance(x, mean float64) float64 {
	const farthest = 1e200
	return numeric.Deviance(1, max(1/farthest, min(x/mean, farthest)), min((x-mean)/mean, farthest))
}

// fit takes the weighted mean, and then the shape that the mean deviance about it implies.
func (gamma) fit(params []float64, x sample, c constraints) {
	const tiny = 1e-8 // a deviance under which the difference of logs has lost more digits than its series does
	// The geometric mean is a lower bound, which survives the cancellation in moments about a far start.
	mean := clampPositive(max(x.mean, math.Exp(x.means[1])))
	deviance := math.Log(mean) - x.means[1]
	if deviance < tiny {
		deviance = x.variances[0] / mean / mean / 2
	}
	oldMean := params[0]
	remainder, _ := numeric.DigammaRemainder(params[1])
	c.set(params, 0, clampPositive(c.blend(oldMean, mean, x.mass)))
	deviance = c.blend(gammaDeviance(oldMean, params[0])-remainder, gammaDeviance(mean, params[0])+min(deviance, 1/minShape), x.mass)
	c.set(params, 1, likeliestShape(deviance))
}

// likeliestShape solves log shape − ψ(shape) = deviance by Newton's method on the reciprocal, from a close
// approximation: Minka, "Estimating a Gamma distribution" (2002).
func likeliestShape(deviance float64) float64 {
	s := max(0.5/maxShape, min(deviance, 1/minShape))
	shape := (3 - s + math.Sqrt((s-3)*(s-3)+24*s)) / (12 * s)
	for range 4 {
		remainder, slope := numeric.DigammaRemainder(shape)
		shape = 1 / (1/shape + (remainder+s)/(slope*shape*shape))
	}
	return clampShape(shape)
}

// tails uses that the incomplete gamma function is a limit of the incomplete beta function.
func (gamma) tails(params []float64, x float64) (lower, upper float64) {
	const limit = 1e140
	mean, shape := params[0], params[1]
	switch z := shape * (x / mean); {
	case z < 1/limit: // the first term of the series is all of it
		lower = math.Exp(shape*(math.Log(shape)+math.Log(x)-math.Log(mean)) - numeric.LogFactorial(shape))
		return lower, 1 - lower
	case z > 10*maxShape:
		return 1, 0
	default:
		upper, lower = numeric.BetaTails(limit, shape, 1, z/limit, shape*((x-mean)/mean))
		return lower, upper
	}
}

func (gamma) moments(params []float64) (float64, float64) {
	return params[0], params[0] * (params[0] / params[1])
}

func (gamma) draw(params []float64, random *rand.Rand) float64 {
	return params[0] * distuv.Gamma{Alpha: params[1], Beta: params[1], Src: random}.Rand()
}
