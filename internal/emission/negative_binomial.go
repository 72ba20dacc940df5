package emission

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hmmd/hmmd/internal/numeric"
)

// NegativeBinomial is the distribution of counts that vary by more than their mean.
const NegativeBinomial Type = "negative_binomial"

var negativeBinomialFamily = Family{
	Type:    NegativeBinomial,
	Title:   "Negative binomial",
	Suits:   "wide counts",
	Support: counts,
	Parameters: []*Parameter{{
		Name: "means", Extent: PerColumn, Role: Location, Domain: Domain{NonNegative, 0, 1e140, "is not between 0 and 1e140"},
		initial: 1, coordinate: coordinate{math.Log1p, func(y float64) float64 { return math.Abs(math.Expm1(y)) }},
	}, {
		Name: "sizes", Extent: PerColumn, Domain: Domain{Positive, 1e-140, 1e140, "is not between 1e-140 and 1e140"},
		initial: 1, coordinate: inverseRoot(minSize, maxSize), least: minSize, greatest: maxSize,
	}},
	InMixed: true,
	glm:     &negativeBinomialGLM,
	build:   univariate{scalar: negativeBinomial{}, terms: []term{numeric.StirlingRemainder}, tabulated: true}.build,
}

// negativeBinomial emits a count with variance mean + mean²/size:
//
//	p(x) = Γ(x+size) / (Γ(size)·x!) · (size/(size+mean))^size · (mean/(size+mean))^x
//
// It is evaluated in Stirling's form, which holds up at large counts and near the Poisson limit.
type negativeBinomial struct{}

// The range of a fitted size. At the top the distribution is Poisson for any practical purpose.
const minSize, maxSize = 1e-8, 1e8

func (negativeBinomial) addLogDensity(params []float64, columns [][]float64, from int, out []float64) {
	mean, size, counts, terms := params[0], params[1], columns[0][from:], columns[1][from:]
	sizeTerm := numeric.StirlingRemainder(size)
	for i := range out {
		count := counts[i]
		if count == 0 {
			out[i] -= size * math.Log1p(mean/size)
			continue
		}
		trials := count + size
		growth, excess := trials/(size+mean), size/(size+mean)*(count-mean)
		out[i] += math.Log(size/trials) + numeric.StirlingRemainder(trials) - sizeTerm - terms[i] -
			numeric.Deviance(size, size*growth, excess) - numeric.Deviance(count, mean*growth, -excess)
	}
}

func (negativeBinomial) fit(params []float64, x sample, c constraints) {
	c.set(params, 0, c.blend(params[0], x.mean, x.mass))
	switch mean, size := params[0], params[1]; {
	case mean == 0 || c.fixed[1]:
	case c.priorWeight > 0:
		// The size has no sufficient statistic for the earlier rows, so take one step of Fisher scoring in its reciprocal.
		size = min(size, maxSize)
		slope, _ := sizeSlope(x, mean, size)
		ratio := (size + mean) / mean // the information of a row is about (size/ratio)²/2
		params[1] = max(minSize, 1/max(1/size-2*ratio*ratio*slope/(x.mass+c.priorWeight), 1/maxSize))
	default:
		params[1] = likeliestSize(x, mean, size)
	}
}

// likeliestSize finds where the likelihood's slope in the size is zero, by Newton's method on
// the log of the size within a bracket.
func likeliestSize(x sample, mean, size float64) float64 {
	// Far above the cap the slope is lost in rounding, so look under it first.
	if size > maxSize {
		if under := likeliestSize(x, mean, maxSize); under < maxSize {
			return under
		}
	}
	low, high := min(size, minSize), max(size, maxSize)
	for range 100 {
		slope, curvature := sizeSlope(x, mean, size)
		step := math.Copysign(3, slope)
		// Newton's step on size·slope, the slope in the log of the size.
		if bend := size*curvature + slope; bend < 0 {
			step = max(-3, min(3, -slope/bend))
		}
		if slope > 0 {
			low = size
		} else {
			high = size
		}
		next := max(low, min(high, size*math.Exp(step)))
		if math.Abs(next-size) < 1e-4*size { // the next correction would be about the square of this
			return next
		}
		if (next == low || next == high) && next > minSize && next < maxSize {
			next = math.Sqrt(low * high)
		}
		size = next
	}
	return size
}

// sizeSlope gives the first two derivatives of the log-likelihood in the size.
func sizeSlope(x sample, mean, size float64) (slope, curvature float64) {
	base, baseSlope := numeric.DigammaRemainder(size)
	for i, count := range x.values {
		if x.weights[i] < 1e-18*x.mass {
			continue
		}
		rest, restSlope := numeric.DigammaRemainder(count + size)
		growth, excess := (count+size)/(size+mean), (count-mean)/(size+mean)
		slope += x.weights[i] * (rest - base - numeric.Deviance(1, growth, excess))
		curvature += x.weights[i] * (restSlope - baseSlope + excess*excess/(count+size))
	}
	return slope, curvature
}

func (negativeBinomial) tails(params []float64, x float64) (float64, float64) {
	return countTails(params[0], params[1], x)
}

// countTails gives the tails of a negative binomial, and with an infinite size those of a Poisson.
func countTails(mean, size, x float64) (lower, upper float64) {
	size = min(size, 1e140)
	success := size / (size + mean)
	return numeric.BetaTails(size, x+1, success, mean/(size+mean), success*(mean-(x+1)))
}

func (negativeBinomial) moments(params []float64) (float64, float64) {
	mean, size := params[0], params[1]
	return mean, mean + mean*(mean/size)
}

func (negativeBinomial) draw(params []float64, random *rand.Rand) float64 {
	mean, size := params[0], params[1]
	return drawPoisson(random, mean*distuv.Gamma{Alpha: size, Beta: size, Src: random}.Rand())
}
