package kernel

import (
	"math/rand/v2"
	"testing"
)

func TestSweepMatchesItsTwin(t *testing.T) {
	eachKernel(t, func(t *testing.T, random *rand.Rand) {
		eachMatrix(0, func(name string, states int, dense []float64) {
			for _, steps := range []int{1, 2, 19} {
				twins(t, random, name, 1e-12, func(random *rand.Rand) [][]float64 { return sweep(t, random, states, steps, dense) })
			}
		})
	})
}

// sweep runs both directions on random cells and resets, and returns all that they wrote.
func sweep(t *testing.T, random *rand.Rand, states, steps int, dense []float64) [][]float64 {
	s := Sweep{Start: draw(random, states, 0), Transition: new(Matrix), Transposed: new(Matrix), Resets: make([]uint8, steps)}
	s.Transition.Pack(dense, states, states, 1, 0)
	s.Transposed.Pack(dense, states, 1, states, 0)
	s.Resize(states, steps)
	s.Scales = guarded(t, s.Scales)
	for step := range s.Resets {
		s.Resets[step] = []uint8{0, 0, 0, 0xff, 1 << random.IntN(Lanes), uint8(random.Uint32())}[random.IntN(6)]
	}
	fill(random, s.Emission, Epsilon, 1e-30)
	fill(random, s.Alpha, 1e-200)
	fill(random, s.Posterior)
	var exponents []float64
	for l, exponent := range s.Forward() {
		exponents = append(exponents, float64(exponent))
		for step := range steps {
			exponent -= int64(s.Exponent(step*Lanes + l))
		}
		if exponent != 0 {
			t.Fatalf("lane %d: the exponents of the steps miss their total by %d", l, exponent)
		}
	}
	for k := range s.Beta {
		s.Beta[k] = Row(draw(random, Lanes, 0))
	}
	exposure := s.Backward()
	results := [][]float64{exponents, s.Scales, s.Alpha.cells, exposure[:], s.Emission.cells, s.Posterior.cells}
	for k := range s.Beta {
		results = append(results, s.Beta[k][:])
	}
	return results
}
