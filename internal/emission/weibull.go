package emission

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/numeric"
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
	glm:         &weibullGLM,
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

// hazards fills a scratch of twice the length of the logs with z and eᶻ, for z up to a ceiling. A missing cell has z = 0.
func hazards(work *scratch, params, logs []float64, ceiling float64) (z, cumulative []float64) {
	z = work.cells[:len(logs)]
	kernel.Centre(z, logs, math.Log(params[0]))
	floats.Scale(params[1], z)
	kernel.Clamp(z, -math.MaxFloat64, ceiling)
	return z, exponentials(work.cells[len(logs):], z)
}

func (weibull) addLogDensity(params []float64, columns [][]float64, from int, out []float64) {
	const ceiling = 600 // at which a sum over any number of rows is still finite
	logs, work := columns[1][from:][:len(out)], borrow(2*len(out))
	defer work.release()
	z, cumulative := hazards(work, params, logs, ceiling)
	work.add(out, multiple{-1, logs}, multiple{1, z}, multiple{-1, cumulative})
	kernel.AddNormal(out, logs, 0, 0, math.Log(params[1])) // a constant, where x is observed
}

// sumsCeiling bounds z in the sums. A row that a state rules out still has a weight near kernel.Epsilon, which eᶻ must not make up for.
const sumsCeiling = 100

// addHazardSums adds the weighted sums of eᶻ, z·eᶻ and z²·eᶻ. With the moments of the logs, they give the
// gradient and the Hessian of the likelihood at the present parameters.
func addHazardSums(params []float64, columns [][]float64, from int, weights, sums []float64) {
	logs, work := columns[1][from:][:len(weights)], borrow(2*len(weights))
	defer work.release()
	_, weighted := hazards(work, params, logs, sumsCeiling)
	kernel.Deviate(weighted, weighted, weights, weighted, 0)
	total, first, second := kernel.Moments(weighted, logs, math.Log(params[0]))
	sums[0] += total
	sums[1] += params[1] * first
	sums[2] += params[1] * params[1] * second
}

// cumulants describes K(a), the log of the weighted mean of exp(a·z), by its value and derivatives at 0 and at 1.
type cumulants struct {
	mean, variance             float64 // K′(0) and K″(0)
	value                      float64 // K(1)
	tiltedMean, tiltedVariance float64 // K′(1) and K″(1)
}

// weibullCumulants blends a sample with the earlier rows of an online update, which have the moments of the Gumbel distribution.
func weibullCumulants(params []float64, x sample, c constraints) (k cumulants) {
	shape := params[1]
	own := shape * (x.means[1] - math.Log(params[0]))
	k.mean = c.blend(gumbelMean, own, x.mass)
	k.variance = c.blend(gumbelVariance+(gumbelMean-k.mean)*(gumbelMean-k.mean), shape*shape*x.variances[1]+(own-k.mean)*(own-k.mean), x.mass)
	hazard := c.blend(1, x.sums[0]/x.mass, x.mass)
	k.tiltedMean = c.blend(1+gumbelMean, x.sums[1]/x.mass, x.mass) / hazard
	second := c.blend(gumbelVariance+gumbelMean*(2+gumbelMean), x.sums[2]/x.mass, x.mass) / hazard
	k.tiltedVariance = max(0, second-k.tiltedMean*k.tiltedMean)
	k.value = math.Log(hazard) + max(0, k.tiltedMean-sumsCeiling) // what the ceiling took off
	return k
}

// fit takes one guarded Newton step. If the shape is multiplied by a, the best scale adds K(a)/(a·shape) to its log.
func (weibull) fit(params []float64, x sample, c constraints) {
	const far = 20 // a mean of z beyond which the sums rest on the bounds of eᶻ; at the maximum it is from −1 to 0
	logScale, shape, k := math.Log(params[0]), params[1], weibullCumulants(params, x, c)
	greatest := clampShape(gumbelReciprocal(c.leastSpread())) / shape
	a, cumulant := 1.0, max(k.value, k.mean)
	switch {
	case c.fixed[1]:
	case c.fixed[0]:
		hazard := math.Exp(min(k.value, sumsCeiling))
		step := (1 + k.mean - hazard*k.tiltedMean) / (1 + hazard*(k.tiltedVariance+k.tiltedMean*k.tiltedMean))
		a = min(1+step/(1+math.Abs(step)), greatest)
	case math.Abs(k.mean) > far: // begin again from the moments of the logs
		a = min(gumbelReciprocal(math.Sqrt(k.variance)), greatest)
		cumulant = a*k.mean - gumbelMean
	default:
		a, cumulant = k.step(greatest)
	}
	c.set(params, 1, clampShape(a*shape))
	c.set(params, 0, clampPositive(math.Exp(logScale+cumulant/(a*shape))))
}

// step estimates the best factor a, up to a greatest, and K(a). The best solves a·(K′(a) − K′(0)) = 1, and Newton's
// method in logs takes the difference to be a power of a.
//
// That fails if a few large values make up the sums: K is then nearly two straight lines, and the best a lies a little before their corner.
func (k cumulants) step(greatest float64) (a, cumulant float64) {
	const (
		minSlope     = 1e-12 // where rounding has taken all of it, as in a state on one value
		beforeCorner = 0.7
	)
	slope := max(k.tiltedMean-k.mean, minSlope)
	power := 1 + k.tiltedVariance/slope
	a = min(math.Pow(slope, -1/power), greatest)
	if least := beforeCorner * min((k.tiltedMean-k.value)/slope, 1); a < least {
		a = min(least, greatest)
		bulk, few := a*k.mean+a*a*k.variance/2, k.value+(a-1)*k.tiltedMean
		return a, min(numeric.LogAdd(bulk, few), a*k.value) // K is convex, so it lies under its chord
	}
	cumulant = k.value + (a-1)*k.mean + slope*(math.Pow(a, power)-1)/power
	return a, max(cumulant, a*k.mean) // and above its tangent
}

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
