package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// viterbiLanes finds four states' predecessors at a time, and packs them into the 64 bits of each lane.
// Scores and next change places at every step.
func (v isa) viterbiLanes() string {
	const together = 4
	name := v.function("viterbiLanes", "func(emission, scores, next *float64, back *uint16, weights *float64, states, words, pitch, steps int)")
	emission, scores, next, back := argument("emission"), argument("scores"), argument("next"), argument("back")
	one, never := v.hold(bits(1)), v.hold(constant(math.Inf(-1)))
	repeat(inPlace("steps"), func() {
		weights, density, out := argument("weights"), copyOf(emission), copyOf(next)
		repeat(argument("words"), func() {
			var peaks [together]reg.VecVirtual
			for j := range peaks {
				peaks[j] = v.load(never)
			}
			winners, candidate, in := v.zeros(together), v.zero(), copyOf(scores)
			repeat(argument("states"), func() {
				score := v.load(Mem{Base: in})
				for j, peak := range peaks {
					reached := v.apply(VADDPD, score, v.broadcast(Mem{Base: weights, Disp: 8 * j}))
					v.replaceWhereGreater(reached, peak, candidate, winners[j])
					VMAXPD(reached, peak, peak)
				}
				VPADDQ(one, candidate, candidate)
				ADDQ(U8(rowBytes), in)
				ADDQ(U8(8*together), weights)
			})
			for j, peak := range peaks {
				VMOVUPD(v.apply(VADDPD, Mem{Base: density}, peak), Mem{Base: out, Disp: j * rowBytes})
				ADDQ(inPlace("pitch"), density)
				if j > 0 {
					VPSLLQ(U8(16*j), winners[j], winners[j])
					VORPD(winners[j], winners[0], winners[0])
				}
			}
			VMOVUPD(winners[0], Mem{Base: back})
			ADDQ(U8(rowBytes), back)
			ADDQ(U32(together*rowBytes), out)
		})
		last := copyOf(scores)
		MOVQ(next, scores)
		MOVQ(last, next)
		ADDQ(U8(rowBytes), emission)
	})
	finish()
	return name
}

// interleave transposes four steps of four lanes at a time.
func interleave() string {
	name := quads.function("interleave", "func(out, cells []float64)")
	out, cells, apart, count := base("out"), base("cells"), length("cells"), length("cells") // a lane has as many bytes as the tile has cells
	SHRQ(U8(5), count)
	repeat(count, func() {
		in := copyOf(cells)
		for half := range 2 {
			var rows [4]reg.VecVirtual
			for i := range rows {
				rows[i] = quads.load(Mem{Base: in})
				ADDQ(apart, in)
			}
			for t, step := range transpose(rows) {
				VMOVUPD(step, Mem{Base: out, Disp: t*rowBytes + half*quads.bytes()})
			}
		}
		ADDQ(U8(32), cells)
		ADDQ(U32(4*rowBytes), out)
	})
	finish()
	return name
}
