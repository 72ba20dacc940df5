package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestLogitKernelsMatchTheirTwins(t *testing.T) {
	eachKernel(t, func(t *testing.T, random *rand.Rand) {
		for _, length := range lengths[1:] {
			twins(t, random, length, 1e-14, func(random *rand.Rand) [][]float64 {
				room := func(length int) []float64 { return guarded(t, draw(random, length)) }
				scaled, shares, whole := room(length), planes(random, 3, length), vectorLength(length)
				MultiplyCells(scaled, draw(random, length, 0, -3), draw(random, length))
				Normalise(shares, 0.3)
				powers, states := room(length), 1+length%5
				ExpLinear(powers, [][]float64{draw(random, length, -500), draw(random, length, 0)}, []float64{1, -2})
				counts, weights := room(states*Lanes), planes(random, 2*states+states*(states-1)/2, Padded(length))
				WeighMoves(weights, planes(random, states, length+20, 0, 0.5, 0.25), planes(random, states, length+40, 0), draw(random, whole), counts, 0.5)
				var totals []float64
				for row := range slices.Chunk(counts, Lanes) {
					totals = append(totals, floats.Sum(row))
				}
				for k := range states { // differences, which are accurate only beside their terms
					floats.AddConst(1000, weights.Plane(states+k))
				}
				products := room(5 * 2)
				AddAllProducts(products, planes(random, 5, Padded(length)), [][]float64{draw(random, Padded(length)), draw(random, Padded(length))})
				return [][]float64{scaled, shares.cells, powers, weights.cells, totals, products}
			})
		}
	})
}

func TestVaryingSweepMatchesItsTwin(t *testing.T) {
	const steps, cut = 19, 7
	eachKernel(t, func(t *testing.T, random *rand.Rand) {
		for _, states := range stateCounts[:9] {
			twins(t, random, states, 1e-12, func(random *rand.Rand) [][]float64 {
				s := Sweep{Start: draw(random, states, 0), Resets: make([]uint8, steps)}
				s.Resize(states, steps)
				s.Resets[3], s.Resets[cut] = 0xff, uint8(random.Uint32())
				fill(random, s.Emission, Epsilon)
				fill(random, s.Alpha)
				fill(random, s.Posterior)
				head, tail := planes(random, states*states, cut*Lanes, 0), planes(random, states*states, (steps-cut)*Lanes, 0)
				s.ForwardThrough(head, 0)
				exponents := s.ForwardThrough(tail, cut)
				for k := range s.Beta {
					s.Beta[k] = Row(draw(random, Lanes))
				}
				s.BackwardThrough(tail, cut)
				exposure := s.BackwardThrough(head, 0)
				ends := slices.Concat(exposure[:], s.Beta[states-1][:], []float64{float64(exponents[0]), float64(exponents[Lanes-1])})
				return [][]float64{ends, s.Scales, s.Alpha.cells, s.Emission.cells, s.Posterior.cells}
			})
		}
	})
}
