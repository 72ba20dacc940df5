package emission

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/numeric"
)

// Beta is a distribution of shares, which lie strictly between 0 and 1.
const Beta Type = "beta"

var betaFamily = Family{
	Type:    Beta,
	Title:   "Beta",
	Suits:   "shares",
	Support: shares,
	Parameters: []*Parameter{{
		Name: "means", Extent: PerColumn, Role: Location,
		Domain:     Domain{Positive, minShare, maxShare, "is not strictly between 0 and 1"},
		coordinate: coordinate{shareToLogit, logitToShare},
	}, {
		Name: "precisions", Extent: PerColumn, Role: Spread,
		Domain:  Domain{Positive, minShape, maxShape, "is not between 1e-6 and 1e100"},
		initial: 2, coordinate: inverseRoot(minShape, maxShape),
	}},
	InMixed: true,
	glm:     &betaGLM,
	build:   univariate{scalar: beta{}, terms: []term{math.Log, func(x float64) float64 { return math.Log1p(-x) }}}.build,
}

const minShare, maxShare = 1e-300, 1 - 0x1p-53

var shares = Support{
	Name: "share", Min: minShare, Max: maxShare, Continuous: true,
	problem: "is not a share strictly between 0 and 1", advise: adviseOnShares, link: arcsineRoot,
}

func adviseOnShares(x float64, column []float64) string {
	const rounded = 1.5 // a share may come out a little over 1
	has := func(is func(x float64) bool) bool { return slices.ContainsFunc(column, is) }
	switch {
	case has(func(x float64) bool { return x < 0 || x > 100 }):
		return ""
	case has(func(x float64) bool { return x > rounded }):
		return "the column looks like percentages, so divide it by 100"
	case !has(func(x float64) bool { return x > 0 && x < 1 }):
		return "a column of 0 and 1 is for bernoulli"
	case x == 0 || x == 1:
		return "move each 0 and 1 inward by half the step to which the shares are rounded, or fit the counts behind them as multinomial"
	}
	return ""
}

// arcsineRoot is 2·arcsin √x, the scale on which the spread of a share does not depend on its mean.
func arcsineRoot(x float64) float64 { return 2 * math.Atan2(math.Sqrt(x), math.Sqrt(1-x)) }

func shareToLogit(x float64) float64 { return math.Log(x / (1 - x)) }
func logitToShare(y float64) float64 { return clampShare(1 / (1 + math.Exp(-y))) }
func clampShare(x float64) float64   { return max(minShare, min(x, maxShare)) }

// beta emits a share with variance mean·(1 − mean)/(1 + precision). With a = mean·precision and b = precision − a,
//
//	p(x) = x^(a−1) · (1 − x)^(b−1) / B(a, b)
//
// That is exp(betaConstant − precision·shareDeviance) / (x·(1 − x)), a form that holds up in a narrow state.
type beta struct{}

func betaConstant(mean, precision float64) float64 {
	a, b := mean*precision, (1-mean)*precision
	return math.Log(a) + math.Log1p(-mean) + numeric.StirlingRemainder(precision) - numeric.StirlingRemainder(a) - numeric.StirlingRemainder(b)
}

// shareDeviance is the Kullback-Leibler divergence of a Bernoulli distribution with the probability x from one with the mean.
func shareDeviance(x, mean float64) float64 {
	return numeric.Deviance(mean, x, x-mean) + numeric.Deviance(1-mean, 1-x, mean-x)
}

func (beta) addLogDensity(params []float64, columns [][]float64, from int, out []float64) {
	const largeShape = 1e4 // where the terms of the plain formula, which is ten times faster, cancel digits that matter
	mean, precision := params[0], params[1]
	a, b, constant := mean*precision, (1-mean)*precision, betaConstant(mean, precision)
	if min(a, b) < largeShape {
		work := borrow(2)
		defer work.release()
		work.cells[0], work.cells[1] = a-1, b-1
		kernel.AddLinear(out, columns[1:], from, work.cells)
		kernel.AddNormal(out, columns[0][from:], 0, 0, constant-a*math.Log(mean)-b*math.Log1p(-mean)) // a constant, where x is observed
		return
	}
	for i, x := range columns[0][from:][:len(out)] {
		if !math.IsNaN(x) {
			out[i] += constant - columns[1][from+i] - columns[2][from+i] - precision*shareDeviance(x, mean)
		}
	}
}

// betaStatistics are sufficient: the mean of some shares, and by how much the means of log x and log(1 − x) fall short of their values there.
type betaStatistics struct{ mean, low, high float64 }

