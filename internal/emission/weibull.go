package emission

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/kernel"
)

// Weibull is a distribution of positive numbers whose hazard is a power of the value.
const Weibull Type = "weibull"

var weibullFamily = Family{
	Type:    Weibull,
	Title:   "Weibull",
	Suits:   "lifetimes, speeds and step lengths",
	Support: positives,
	Parameters: []*Parameter{positiveLocation("scales"), {
		Name: "shapes", Extent: PerColumn, Role: Spread, Domain: shapeDomain,
		initial: 1, coordinate: coordinate{gumbelReciprocal, func(y float64) float64 { return clampShape(gumbelReciprocal(y)) }},
	}},
	InMixed:     true,
	TakesZeros:  true,
	NewtonSteps: true,
	build:       univariate{scalar: weibull{}, terms: []term{math.Log}, sums: 3, addSums: addHazardSums}.build,
}

// weibull emits a positive number. With z = shape·log(x/scale), so that eᶻ is the cumulative hazard,
//
//	p(x) = (shape/x) · exp(z − eᶻ)
//
// Whatever the parameters, z has the standard Gumbel distribution of a minimum.
type weibull struct{}

// The mean and the variance of z.
const gumbelMean, gumbelVariance = -0.5772156649015329, math.Pi * math.Pi / 6

// gumbelReciprocal turns a shape into the standard deviation of log x, and back.
func gumbelReciprocal(x float64) float64 { return math.Sqrt(gumbelVariance) / math.Abs(x) }

// hazards fills a scratch of twice the length of the logs with −z and eᶻ, for z up to a ceiling. A missing cell has z = 0.
func hazards(work *scratch, params, logs []float64, ceiling float64) (negated, cumulative []float64) {
	negated, cumulative = work.cells[:len(logs)], work.cells[len(logs):]
	kernel.Centre(negated, logs, math.Log(params[0]))
	floats.Scale(-params[1], negated)
	kernel.ExpOfNegated(cumulative, negated, ceiling)
	return negated, cumulative
}

func (weibull) addLogDensity(params []float64, columns [][]float64, from int, out []float64) {
	const ceiling = 600 // at which a sum over any number of rows is still finite
	logs, work := columns[1][from:][:len(out)], borrow(2*len(out))
	defer work.release()
	negated, cumulative := hazards(work, params, logs, ceiling)
	work.add(out, multiple{-1, logs}, multiple{-1, negated}, multiple{-1, cumulative})
	kernel.AddNormal(out, logs, 0, 0, math.Log(params[1])) // a constant, where x is observed
}

// addHazardSums adds the weighted sums of eᶻ, z·eᶻ and z²·eᶻ. With the moments of the logs, they give the
// gradient and the Hessian of the likelihood at the present parameters.
func addHazardSums(params []float64, columns [][]float64, from int, weights, sums []float64) {
	const ceiling = 100 // a row that a state rules out still has a weight near kernel.Epsilon, which eᶻ must not make up for
	logs, work := columns[1][from:][:len(weights)], borrow(2*len(weights))
	defer work.release()
	_, weighted := hazards(work, params, logs, ceiling)
	kernel.Deviate(weighted, weighted, weights, weighted, 0)
	total, first, second := kernel.Moments(weighted, logs, math.Log(params[0]))
	sums[0] += total
	sums[1] += params[1] * first
	sums[2] += params[1] * params[1] * second
}

// fit takes one Newton step in the log of the shape, with the scale at its best for that shape.
//
// Let K(a) be the log of the mean of exp(a·z). If the shape is multiplied by a, the best scale adds K(a)/(a·shape) to its log,
// and the best a solves a·(K′(a) − K′(0)) = 1. The statistics give K and two derivatives at 1. The step takes K′(a) − K′(0)
// to be a power of a, which holds both when the shape is far too small and when it is far too large.
func (weibull) fit(params []float64, x sample, c constraints) {
	const hopeless = 20 // a K(1) beyond which the sums rest on a few rows, or on the bounds of eᶻ
	logScale, shape := math.Log(params[0]), params[1]
	// The earlier rows of an online update have the moments of the Gumbel distribution.
	mean := c.blend(gumbelMean, shape*(x.means[1]-logScale), x.mass)
	hazard := c.blend(1, x.sums[0]/x.mass, x.mass)
	first := c.blend(1+gumbelMean, x.sums[1]/x.mass, x.mass)
	second := c.blend(gumbelVariance+gumbelMean*(2+gumbelMean), x.sums[2]/x.mass, x.mass)
	greatest := clampShape(gumbelReciprocal(c.leastSpread()))
	switch {
	case c.fixed[0]:
		step := (1 + mean - first) / (1 + second)
		c.set(params, 1, clampShape(min(shape*(1+step/(1+math.Abs(step))), greatest)))
	case c.fixed[1]:
		params[0] = clampPositive(math.Exp(logScale + max(math.Log(hazard), mean)/shape))
	case c.priorWeight == 0 && !(math.Abs(math.Log(hazard)) < hopeless): // begin again from the moments of the logs
		params[1] = clampShape(min(gumbelReciprocal(math.Sqrt(x.variances[1])), greatest))
		params[0] = clampPositive(math.Exp(x.means[1] - gumbelMean/params[1]))
	default:
		slope := max(first/hazard-mean, minSlope)
		power := 1 + max(0, second/hazard-(first/hazard)*(first/hazard))/slope
		params[1] = clampShape(min(shape*math.Pow(slope, -1/power), greatest))
		a := params[1] / shape
		cumulant := math.Log(hazard) + (a-1)*mean + slope*(math.Pow(a, power)-1)/power
		params[0] = clampPositive(math.Exp(logScale + max(cumulant, a*mean)/params[1])) // by Jensen's inequality
	}
}

// minSlope stands for K′(1) − K′(0) where rounding has taken all of it, as it has in a state on one value.
const minSlope = 1e-12

func (weibull) tails(params []float64, x float64) (lower, upper float64) {
	hazard := math.Exp(params[1] * (math.Log(x) - math.Log(params[0])))
	return -math.Expm1(-hazard), math.Exp(-hazard)
}

// moments uses that E[Xⁿ] = scaleⁿ·Γ(1 + n/shape).
func (weibull) moments(params []float64) (float64, float64) {
	const (
		largeShape = 1e4                // where the difference of log-gammas has lost more digits than its series does
		zeta3      = 1.2020569031595942 // Apéry's constant
	)
	scale, shape := params[0], params[1]
	once, _ := math.Lgamma(1 + 1/shape)
	twice, _ := math.Lgamma(1 + 2/shape)
	logRatio := twice - 2*once
	if shape > largeShape {
		logRatio = (gumbelVariance - 2*zeta3/shape) / (shape * shape)
	}
	return momentsFromLogs(math.Log(scale)+once, logRatio)
}

func (weibull) draw(params []float64, random *rand.Rand) float64 {
	return clampPositive(params[0] * math.Pow(random.ExpFloat64(), 1/params[1]))
}
