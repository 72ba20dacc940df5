package emission

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/numeric"
)

// This file has the log-density of each family that is regressed through a link, and its derivatives, at a vector of predictors η.

// glmFamily is what a scalar family supplies in order to be regressed through a link.
type glmFamily struct {
	link  link
	shape string // the name of its other parameter, if it has one
	terms []term
	// logDensities sets r.logs, and derivatives sets r's scores and weights. Both may write anything for a missing value.
	logDensities, derivatives func(shape float64, r *glmRows)
}

// glmRows is a strip of rows under one state.
type glmRows struct {
	values     []float64
	terms      [][]float64
	predictors []float64 // the link of each row's location

	logs []float64 // of the densities
	// The first derivatives of the log-density, and about minus the second: in the predictor, and in the log of the shape.
	scores, weights, shapeScores, shapeWeights []float64
	spare                                      [2][]float64
}

// link maps a location to the real line. A fitted location keeps its link within a range, where it still has its digits.
type link struct {
	of, inverse     func(float64) float64
	ofValue         func(float64) float64 // puts a value of the column on the same scale
	least, greatest float64
}

var (
	logLink     = link{numeric.Log, math.Exp, numeric.Log, -690, 320}
	logMeanLink = link{identity, identity, numeric.Log, -690, 320} // for a location that is a log already
	logitLink   = link{logit, logistic, logit, -200, 25}
)

func identity(x float64) float64 { return x }

func logit(p float64) float64 { return numeric.Log(p) - math.Log1p(-p) }

