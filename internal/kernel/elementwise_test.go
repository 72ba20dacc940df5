package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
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

func TestDensitiesMatchTheirTwins(t *testing.T) {
	eachKernel(t, func(t *testing.T, random *rand.Rand) {
		for _, length := range lengths {
			for _, width := range []int{1, 2, 3, 9} {
				twins(t, random, length, 1e-13, func(random *rand.Rand) [][]float64 {
					from, columns := random.IntN(11), make([][]float64, width)
					for d := range columns {
						columns[d] = draw(random, from+length, math.NaN(), 3, 4, 5, 1e200)
					}
					out := func() []float64 { return guarded(t, draw(random, length, math.Inf(-1))) }
					normal, linear, whitened := out(), out(), out()
					AddNormal(normal, columns[0][from:], 0.7, 1.2, -100)
					AddLinear(linear, columns, from, draw(random, width, 0))
					AddWhitened(whitened, columns, from, draw(random, width*width, 0), draw(random, width), -100)
					return [][]float64{normal, linear, whitened}
				})
			}
		}
	})
}

func TestMomentsMatchTheirTwins(t *testing.T) {
	eachKernel(t, func(t *testing.T, random *rand.Rand) {
		for _, length := range lengths {
			twins(t, random, length, 1e-13, func(random *rand.Rand) [][]float64 {
				weights, x := draw(random, length, 0, Epsilon), draw(random, length+3, math.NaN())[1:]
				plain, weighted, sums := guarded(t, draw(random, length)), guarded(t, draw(random, length)), make([]float64, 6)
				sums[0], sums[1], sums[2] = Moments(weights, x, 0.5)
				sums[3], sums[4], sums[5] = Deviate(plain, weighted, weights, x, 0.5)
				inPlace := guarded(t, slices.Clone(x[:length]))
				_, first, _ := Deviate(inPlace, inPlace, weights, inPlace, 0.5)
				near(t, "in place", append([]float64{first}, inPlace...), append([]float64{sums[4]}, weighted...), 0)
				return [][]float64{sums, plain, weighted}
			})
		}
	})
}

func TestArithmeticMatchesItsTwins(t *testing.T) {
	eachKernel(t, func(t *testing.T, random *rand.Rand) {
		for _, length := range lengths {
			twins(t, random, length, 0, func(random *rand.Rand) [][]float64 {
				quotients, deviations := guarded(t, draw(random, length)), guarded(t, draw(random, length))
				Divide(quotients, draw(random, length+1, 0, Epsilon)[1:], draw(random, length, 1e200))
				Centre(deviations, draw(random, length+1, math.NaN(), 1e200)[1:], 0.5)
				return [][]float64{quotients, deviations}
			})
		}
	})
}

func TestTablesMatchPlainIndexing(t *testing.T) {
	eachKernel(t, func(t *testing.T, random *rand.Rand) {
		for _, length := range lengths[1:] {
			for _, states := range stateCounts[:9] {
				levels, codes := 1+random.IntN(5), make([]int32, length)
				for i := range codes {
					codes[i] = random.Int32N(int32(levels))
				}
				var table Table
				entries, out := planes(random, states, levels, math.Inf(-1)), planes(random, states, length)
				table.Set(entries)
				histograms, want := make([]float64, states*levels), make([]float64, states*levels)
				AddHistograms(histograms, levels, levels, out, codes)
				doubled := planes(random, states, length)
				for k := range states {
					for i, code := range codes {
						want[k*levels+int(code)] += out.Plane(k)[i]
						doubled.Plane(k)[i] = 2 * entries.Plane(k)[code]
					}
				}
				near(t, "histograms", histograms, want, 1e-13)
				table.Lookup(out, codes)
				table.AddLookup(out, codes)
				near(t, "entries", out.cells, doubled.cells, 0)
			}
		}
	})
}

func TestLogMatchesItsTwin(t *testing.T) {
	eachKernel(t, func(t *testing.T, random *rand.Rand) {
		for _, length := range lengths {
			twins(t, random, length, 1e-15, func(random *rand.Rand) [][]float64 {
				x := guarded(t, draw(random, length, 1, 1+1e-12, 0.3, Epsilon, 7e200, math.Inf(1)))
				Log(x)
				return [][]float64{x}
			})
		}
	})
}

func TestWithinFindsOneNumberOutOfBounds(t *testing.T) {
	const least, greatest = 1e-300, math.MaxFloat64
	eachKernel(t, func(t *testing.T, _ *rand.Rand) {
		for length := range 80 {
			x := slices.Repeat([]float64{least, math.NaN(), greatest}, length)[:length]
			if !Within(x, least, greatest) {
				t.Fatalf("%v is out of bounds", x)
			}
			for i, kept := range x {
				for _, x[i] = range []float64{math.Nextafter(least, 0), -greatest, math.Inf(1), math.Inf(-1)} {
					if Within(x, least, greatest) {
						t.Fatalf("%v is within bounds", x)
					}
				}
				x[i] = kept
			}
		}
	})
}
