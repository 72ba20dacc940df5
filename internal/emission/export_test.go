package emission

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// Laplace is registered only in this package's tests. It shows that a family can be continuous and
// tabulated, with negative values and with no sufficient statistics.
const Laplace Type = "laplace"

func init() {
	times := func(factor float64) func(float64) float64 { return func(x float64) float64 { return factor * x } }
	families = append(families, &Family{
		Type: Laplace, Title: "Laplace", Support: reals, InMixed: true,
		Parameters: []*Parameter{{ // the spread comes first, so that nothing can rely on its place
			Name: "widths", Extent: PerColumn, Role: Spread, Domain: Domain{Positive, 1e-300, 1e300, "is not positive"},
			initial: 1, coordinate: coordinate{times(math.Sqrt2), func(y float64) float64 { return math.Abs(y) / math.Sqrt2 }},
		}, {
			Name: "medians", Extent: PerColumn, Role: Location, Domain: anyReal, coordinate: coordinate{times(1), times(1)},
		}},
		build: univariate{scalar: laplace{}, tabulated: true}.build,
	})
}

type laplace struct{}

func (laplace) addLogDensity(p []float64, columns [][]float64, from int, out []float64) {
	for i := range out {
		out[i] -= math.Abs(columns[0][from+i]-p[1])/p[0] + math.Log(2*p[0])
	}
}

func (laplace) fit(p []float64, x sample, c constraints) {
	sorted, order := append([]float64(nil), x.values...), make([]int, len(x.values))
	floats.Argsort(sorted, order)
	median, deviation := 0.0, 0.0
	for i, below := 0, 0.0; below < x.mass/2; i++ {
		median, below = sorted[i], below+x.weights[order[i]]
	}
	c.set(p, 1, c.blend(p[1], median, x.mass))
	for i, value := range x.values {
		deviation += x.weights[i] * math.Abs(value-p[1]) / x.mass
	}
	c.set(p, 0, c.blend(p[0], deviation, x.mass))
}

func (laplace) tails(p []float64, x float64) (float64, float64) {
	return distuv.Laplace{Mu: p[1], Scale: p[0]}.CDF(x), distuv.Laplace{Mu: p[1], Scale: p[0]}.Survival(x)
}

func (laplace) moments(p []float64) (float64, float64) { return p[1], 2 * p[0] * p[0] }

func (laplace) draw(p []float64, random *rand.Rand) float64 {
	return p[1] + p[0]*(random.ExpFloat64()-random.ExpFloat64())
}

// Beside joins layouts side by side, as no Spec yet can.
func Beside(specs ...Spec) (*Layout, error) {
	l := &Layout{Spec: Spec{Type: Mixed}}
	for _, spec := range specs {
		if err := l.addGroup(spec, nil, l.Columns, ColumnField(l.Columns, "")); err != nil {
			return nil, err
		}
		for range spec.Columns {
			l.ColumnTypes = append(l.ColumnTypes, ColumnType{Type: spec.Type})
		}
		l.Columns += spec.Columns
	}
	return l, nil
}
