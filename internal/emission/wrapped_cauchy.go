package emission

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/kernel"
)

// WrappedCauchy is a distribution of angles with a sharper peak and heavier tails than the von Mises.
const WrappedCauchy Type = "wrapped_cauchy"

var wrappedCauchyFamily = Family{
	Type:    WrappedCauchy,
	Title:   "Wrapped Cauchy",
	Suits:   "peaked angles",
	Support: angles,
	Parameters: []*Parameter{&meanDirections, {
		Name: "concentrations", Extent: PerColumn, Role: Spread,
		Domain: Domain{NonNegative, 0, maxResultant, "is not at least 0 and less than 1"},
		coordinate: coordinate{
			encode: func(x float64) float64 { return 1 - x },
			decode: func(y float64) float64 { return max(0, min(1-y, maxResultant)) },
		},
	}},
	InMixed: true,
	build: func(f *Family, _ *Spec) distribution {
		reweighted := newCircular(f, wrappedCauchy{}, wrappedCauchyDistance)
		reweighted.sums, reweighted.addSums = 5, addReweighted
		return reweighted
	},
}

const maxResultant = 1 - 1e-15

// wrappedCauchy emits an angle: p(x) = (1 − ρ²) / (2π·(1 + ρ² − 2ρ·cos(x − mean))), for the concentration ρ.
type wrappedCauchy struct{}

// cauchyDenominators writes 1 + ρ² − 2ρ·cos(x − mean), as (1 − ρ)² and ρ times the squared chord. It is (1 − ρ)² for a missing cell.
func cauchyDenominators(params []float64, columns [][]float64, from int, out []float64) {
	sin, cos := math.Sincos(params[0])
	rho := params[1]
	fill(out, -(1-rho)*(1-rho))
	kernel.AddNormal(out, columns[1][from:], math.Sqrt(rho), cos, 0)
	kernel.AddNormal(out, columns[2][from:], math.Sqrt(rho), sin, 0)
	floats.Scale(-1, out)
}

func (wrappedCauchy) addLogDensity(params []float64, columns [][]float64, from int, out []float64) {
	work, rho := borrow(len(out)), params[1]
	defer work.release()
	cauchyDenominators(params, columns, from, work.cells)
	kernel.Log(work.cells)
	work.add(out, multiple{-1, work.cells}, multiple{0, columns[0][from:]}) // the second leaves out missing cells
	kernel.AddNormal(out, columns[0][from:], 0, 0, math.Log((1-rho)*(1+rho)/fullTurn))
}

// addReweighted takes moments under weights that are multiplied by the density: the mass, and then the first and
// second moments of the cosine and of the sine, about those of the mean direction.
func addReweighted(params []float64, columns [][]float64, from int, weights, sums []float64) {
	work := borrow(len(weights))
	defer work.release()
	cauchyDenominators(params, columns, from, work.cells)
	kernel.Divide(work.cells, weights, work.cells)
	sin, cos := math.Sincos(params[0])
	mass, firstCos, secondCos := kernel.Moments(work.cells, columns[1][from:], cos)
	_, firstSin, secondSin := kernel.Moments(work.cells, columns[2][from:], sin)
	for i, sum := range [...]float64{mass, firstCos, secondCos, firstSin, secondSin} {
		sums[i] += sum
	}
}

// fit takes one step of iterative reweighting, which never lowers the likelihood: the reweighted mean resultant length is
// set to 2ρ/(1 + ρ²). Kent and Tyler, "Maximum likelihood estimation for the wrapped Cauchy distribution" (1988).
func (wrappedCauchy) fit(params []float64, x sample, c constraints) {
	rho := params[1]
	sin, cos := math.Sincos(params[0])
	for i, centre := range []float64{cos, sin} {
		shift := x.sums[1+2*i] / x.sums[0]
		x.means[1+i], x.variances[1+i] = centre+shift, max(x.sums[2+2*i]/x.sums[0]-shift*shift, cancellation*shift*shift)
	}
	x.mass = x.sums[0] * (1 - rho*rho) * (1 - rho*rho) / (1 + rho*rho) // so that the state's own rows keep their mass, on average
	versine := min(1, fitDirection(params, (1-rho)*(1-rho)/(1+rho*rho), x, c))
	c.set(params, 1, min((1-versine)/(1+math.Sqrt(versine*(2-versine))), maxResultant))
}

// tails uses that the tangent of half the deviation is Cauchy, with the scale (1 − ρ)/(1 + ρ).
func (wrappedCauchy) tails(params []float64, x float64) (lower, upper float64) {
	deviation, rho := wrap(x-params[0]), params[1]
	sin, cos := math.Sincos(math.Abs(deviation) / 2)
	return symmetricTails(deviation, math.Atan2((1-rho)*cos, (1+rho)*sin)/math.Pi)
}

func (wrappedCauchy) moments(params []float64) (float64, float64) {
	return params[0], 2 * (1 - params[1])
}

func (wrappedCauchy) draw(params []float64, random *rand.Rand) float64 {
	rho := params[1]
	return wrap(params[0] + 2*math.Atan((1-rho)/(1+rho)*math.Tan(math.Pi*(random.Float64()-0.5))))
}

// wrappedCauchyDistance is a complete elliptic integral, which the arithmetic-geometric mean gives.
func wrappedCauchyDistance(a, b []float64) float64 {
	const steps = 10 // enough for the narrowest states
	p, q := a[1], b[1]
	gap := (1 - p) + p*(1-q) // 1 − p·q
	modulus := math.Sqrt((1 - p) * (1 + p) * (1 - q) * (1 + q) / (gap*gap + p*q*squaredChord(a[0]-b[0])))
	arithmetic, geometric := 1.0, modulus
	for range steps {
		arithmetic, geometric = (arithmetic+geometric)/2, math.Sqrt(arithmetic*geometric)
	}
	return math.Log(arithmetic / modulus)
}
