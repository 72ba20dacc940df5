package emission

import (
	"math"
	"math/rand/v2"

	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/numeric"
)

// LogNormal is the distribution of a positive number whose logarithm is Gaussian.
const LogNormal Type = "log_normal"

var logNormalFamily = Family{
	Type:    LogNormal,
	Title:   "Log-normal",
	Suits:   "positive values with a long tail",
	Support: positives,
	Parameters: []*Parameter{{
		Name: "log_means", Extent: PerColumn, Role: Location, Domain: Domain{Real, -maxLog, maxLog, "is beyond ±1000"},
		linked:     true,
		coordinate: coordinate{func(x float64) float64 { return x }, func(y float64) float64 { return max(-maxLog, min(y, maxLog)) }},
	}, {
		Name: "log_standard_deviations", Extent: PerColumn, Role: Spread,
		Domain:  Domain{Positive, minLogDeviation, maxLog, "is not between 1e-50 and 1000"},
		initial: 1, coordinate: coordinate{math.Abs, clampLogDeviation},
	}},
	InMixed:    true,
	TakesZeros: true,
	glm:        &logNormalGLM,
	build:      univariate{scalar: logNormal{}, terms: []term{math.Log}, bhattacharyya: logNormalDistance}.build,
}

// maxLog is beyond the logarithm of any float64.
const minLogDeviation, maxLog = 1e-50, 1000

func clampLogDeviation(x float64) float64 { return max(minLogDeviation, min(math.Abs(x), maxLog)) }

// logNormal emits a positive number whose log has the mean μ and the standard deviation σ:
//
//	p(x) = exp(−(log x − μ)²/(2σ²)) / (x·σ·√(2π))
type logNormal struct{}

func (logNormal) addLogDensity(params []float64, columns [][]float64, from int, out []float64) {
	mu, sigma, logs := params[0], params[1], columns[1][from:]
	kernel.AddNormal(out, logs, 1/(math.Sqrt2*sigma), mu, -math.Log(sqrtTwoPi*sigma))
	work := borrow(0)
	defer work.release()
	work.add(out, multiple{-1, logs})
}

func (logNormal) fit(params []float64, x sample, c constraints) {
	oldMu, oldSigma := params[0], params[1]
	c.set(params, 0, c.blend(oldMu, x.means[1], x.mass))
	oldShift, shift := oldMu-params[0], x.means[1]-params[0]
	variance := c.blend(oldSigma*oldSigma+oldShift*oldShift, x.variances[1]+shift*shift, x.mass)
	c.set(params, 1, clampLogDeviation(math.Sqrt(variance)))
}

func (logNormal) tails(params []float64, x float64) (lower, upper float64) {
	return numeric.NormalTails((math.Log(x) - params[0]) / params[1])
}

func (logNormal) moments(params []float64) (float64, float64) {
	mu, sigma := params[0], params[1]
	return momentsFromLogs(mu+sigma*sigma/2, sigma*sigma)
}

func (logNormal) draw(params []float64, random *rand.Rand) float64 {
	return clampPositive(math.Exp(params[0] + params[1]*random.NormFloat64()))
}

// logNormalDistance is that of the logs, since a change of variable leaves the distance as it is.
func logNormalDistance(a, b []float64) float64 {
	return normalDistance(normal{a[0], a[1] * a[1]}, normal{b[0], b[1] * b[1]})
}
