package kernel

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestTrellisMatchesItsTwin(t *testing.T) {
	never := math.Inf(-1)
	eachKernel(t, func(t *testing.T, random *rand.Rand) {
		eachMatrix(never, func(name string, states int, dense []float64) {
			for i, x := range dense {
				dense[i] = math.Round(x * float64(states)) // whole numbers make ties
			}
			var m Matrix
			m.Pack(dense, states, states, 1, never)
			for _, steps := range []int{0, 1, 13} {
				twins(t, random, name, 0, func(random *rand.Rand) [][]float64 {
					v, back := NewTrellis(&m), guarded(t, make([]uint16, steps*states))
					v.Scores = guarded(t, draw(random, states, 2, 2, never))
					v.Advance(planes(random, states, steps, 2, 2, 2, never), back)
					pointers := make([]float64, len(back))
					for i, from := range back {
						pointers[i] = float64(from)
					}
					return [][]float64{v.Scores, pointers}
				})
			}
		})
	})
}
