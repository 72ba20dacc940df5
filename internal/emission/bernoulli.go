package emission

import (
	"math"
	"math/rand/v2"

	"github.com/hmmd/hmmd/internal/numeric"
)

// Bernoulli is the distribution of a flag, which is 0 or 1.
const Bernoulli Type = "bernoulli"

var bernoulliFamily = Family{
	Type:    Bernoulli,
	Title:   "Bernoulli",
	Suits:   "0 or 1",
	Support: Support{Name: "binary", Max: 1, Binary: true, problem: "is not 0 or 1"},
	Parameters: []*Parameter{{
		Name: "probabilities", Extent: PerColumn, Role: Location, Domain: Domain{Probability, 0, 1, "is not between 0 and 1"},
		initial: 0.5, coordinate: coordinate{arcsineRoot, func(y float64) float64 { return squaredChord(y) / 4 }},
	}},
	InMixed: true,
	glm:     &bernoulliGLM,
	build:   univariate{scalar: bernoulli{}, tabulated: true, bhattacharyya: bernoulliDistance}.build,
}

// bernoulli emits 1 with some probability, and otherwise 0.
type bernoulli struct{}

func (bernoulli) addLogDensity(params []float64, columns [][]float64, from int, out []float64) {
	logs := [2]float64{math.Log1p(-params[0]), numeric.Log(params[0])}
	for i, x := range columns[0][from:][:len(out)] {
		out[i] += logs[int(x)]
	}
}

func (bernoulli) fit(params []float64, x sample, c constraints) {
	c.set(params, 0, c.blend(params[0], x.mean, x.mass))
}

func (bernoulli) tails(params []float64, x float64) (float64, float64) {
	if x >= 1 {
		return 1, 0
	}
	return 1 - params[0], params[0]
}

func (bernoulli) moments(params []float64) (float64, float64) {
	return params[0], params[0] * (1 - params[0])
}

func (bernoulli) draw(params []float64, random *rand.Rand) float64 {
	if random.Float64() < params[0] {
		return 1
	}
	return 0
}

func bernoulliDistance(a, b []float64) float64 {
	return -math.Log(math.Sqrt(a[0]*b[0]) + math.Sqrt((1-a[0])*(1-b[0])))
}
