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

func TestEachLaneDecodesAsATrellisDoes(t *testing.T) {
	never := math.Inf(-1)
	eachKernel(t, func(t *testing.T, random *rand.Rand) {
		eachMatrix(never, func(name string, states int, dense []float64) {
			for i, x := range dense {
				dense[i] = math.Round(x * float64(states)) // whole numbers make ties
			}
			var m Matrix
			m.Pack(dense, states, states, 1, never)
			const steps, split = 2 * Lanes, 5 * Lanes // the cells of an odd number of steps
			padded, logs := PaddedStates(states), planes(random, states, steps*Lanes, 2, 2, 2, never)
			tile, back := planes(random, padded, steps*Lanes), guarded(t, make([]uint16, steps*Lanes*padded))
			InterleavePlanes(tile, logs)
			v := NewLaneTrellis(dense, states)
			v.Advance(tile.Slice(0, split), back[:split*padded])
			v.Advance(tile.Slice(split, tile.Len()), back[split*padded:])
			var last [Lanes]uint16
			for l := range last {
				last[l] = uint16(random.IntN(states))
			}
			paths := make([]uint16, steps*Lanes)
			first := v.Backtrack(paths, back, last)
			for l, state := range last {
				alone, pointers := NewTrellis(&m), make([]uint16, steps*states)
				alone.Advance(logs.Slice(l*steps, (l+1)*steps), pointers)
				same := true
				for step := steps - 1; step >= 0; step-- {
					same = same && paths[l*steps+step] == state
					state = pointers[step*states+int(state)]
				}
				for k, score := range alone.Scores {
					same = same && v.Scores[k][l] == score
				}
				if !same || first[l] != state {
					t.Errorf("%s: lane %d differs", name, l)
				}
			}
		})
	})
}
