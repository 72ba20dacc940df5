package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const sweepArguments = "emission, forward, scales, start, keep, current, next, weights *float64, " +
	"terms *int, resets *uint8, states, pitch, steps int"

func sweepName(direction string, fixed int, varying bool) string {
	if varying {
		direction += "Varying"
	}
	return fmt.Sprint(direction, fixed)
}

func (v isa) forward(fixed int, varying bool) string {
	const exponentBits, inverseOfOne = 0x7ff << 52, 0x7fe << 52
	name := v.function(sweepName("forward", fixed, varying), "func("+sweepArguments+", exponents *int64)")
	c, emission, forward, scales := v.newChain(fixed, varying), argument("emission"), argument("forward"), argument("scales")
	mass, exponents := v.zero(), v.zero()
	floor, exponentMask, inverter := v.hold(constant(epsilon)), v.hold(bits(exponentBits)), v.hold(bits(inverseOfOne))
	c.eachState(func(s state) {
		x := v.load(s.in(forward))
		VMOVUPD(x, s.current)
		s.add(x, mass)
	})
	repeat(inPlace("steps"), func() {
		c.multiply()
		c.onReset(func(keep Mem, start reg.Register) {
			restarting := v.load(mass)
			VFNMADD231PD(keep, mass, restarting)
			c.eachState(func(s state) {
				x := v.apply(VMULPD, restarting, v.broadcast(s.number(start)))
				VFMADD231PD(keep, v.load(s.next), x)
				VMOVUPD(x, s.next)
			})
		})
		VANDPD(exponentMask, mass, mass)
		scale := v.apply(VPSUBQ, mass, v.load(inverter))
		VMOVUPD(scale, Mem{Base: scales, Index: c.time, Scale: 1})
		VPSRLQ(U8(52), mass, mass)
		VPADDQ(mass, exponents, exponents)
		VXORPD(mass, mass, mass)
		c.eachState(func(s state) {
			x := v.load(s.next)
			VFMADD213PD(floor, scale, x)
			VMULPD(s.in(emission), x, x)
			VMOVUPD(x, s.in(forward).Offset(rowBytes))
			VMOVUPD(x, s.current)
			s.add(x, mass)
		})
		ADDQ(U8(rowBytes), c.time)
	})
	VMOVUPD(exponents, Mem{Base: argument("exponents")})
	finish()
	return name
}

func (v isa) backward(fixed int, varying bool) string {
	name := v.function(sweepName("backward", fixed, varying), "func("+sweepArguments+", posterior, backward, exposure *float64)")
	c, emission, forward, posterior := v.newChain(fixed, varying), argument("emission"), argument("forward"), argument("posterior")
	exposure, backward, floor := v.zero(), argument("backward"), v.hold(constant(epsilon))
	c.eachState(func(s state) { VMOVUPD(v.load(s.row(backward)), s.next) })
	MOVQ(inPlace("steps"), c.time)
	SHLQ(U8(6), c.time)
	repeat(inPlace("steps"), func() {
		SUBQ(U8(rowBytes), c.time)
		scale := v.load(Mem{Base: argument("scales"), Index: c.time, Scale: 1})
		c.eachState(func(s state) {
			x := v.apply(VADDPD, floor, v.load(s.next))
			VADDPD(x, exposure, exposure)
			VMOVUPD(v.apply(VMULPD, s.in(forward).Offset(rowBytes), x), s.in(posterior))
			VMULPD(v.apply(VMULPD, s.in(emission), scale), x, x)
			VMOVUPD(x, s.in(emission))
			VMOVUPD(x, s.current)
		})
		c.multiply()
		c.onReset(func(keep Mem, start reg.Register) {
			restarting := v.zero()
			c.eachState(func(s state) {
				x := v.load(s.current)
				v.addScaled(restarting, x, s.number(start))
				VMOVUPD(v.apply(VMULPD, keep, x), s.in(emission))
			})
			VFNMADD231PD(keep, restarting, restarting)
			c.eachState(func(s state) {
				x := v.load(s.next)
				VFMADD132PD(keep, restarting, x)
				VMOVUPD(x, s.next)
			})
		})
	})
	backward = argument("backward")
	c.eachState(func(s state) { VMOVUPD(v.load(s.next), s.row(backward)) })
	VMOVUPD(exposure, Mem{Base: argument("exposure")})
	finish()
	return name
}

// viterbi puts states, not sequences, in the lanes, so that it needs no chunk boundaries.
func (v isa) viterbi() string {
	name := v.function("viterbi",
		"func(emission, scores, best *float64, from *int, back *uint16, weights *float64, terms *int, states, pitch, steps int)")
	emission, scores, best, from, back := argument("emission"), argument("scores"), argument("best"), argument("from"), argument("back")
	repeat(inPlace("steps"), func() {
		index := GP64()
		XORQ(index, index)
		at := func(slice reg.Register) Mem { return Mem{Base: slice, Index: index, Scale: 8} }
		eachBlock(func(eachTerm func(func(input reg.Register, weights Mem))) {
			peaks, winners := v.zeros(lanes/v.width), v.zeros(lanes/v.width)
			for _, peak := range peaks {
				VMOVUPD(constant(math.Inf(-1)), peak)
			}
			eachTerm(func(input reg.Register, weights Mem) {
				score, candidate := v.broadcast(Mem{Base: scores, Index: input, Scale: 8}), v.spread(input)
				for i, peak := range peaks {
					reached := v.apply(VADDPD, weights.Offset(i*v.bytes()), score)
					v.replaceWhereGreater(reached, peak, candidate, winners[i])
					VMAXPD(reached, peak, peak)
				}
			})
			for i, peak := range peaks {
				VMOVUPD(peak, at(best).Offset(i*v.bytes()))
				VMOVUPD(winners[i], at(from).Offset(i*v.bytes()))
			}
			ADDQ(U8(lanes), index)
		})
		XORQ(index, index)
		density := copyOf(emission)
		repeat(argument("states"), func() {
			score, winner := XMM(), copyOf(at(from))
			VMOVSD(at(best), score)
			VADDSD(Mem{Base: density}, score, score)
			VMOVSD(score, at(scores))
			MOVW(winner.As16(), Mem{Base: back})
			ADDQ(U8(2), back)
			ADDQ(inPlace("pitch"), density)
			INCQ(index)
		})
		ADDQ(U8(8), emission)
	})
	finish()
	return name
}

// spread copies an integer to every lane.
func (v isa) spread(integer reg.Register) reg.VecVirtual {
	r := v.register()
	if v.hasMasks() {
		VPBROADCASTQ(integer, r)
		return r
	}
	VMOVQ(integer, r.AsX())
	VPBROADCASTQ(r.AsX(), r)
	return r
}

// replaceWhereGreater copies source to target in the lanes where a > b.
func (v isa) replaceWhereGreater(a, b, source, target Op) {
	if v.hasMasks() {
		mask := K()
		VCMPPD(U8(greater), b, a, mask)
		VMOVUPD(source, mask, target)
		return
	}
	mask := v.register()
	VCMPPD(U8(greater), b, a, mask)
	VBLENDVPD(mask, source, target, target)
}