func logistic(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

// exponentials sets out to e^x, and returns it.
func exponentials(out, x []float64) []float64 {
	copy(out, x)
	kernel.Exp(out)
	return out
}

// The Poisson: log p = x·η − e^η − log x!
var poissonGLM = glmFamily{
	link:  logLink,
	terms: []term{unlessMissing(poissonTerm)},
	logDensities: func(_ float64, r *glmRows) {
		rates, terms := exponentials(r.spare[0], r.predictors), r.terms[0]
		for i, count := range r.values {
			switch {
			case count == 0:
				r.logs[i] = -rates[i]
			case count >= largeCount:
				r.logs[i] = -numeric.Deviance(count, rates[i], rates[i]-count) - terms[i]
			default:
				r.logs[i] = count*r.predictors[i] - rates[i] - terms[i]
			}
		}
	},
	derivatives: func(_ float64, r *glmRows) {
		floats.SubTo(r.scores, r.values, exponentials(r.weights, r.predictors))
	},
}

// unlessMissing spares a term the missing cells, which a tabulated family never gives it.
func unlessMissing(of term) term {
	return func(x float64) float64 {
		if math.IsNaN(x) {
			return x
		}
		return of(x)
	}
}

// The negative binomial of size r: log p = log(Γ(x+r) / (Γ(r)·rˣ·x!)) + x·η − (x+r)·log(1 + e^η/r)
var negativeBinomialGLM = glmFamily{
	link: logLink, shape: "sizes",
	terms: []term{unlessMissing(numeric.StirlingRemainder)},
	logDensities: func(size float64, r *glmRows) {
		means, growths := negativeBinomialMeans(size, r)
		var known [largeCount]float64 // the first term, for each count; 0 until it is needed
		sizeTerm := numeric.StirlingRemainder(size)
		for i, count := range r.values {
			switch {
			case count == 0:
				r.logs[i] = -size * growths[i]
			case count < largeCount:
				if known[int(count)] == 0 {
					known[int(count)] = numeric.StirlingRemainder(count+size) - sizeTerm +
						(count+size-1)*math.Log1p(count/size) - count - numeric.LogFactorial(count)
				}
				r.logs[i] = known[int(count)] + count*r.predictors[i] - (count+size)*growths[i]
			case count >= largeCount:
				r.logs[i] = 0
				negativeBinomial{}.addLogDensity([]float64{means[i], size}, [][]float64{r.values, r.terms[0]}, i, r.logs[i:i+1])
			}
		}
	},
	derivatives: func(size float64, r *glmRows) {
		means, growths := negativeBinomialMeans(size, r)
		base, baseSlope := numeric.DigammaRemainder(size)
		// differences gives ψ(x+r) − ψ(r), and its derivative without the part that cancels below.
		differences := func(count float64) [2]float64 {
			rest, restSlope := numeric.DigammaRemainder(count + size)
			return [2]float64{rest - base + math.Log1p(count/size), restSlope - baseSlope}
		}
		var known [largeCount][2]float64
		for i, count := range r.values {
			var own [2]float64
			if count >= largeCount {
				own = differences(count)
			} else if count > 0 {
				if known[int(count)][0] == 0 {
					known[int(count)] = differences(count)
				}
				own = known[int(count)]
			}
			reciprocal := 1 / (size + means[i])
			excess := (count - means[i]) * reciprocal
			r.scores[i], r.weights[i] = size*excess, size*(means[i]*reciprocal)*((count+size)*reciprocal)
			r.shapeScores[i] = size * (own[0] - growths[i] - excess)
			r.shapeWeights[i] = -size*size*(own[1]+excess*excess/(count+size)) - r.shapeScores[i]
		}
	},
}

// negativeBinomialMeans gives each row's mean, and log(1 + mean/size).
func negativeBinomialMeans(size float64, r *glmRows) (means, growths []float64) {
	means = exponentials(r.spare[0], r.predictors)
	return means, log1p(r.spare[1], means, 1/size)
}

// log1p sets out to log(1 + factor·x), and returns it. It makes up for the rounding of the sum.
func log1p(out, x []float64, factor float64) []float64 {
	floats.AddConst(1, floats.ScaleTo(out, factor, x))
	kernel.Log(out)
	for i, value := range x {
		if small := float64(factor * value); small < 1 {
			out[i] += (small - ((1 + small) - 1)) * (1 - small)
		}
	}
	return out
}

// logRatios gives log x − η, for a family whose first term is log x.
func logRatios(r *glmRows) []float64 { return floats.SubTo(r.spare[0], r.terms[0], r.predictors) }

// The gamma of shape k, with z = log x − η: log p = k·log k − k − log Γ(k) − log x − k·(e^z − 1 − z)
var gammaGLM = glmFamily{
	link: logLink, shape: "shapes",
	terms: []term{math.Log},
	logDensities: func(shape float64, r *glmRows) {
		_, deviances := gammaDeviances(r)
		constant := math.Log(shape) - numeric.StirlingRemainder(shape)
		for i, log := range r.terms[0] {
			r.logs[i] = constant - log - shape*deviances[i]
		}
	},
	derivatives: func(shape float64, r *glmRows) {
		ratios, deviances := gammaDeviances(r)
		rest, slope := numeric.DigammaRemainder(shape)
		for i, ratio := range ratios {
			r.scores[i], r.weights[i] = shape*(ratio-1), shape*ratio
			r.shapeScores[i] = -shape * (rest + deviances[i])
			r.shapeWeights[i] = shape*shape*slope - r.shapeScores[i]
		}
	},
}

// gammaDeviances gives each row's e^z, and e^z − 1 − z.
func gammaDeviances(r *glmRows) (ratios, deviances []float64) {
	const small = 1e-3 // a z under which the series has more digits than the difference
	deviances = logRatios(r)
	ratios = exponentials(r.spare[1], deviances)
	for i, z := range deviances {
		deviances[i] = ratios[i] - 1 - z
		if math.Abs(z) < small {
			deviances[i] = z * z * (1.0/2 + z*(1.0/6+z*(1.0/24+z/120)))
		}
	}
	return ratios, deviances
}

// The Weibull of shape k, with z = k·(log x − η): log p = log k − log x + z − e^z
var weibullGLM = glmFamily{
	link: logLink, shape: "shapes",
	terms: []term{math.Log},
	logDensities: func(shape float64, r *glmRows) {
		z := floats.ScaleTo(r.spare[0], shape, logRatios(r))
		hazards, constant := exponentials(r.spare[1], z), math.Log(shape)
		for i, log := range r.terms[0] {
			r.logs[i] = constant - log + z[i] - hazards[i]
		}
	},
	derivatives: func(shape float64, r *glmRows) {
		const minHazard = 0.5 // in a weight, so that a row asks for a change of z of at most 2
		logHazards := floats.ScaleTo(r.spare[0], shape, logRatios(r))
		kernel.Clamp(logHazards, -math.MaxFloat64, sumsCeiling)
		for i, hazard := range exponentials(r.spare[1], logHazards) {
			z := logHazards[i]
			r.scores[i], r.weights[i] = shape*(hazard-1), shape*shape*max(hazard, minHazard)
			r.shapeScores[i], r.shapeWeights[i] = 1+z*(1-hazard), z*(hazard-1+z*hazard)
		}
	},
}

// The log-normal of deviation σ, with z = (log x − η)/σ: log p = −log(x·σ·√(2π)) − z²/2
var logNormalGLM = glmFamily{
	link: logMeanLink, shape: "log_standard_deviations",
	terms: []term{math.Log},
	logDensities: func(deviation float64, r *glmRows) {
		floats.ScaleTo(r.logs, -1, r.terms[0])
		kernel.AddNormal(r.logs, logRatios(r), 1/(math.Sqrt2*deviation), 0, -math.Log(sqrtTwoPi*deviation))
	},
	derivatives: func(deviation float64, r *glmRows) {
		precision := 1 / (deviation * deviation)
		for i, residual := range logRatios(r) {
			square := precision * residual * residual
			r.scores[i], r.weights[i] = precision*residual, precision
			r.shapeScores[i], r.shapeWeights[i] = square-1, 2*square
		}
	},
}

// The Bernoulli, with z = η for a 1 and −η for a 0: log p = min(z, 0) − log(1 + e^−|z|)
var bernoulliGLM = glmFamily{
	link: logitLink,
	logDensities: func(_ float64, r *glmRows) {
		for i, predictor := range r.predictors {
			r.spare[0][i] = -math.Abs(predictor)
		}
		kernel.Exp(r.spare[0])
		for i, log := range log1p(r.spare[1], r.spare[0], 1) {
			r.logs[i] = min((2*r.values[i]-1)*r.predictors[i], 0) - log
		}
	},
	derivatives: func(_ float64, r *glmRows) {
		for i, odds := range exponentials(r.spare[0], r.predictors) {
			failure := 1 / (1 + odds)
			success, x := odds*failure, r.values[i]
			r.scores[i], r.weights[i] = x*failure-(1-x)*success, success*failure
		}
	},
}

// The beta of precision φ, whose shapes a and b share it out as the mean and its complement do. In Stirling's form,
// log p = log(a·b / (φ·x·(1−x))) + the remainders of φ, −a and −b − the deviances of a from φ·x and of b from φ·(1−x).
var betaGLM = glmFamily{
	link: logitLink, shape: "precisions",
	terms: []term{math.Log, func(x float64) float64 { return math.Log1p(-x) }},
	logDensities: func(precision float64, r *glmRows) {
		constant := numeric.StirlingRemainder(precision) + math.Log(precision)
		odds, logComplements := betaOdds(r)
		for i, x := range r.values {
			if math.IsNaN(x) {
				continue
			}
			b := precision / (1 + odds[i])
			a := odds[i] * b
			excess := b*x - a*(1-x)
			r.logs[i] = constant + r.predictors[i] + 2*logComplements[i] - r.terms[0][i] - r.terms[1][i] -
				numeric.StirlingRemainder(a) - numeric.StirlingRemainder(b) -
				numeric.Deviance(a, precision*x, excess) - numeric.Deviance(b, precision*(1-x), -excess)
		}
	},
	derivatives: func(precision float64, r *glmRows) {
		rest, slope := numeric.DigammaRemainder(precision)
		odds, logComplements := betaOdds(r)
		for i := range r.values {
			b := precision / (1 + odds[i])
			a := odds[i] * b
			restA, slopeA := numeric.DigammaRemainder(a)
			restB, slopeB := numeric.DigammaRemainder(b)
			// The derivatives in a and in b, less their common part; and the change of a with the predictor.
			byA, byB := r.terms[0][i]-r.predictors[i]-logComplements[i]-restA, r.terms[1][i]-logComplements[i]-restB
			rate := a * (b / precision)
			r.scores[i], r.weights[i] = rate*(byA-byB), rate*rate*(slopeA+slopeB)+rate
			r.shapeScores[i] = precision*rest + a*byA + b*byB
			r.shapeWeights[i] = a*a*slopeA + b*b*slopeB - precision*precision*slope - r.shapeScores[i]
		}
	},
}

// betaOdds gives each row's e^η, and the log of 1 less its mean.
func betaOdds(r *glmRows) (odds, logComplements []float64) {
	const maxLogOdds = 200 // beyond which the square of a shape could underflow
	kernel.Clamp(r.predictors, -maxLogOdds, maxLogOdds)
	odds = exponentials(r.spare[0], r.predictors)
	return odds, floats.ScaleTo(r.spare[1], -1, log1p(r.spare[1], odds, 1))
}
