package emission

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/hmmd/hmmd/internal/kernel"
	"github.com/hmmd/hmmd/internal/numeric"
)

// VonMises is the counterpart of the Gaussian for angles.
const VonMises Type = "von_mises"

var vonMisesFamily = Family{
	Type:    VonMises,
	Title:   "Von Mises",
	Suits:   "angles",
	Support: angles,
	Parameters: []*Parameter{&meanDirections, {
		Name: "concentrations", Extent: PerColumn, Role: Spread,
		Domain: Domain{NonNegative, 0, maxConcentration, "is not between 0 and 1e24"},
		coordinate: coordinate{
			encode: func(x float64) float64 { return 1 / math.Sqrt(1+x) },
			decode: func(y float64) float64 { return max(0, min(1/(y*y)-1, maxConcentration)) },
		},
	}},
	InMixed: true,
	build:   func(f *Family, _ *Spec) distribution { return newCircular(f, vonMises{}, vonMisesDistance) },
}

const maxConcentration = 1e24 // a narrower state would be lost in the rounding of an angle

// vonMises emits an angle: p(x) = exp(κ·cos(x − mean)) / (2π·I₀(κ)), for the concentration κ.
type vonMises struct{}

// addLogDensity uses that 2 − 2·cos(x − mean) is the squared distance between two points of the unit circle.
func (vonMises) addLogDensity(params []float64, columns [][]float64, from int, out []float64) {
	sin, cos := math.Sincos(params[0])
	scaled, _ := numeric.BesselI(params[1])
	scale := math.Sqrt(params[1] / 2)
	kernel.AddNormal(out, columns[1][from:], scale, cos, -math.Log(fullTurn*scaled))
	kernel.AddNormal(out, columns[2][from:], scale, sin, 0)
}

func (vonMises) fit(params []float64, x sample, c constraints) {
	_, versine := numeric.BesselI(params[1])
	c.set(params, 1, likeliestConcentration(fitDirection(params, versine, x, c)))
}

// likeliestConcentration solves 1 − I₁(κ)/I₀(κ) = versine, by Newton's method from an approximation that is right at both ends.
func likeliestConcentration(versine float64) float64 {
	const narrow = 1e-4 // under it the series is exact to twelve digits, and Newton's slope cancels
	length := 1 - versine
	switch {
	case length <= 0:
		return 0
	case versine < narrow:
		return min(1/(2*versine)+0.25+0.375*versine, maxConcentration)
	}
	kappa := length * (2 - length*length) / (versine * (1 + length))
	for i := 0; i < 4 && length > narrow; i++ {
		_, own := numeric.BesselI(kappa)
		kappa += (own - versine) / (own*(2-own) - (1-own)/kappa)
	}
	return kappa
}

// tailNodes and tailWeights are a Gauss-Legendre rule on (0, 1), long enough for twelve digits of a tail.
var tailNodes, tailWeights = func() (nodes, weights [24]float64) {
	quad.Legendre{}.FixedLocations(nodes[:], weights[:], 0, 1)
	return nodes, weights
}()

// tails integrates the density outward, until it has fallen to nothing beside its value at x.
func (vonMises) tails(params []float64, x float64) (lower, upper float64) {
	const fall = 32 // in the log-density
	deviation, kappa := wrap(x-params[0]), params[1]
	from := math.Abs(deviation)
	length := 2*math.Asin(math.Sqrt(min(1, squaredChord(from)/4+fall/(2*kappa)))) - from
	sum := 0.0
	for i := 0; i < len(tailNodes) && length > 0; i++ {
		sum += length * tailWeights[i] * math.Exp(-kappa/2*squaredChord(from+length*tailNodes[i]))
	}
	scaled, _ := numeric.BesselI(kappa)
	return symmetricTails(deviation, min(0.5, sum/(fullTurn*scaled)))
}

func (vonMises) moments(params []float64) (float64, float64) {
	_, versine := numeric.BesselI(params[1])
	return params[0], 2 * versine
}

// draw rejects from the uniform distribution or, if that would waste more, from a Gaussian, since a chord is at least 2/π of its arc.
func (vonMises) draw(params []float64, random *rand.Rand) float64 {
	const nearlyUniform = 0.4
	kappa := params[1]
	for {
		deviation, envelope := math.Pi*(2*random.Float64()-1), 0.0
		if kappa > nearlyUniform {
			z := random.NormFloat64()
			deviation, envelope = z*math.Pi/(2*math.Sqrt(kappa)), z*z/2
		}
		if math.Abs(deviation) <= math.Pi && random.ExpFloat64() >= kappa/2*squaredChord(deviation)-envelope {
			return wrap(params[0] + deviation)
		}
	}
}

// vonMisesDistance uses that the geometric mean of two densities is in proportion to a third.
func vonMisesDistance(a, b []float64) float64 {
	mean, gap := (a[1]+b[1])/2, a[1]*b[1]*squaredChord(a[0]-b[0])/4
	between := math.Sqrt(max(0, mean*mean-gap))
	ofA, _ := numeric.BesselI(a[1])
	ofB, _ := numeric.BesselI(b[1])
	ofBetween, _ := numeric.BesselI(between)
	distance := math.Log(math.Sqrt(ofA*ofB) / ofBetween)
	if gap > 0 {
		distance += gap / (mean + between) // which is mean − between
	}
	return distance
}
