package emission

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hmmd/hmmd/internal/numeric"
)

// Poisson is the distribution of counts whose variance equals their mean.
const Poisson Type = "poisson"

var poissonFamily = Family{
	Type:    Poisson,
	Title:   "Poisson",
	Suits:   "counts",
	Support: counts,
	Parameters: []*Parameter{{
		Name: "rates", Extent: PerColumn, Role: Location, Domain: Domain{NonNegative, 0, math.MaxFloat64, "is negative"},
		initial: 1, coordinate: coordinate{math.Sqrt, func(y float64) float64 { return y * y }},
	}},
	InMixed: true,
	Wider:   NegativeBinomial,
	glm:     &poissonGLM,
	build:   univariate{scalar: poisson{}, terms: []term{poissonTerm}, tabulated: true, bhattacharyya: poissonDistance}.build,
}

// poisson emits a count: log p(x) = x·log rate − rate − log x!
type poisson struct{}

// largeCount is where the terms of the plain formula begin to cancel digits that matter.
const largeCount = 1000

func poissonTerm(count float64) float64 {
	if count < largeCount {
		return numeric.LogFactorial(count)
	}
	return numeric.StirlingRemainder(count)
}

func (poisson) addLogDensity(params []float64, columns [][]float64, from int, out []float64) {
	rate, logRate, counts, terms := params[0], numeric.Log(params[0]), columns[0][from:], columns[1][from:]
	for i := range out {
		switch count := counts[i]; {
		case count == 0:
			out[i] -= rate
		case count < largeCount:
			out[i] += count*logRate - rate - terms[i]
		default:
			out[i] -= numeric.Deviance(count, rate, rate-count) + terms[i]
		}
	}
}

func (poisson) fit(params []float64, x sample, c constraints) {
	c.set(params, 0, c.blend(params[0], x.mean, x.mass))
}

func (poisson) tails(params []float64, x float64) (float64, float64) {
	return countTails(params[0], math.Inf(1), x)
}

func (poisson) moments(params []float64) (float64, float64) { return params[0], params[0] }

func (poisson) draw(params []float64, random *rand.Rand) float64 {
	return drawPoisson(random, params[0])
}

func poissonDistance(a, b []float64) float64 {
	gap := math.Sqrt(a[0]) - math.Sqrt(b[0])
	return gap * gap / 2
}

func drawPoisson(random *rand.Rand, rate float64) float64 {
	switch {
	case rate > 1e10: // gonum's test of acceptance cancels, and the skewness is under 1e-5
		return math.Round(rate + math.Sqrt(rate)*random.NormFloat64())
	case rate >= 10 && rate < 20: // from 10 on gonum never draws 0, which is still likely enough to be missed
		return drawPoisson(random, rate/2) + drawPoisson(random, rate/2)
	}
	return distuv.Poisson{Lambda: rate, Src: random}.Rand()
}
