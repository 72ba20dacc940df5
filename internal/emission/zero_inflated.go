package emission

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/hmmd/hmmd/internal/numeric"
)

// The families of counts with more zeros than their plain forms allow.
const (
	ZeroInflatedPoisson          Type = "zero_inflated_poisson"
	ZeroInflatedNegativeBinomial Type = "zero_inflated_negative_binomial"
)

var zeroInflatedPoissonFamily = Family{
	Type:       ZeroInflatedPoisson,
	Title:      "Zero-inflated Poisson",
	Suits:      "counts with extra zeros",
	Support:    counts,
	Parameters: append(slices.Clip(poissonFamily.Parameters), zeroInflations),
	InMixed:    true,
	Wider:      ZeroInflatedNegativeBinomial,
	glm:        &poissonGLM,
	build:      univariate{scalar: zeroInflated{poisson{}}, terms: []term{poissonTerm}, tabulated: true}.build,
}

var zeroInflatedNegativeBinomialFamily = Family{
	Type:       ZeroInflatedNegativeBinomial,
	Title:      "Zero-inflated negative binomial",
	Suits:      "wide counts with extra zeros",
	Support:    counts,
	Parameters: append(slices.Clip(negativeBinomialFamily.Parameters), zeroInflations),
	InMixed:    true,
	glm:        &negativeBinomialGLM,
	build:      univariate{scalar: zeroInflated{negativeBinomial{}}, terms: []term{numeric.StirlingRemainder}, tabulated: true}.build,
}

var zeroInflations = zeroParameter("zero_inflations")

// zeroInflated emits a zero with some probability, its last parameter, and otherwise a count, which may be zero too:
// Lambert, "Zero-Inflated Poisson Regression, with an Application to Defects in Manufacturing" (1992).
type zeroInflated struct{ count scalar }

// splitLast parts the parameters of an adapter from those of what it wraps.
func splitLast(params []float64) (inner []float64, last float64) {
	return params[:len(params)-1], params[len(params)-1]
}

func (f zeroInflated) addLogDensity(params []float64, columns [][]float64, from int, out []float64) {
	inner, inflation := splitLast(params)
	work := borrow(len(out))
	defer work.release()
	fill(work.cells, math.Log1p(-inflation))
	f.count.addLogDensity(inner, columns, from, work.cells)
	for i, log := range work.cells {
		if columns[0][from+i] == 0 {
			log = numeric.LogAdd(log, numeric.Log(inflation))
		}
		out[i] += log
	}
}

// fit searches over the weight of the zeros that belong to the counts. The counts are fitted with that weight, and then
// imply a weight in their turn. Going on from that one would be EM, which crawls where zeros are likely either way.
// So fit solves for the weight that implies itself, by the secant method within a bracket.
func (f zeroInflated) fit(params []float64, x sample, c constraints) {
	const (
		maxSteps, tolerance = 40, 1e-10
		// With less weight on positive counts, an inflation of 1 is as good as a mean of 0. It is left as it is,
		// so that it cannot rule positive counts out, and the mean falls to the floor that Estimator.RaiseUnseen sets.
		minWeight = 0.01
	)
	inner, inflation := splitLast(params)
	at, zeros := slices.Index(x.values, 0), 0.0
	if at >= 0 {
		zeros = x.weights[at]
	}
	positives := x.mass - zeros
	countZero, _ := f.count.tails(inner, 0)
	allZero := c.blend(inflation+(1-inflation)*countZero, zeros/x.mass, x.mass)
	free := positives+c.priorWeight*(1-allZero) > minWeight
	c.priorWeight *= 1 - inflation

	// implied sets the inflation to its best for the counts' parameters, and gives the weight of the counts' own zeros.
	implied := func() float64 {
		zero, positive := f.count.tails(inner, 0)
		if free {
			c.set(params, len(inner), max(0, 1-(1-allZero)/max(positive, math.SmallestNonzeroFloat64)))
		}
		if inflation := params[len(inner)]; inflation > 0 {
			return zeros * (1 - inflation) * zero / (inflation + (1-inflation)*zero)
		}
		return zeros
	}
	fitCounts := func(weight float64) {
		if at >= 0 {
			x.weights[at] = weight
		}
		if own := weightedSample(x.values, x.weights); own.mass > 0 {
			f.count.fit(inner, own, c)
		}
	}

	weight, low, high := implied(), math.Inf(-1), math.Inf(1)
	var lastWeight, lastGap float64
	for step := range maxSteps {
		fitCounts(weight)
		gap := implied() - weight
		if c.priorWeight > 0 || math.Abs(gap) <= tolerance*x.mass { // an online update counts its rows once
			return
		}
		if gap > 0 {
			low = weight
		} else {
			high = weight
		}
		stride := gap
		if step > 0 {
			stride = math.Copysign(gap*(weight-lastWeight)/(gap-lastGap), gap)
		}
		lastWeight, lastGap = weight, gap
		weight = max(0, min(weight+stride, zeros))
		if !(low < weight && weight < high) {
			weight = (max(low, 0) + min(high, zeros)) / 2
		}
	}
}

func (f zeroInflated) tails(params []float64, x float64) (lower, upper float64) {
	inner, inflation := splitLast(params)
	lower, upper = f.count.tails(inner, x)
	return tailsWithZeros(inflation, lower, upper)
}

func (f zeroInflated) moments(params []float64) (mean, variance float64) {
	inner, inflation := splitLast(params)
	mean, variance = f.count.moments(inner)
	return momentsWithZeros(inflation, mean, variance)
}

func (f zeroInflated) draw(params []float64, random *rand.Rand) float64 {
	inner, inflation := splitLast(params)
	if random.Float64() < inflation {
		return 0
	}
	return f.count.draw(inner, random)
}
