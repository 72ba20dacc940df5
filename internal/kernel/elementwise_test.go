package kernel

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestExponentiateMatchesItsTwin(t *testing.T) {
	eachKernel(t, func(t *testing.T, random *rand.Rand) {
		for _, length := range lengths {
			for _, states := range []int{1, 2, 5} {
				twins(t, random, length, 1e-14, func(random *rand.Rand) [][]float64 {
					logs := planes(random, states, length, math.Inf(-1), math.Inf(-1), -1e300, -800, -229, 700)
					peaks := guarded(t, make([]float64, length))
					Exponentiate(logs, peaks)
					return [][]float64{logs.cells, peaks}
				})
			}
		}
	})
}

func TestExponentiateIsAccurateDownToItsFloor(t *testing.T) {
	eachKernel(t, func(t *testing.T, random *rand.Rand) {
		const length = 40000
		logs, want := planes(random, 2, length), make([]float64, length)
		clear(logs.Plane(0))
		for i := range want {
			x := -240 * math.Pow(random.Float64(), float64(1+i%8))
			logs.Plane(1)[i], want[i] = x, math.Exp(max(x, math.Log(Epsilon)))
		}
		Exponentiate(logs, make([]float64, length))
		near(t, "exp", logs.Plane(1), want, 1e-14)
		for _, ratio := range logs.Plane(0) {
			if ratio != 1 {
				t.Fatalf("a peak has the ratio %v to itself", ratio)
			}
		}
	})
}

func TestCombinationsMatchTheirTwins(t *testing.T) {
	eachKernel(t, func(t *testing.T, random *rand.Rand) {
		for _, add := range []combinationFunc{AddLinear, AddSquare} {
			for _, length := range lengths {
				for _, width := range []int{1, 2, 3, 9} {
					twins(t, random, length, 1e-13, func(random *rand.Rand) [][]float64 {
						from, columns := random.IntN(11), make([][]float64, width)
						for d := range columns {
							columns[d] = draw(random, from+length, math.NaN(), 3, 4, 5, 1e200)
						}
						out := guarded(t, draw(random, length, math.Inf(-1)))
						add(out, columns, from, draw(random, width, 0), draw(random, width), -100)
						return [][]float64{out}
					})
				}
			}
		}
	})
}

func TestMomentsMatchTheirTwin(t *testing.T) {
	eachKernel(t, func(t *testing.T, random *rand.Rand) {
		for _, length := range lengths {
			twins(t, random, length, 1e-13, func(random *rand.Rand) [][]float64 {
				x, y := draw(random, length+3, math.NaN()), draw(random, length+3, math.NaN())
				mass, first, second := Moments(draw(random, length, 0, Epsilon), x[1:], y[2:], 0.5, 3)
				return [][]float64{{mass, first, second}}
			})
		}
	})
}