// newBetaStatistics takes those of a sample together with c's earlier rows.
func newBetaStatistics(params []float64, x sample, c constraints) betaStatistics {
	const tiny = 1e-8 // of a log; a shortfall under it has lost more digits than its series does
	shortfall := func(log float64, term int) float64 {
		if gap := log - x.means[term]; gap > -tiny*log {
			return gap
		}
		return x.variances[term] / 2
	}
	// The geometric means are bounds, which survive the cancellation in moments about a far start.
	mean := clampShare(max(min(x.mean, -math.Expm1(x.means[2])), math.Exp(x.means[1])))
	s := betaStatistics{mean, shortfall(math.Log(mean), 1), shortfall(math.Log1p(-mean), 2)}
	if c.priorWeight == 0 {
		return s
	}
	old, precision := params[0], params[1]
	whole, _ := numeric.DigammaRemainder(precision)
	s.mean = clampShare(c.blend(old, mean, x.mass))
	blend := func(old, fresh, both, own float64) float64 {
		part, _ := numeric.DigammaRemainder(old * precision)
		return c.blend(whole-part+gammaDeviance(old, both), own+gammaDeviance(fresh, both), x.mass)
	}
	s.low, s.high = blend(old, mean, s.mean, s.low), blend(1-old, 1-mean, 1-s.mean, s.high)
	return s
}

// deviance is the mean of shareDeviance.
func (s betaStatistics) deviance(mean float64) float64 {
	return shareDeviance(s.mean, mean) + mean*s.low + (1-mean)*s.high
}

// logLikelihood is that of an average row, but for a constant.
func (s betaStatistics) logLikelihood(mean, precision float64) float64 {
	return betaConstant(mean, precision) - precision*s.deviance(mean)
}

// score gives the gradient of logLikelihood in the logit of the mean and the log of the precision, and Fisher's
// information in them: for the first, between them and for the second.
func (s betaStatistics) score(mean, precision float64) (gradient [2]float64, information [3]float64) {
	remainders := func(shape float64) (float64, float64) {
		shape = max(shape, 1/maxShape) // by which both have reached their limits
		rest, slope := numeric.DigammaRemainder(shape)
		return shape * rest, shape * shape * slope
	}
	other := 1 - mean
	a, b := mean*precision, other*precision
	restA, slopeA := remainders(a)
	restB, slopeB := remainders(b)
	rest, slope := remainders(precision)
	gradient[0] = a*other*(shareToLogit(s.mean)-shareToLogit(mean)-s.low+s.high) - other*restA + mean*restB
	gradient[1] = rest - restA - restB - precision*s.deviance(mean)
	return gradient, [3]float64{other*other*(a+slopeA) + mean*mean*(b+slopeB), other*slopeA - mean*slopeB, slopeA + slopeB - slope}
}

// fit climbs by Fisher scoring, from the old parameters or a guess, whichever is likelier. It keeps to the floor itself,
// since the best mean depends on the precision.
func (beta) fit(params []float64, x sample, c constraints) {
	const (
		maxSteps, maxStep = 100, 4
		settled           = 1e-7 // a step so short is taken unchecked, since its gain is lost in rounding, and is the last
	)
	s := newBetaStatistics(params, x, c)
	ceiling := max(minShape, min(math.Pow(c.leastSpread(), -2), maxShape))
	best := s.logLikelihood(params[0], params[1])
	try := func(mean, precision float64, unchecked bool) bool {
		trial := [2]float64{params[0], params[1]}
		c.set(trial[:], 0, mean)
		c.set(trial[:], 1, max(minShape, min(precision, ceiling)))
		value := s.logLikelihood(trial[0], trial[1])
		if !(value >= best || unchecked) {
			return false
		}
		best = value
		copy(params, trial[:])
		return true
	}
	try(s.mean, 0.5/s.deviance(s.mean), false)
	for range maxSteps {
		gradient, information := s.score(params[0], params[1])
		determinant := information[0]*information[2] - information[1]*information[1]
		u := (information[2]*gradient[0] - information[1]*gradient[1]) / determinant
		v := (information[0]*gradient[1] - information[1]*gradient[0]) / determinant
		switch {
		case c.fixed[0]:
			u, v = 0, gradient[1]/information[2]
		case c.fixed[1] || params[1] >= ceiling && v > 0:
			u, v = gradient[0]/information[0], 0
		}
		length := max(math.Abs(u), math.Abs(v))
		if !(length > 0 && length < math.Inf(1)) {
			return
		}
		part := min(1, maxStep/length)
		for !try(logitToShare(shareToLogit(params[0])+part*u), params[1]*math.Exp(part*v), length < settled) && part*length >= settled {
			part /= 2
		}
		if part*length < settled {
			return
		}
	}
}

func (beta) tails(params []float64, x float64) (lower, upper float64) {
	if x >= 1 {
		return 1, 0
	}
	mean, precision := params[0], params[1]
	return numeric.BetaTails(mean*precision, (1-mean)*precision, x, 1-x, precision*(mean-x))
}

func (beta) moments(params []float64) (float64, float64) {
	return params[0], params[0] * (1 - params[0]) / (1 + params[1])
}

// draw takes the ratio of two gamma variates, by their logs, since those of a small shape underflow.
func (beta) draw(params []float64, random *rand.Rand) float64 {
	logGamma := func(shape float64) float64 {
		return math.Log(distuv.Gamma{Alpha: shape + 1, Beta: 1, Src: random}.Rand()) - random.ExpFloat64()/shape
	}
	return logitToShare(logGamma(params[0]*params[1]) - logGamma((1-params[0])*params[1]))
}
