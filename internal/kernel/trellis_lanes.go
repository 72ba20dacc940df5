package kernel

import (
	"math"
	"unsafe"
)

// pointersInWord is how many states advance together, so that their predecessors fill the 64 bits of a lane.
const pointersInWord = 4

// LaneTrellis is the Viterbi recursion over a sequence in each lane. It takes every matrix to be dense.
type LaneTrellis struct {
	// Scores holds, for each state, the log-probability of the best path that ends in it. Advance replaces the slice.
	Scores []Row

	next    []Row
	weights [][pointersInWord]float64 // for each word of states, the moves into them from each state
}

// NewLaneTrellis returns a trellis over a row-major matrix of log-probabilities.
func NewLaneTrellis(logTransition []float64, states int) *LaneTrellis {
	padded := PaddedStates(states)
	rows := unsafe.Slice((*Row)(unsafe.Pointer(&Aligned(nil, 2*padded*Lanes)[0])), 2*padded)
	v := &LaneTrellis{rows[:states], rows[padded:][:states], make([][pointersInWord]float64, padded/pointersInWord*states)}
	for from := range states {
		for to := range states {
			v.weights[to/pointersInWord*states+from][to%pointersInWord] = logTransition[from*states+to]
		}
	}
	return v
}

// PaddedStates is how many planes of log-densities a LaneTrellis reads, and how many pointers it writes for a step of a lane.
// Those past its states may hold anything.
func PaddedStates(states int) int {
	return (states + pointersInWord - 1) / pointersInWord * pointersInWord
}

// Advance takes a step for each row of lanes of the log-densities, and writes the best predecessors to back,
// for Backtrack. The lowest state wins a tie.
func (v *LaneTrellis) Advance(logDensities Planes, back []uint16) {
	if logDensities.count != PaddedStates(len(v.Scores)) || logDensities.length%Lanes != 0 || len(back) != logDensities.length*logDensities.count {
		panic("kernel: the parts of a trellis differ in size")
	}
	if len(back) > 0 {
		active.viterbiLanes(v, logDensities, back)
	}
}

// pointerAt is the place of a state's predecessor among those of a step.
func pointerAt(state, lane uint) uint {
	return (state/pointersInWord*Lanes+lane)*pointersInWord + state%pointersInWord
}

// Backtrack follows pointers back from each lane's state at the last step, and returns its state before the first.
// Paths gets the states of one lane after those of another.
func (v *LaneTrellis) Backtrack(paths, back []uint16, states [Lanes]uint16) [Lanes]uint16 {
	steps, stride := len(paths)/Lanes, Lanes*PaddedStates(len(v.Scores))
	for t := steps - 1; t >= 0; t-- {
		pointers, at := back[t*stride:][:stride], t
		for l := range uint(Lanes) {
			state := states[l]
			paths[at], states[l] = state, pointers[pointerAt(uint(state), l)]
			at += steps
		}
	}
	return states
}

func viterbiLanes(v *LaneTrellis, logDensities Planes, back []uint16) {
	states := len(v.Scores)
	for t := range logDensities.length / Lanes {
		pointers := back[t*Lanes*logDensities.count:]
		for to := range states {
			weights, densities := v.weights[to/pointersInWord*states:][:states], logDensities.Row(to, t)
			for l := range uint(Lanes) {
				best, from := math.Inf(-1), 0
				for i := range weights {
					if reached := v.Scores[i][l] + weights[i][to%pointersInWord]; reached > best {
						best, from = reached, i
					}
				}
				v.next[to][l], pointers[pointerAt(uint(to), l)] = best+densities[l], uint16(from)
			}
		}
		v.Scores, v.next = v.next, v.Scores
	}
}

// InterleavePlanes is Interleave for one tile in each plane, whose steps must be a multiple of Lanes.
func InterleavePlanes(out, in Planes) {
	if out.length != in.length || out.count < in.count || in.length%(Lanes*Lanes) != 0 {
		panic("kernel: the planes are not whole tiles of one size")
	}
	for k := 0; k < in.count && in.length > 0; k++ {
		active.interleave(out.Plane(k), in.Plane(k))
	}
}

func interleave(out, cells []float64) { Interleave(out, cells, len(cells)/Lanes, 0) }
