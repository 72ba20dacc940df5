package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// expLinear is addLinear and exp in one walk.
func (v isa) expLinear() string {
	name := v.function("expLinear", "func(out []float64, columns [][]float64, from int, weights []float64)")
	out, weights, width := base("out"), base("weights"), length("columns")
	v.walkExp("out", out, func(g group) []reg.VecVirtual {
		sums := v.zeros(g.size)
		eachColumn(width, func(column, d reg.Register) {
			weight := v.broadcast(Mem{Base: weights, Index: d, Scale: 8})
			for i, sum := range sums {
				VFMADD231PD(g.at(column, i), weight, sum)
			}
		})
		return sums
	})
	finish()
	return name
}

func (v isa) weighMoves() string {
	name := v.function("weighMoves", "func(alpha, out, moves, factors, counts []float64, states, outPitch, movesPitch, factorsPitch int, floor float64)")
	floor, zero := v.broadcast(inPlace("floor")), v.zero()
	pitch := argument("outPitch")
	SHLQ(U8(3), pitch)
	advance := func(plane reg.Register, cells string) {
		LEAQ(Mem{Base: plane, Index: argument(cells), Scale: 8}, plane)
	}
	v.walk("alpha", func(g group) {
		totals, alpha, kept := v.zeros(g.size), base("alpha"), base("out")
		moves, factors, counts := base("moves"), base("factors"), base("counts")
		repeat(argument("states"), func() {
			sum := v.load(Mem{Base: counts})
			for i, total := range totals {
				p, above := v.load(g.at(moves, i)), Op(v.register())
				if v.hasMasks() {
					above = K()
				}
				VCMPPD(U8(greater), floor, p, above)
				p = v.differenceWhere(above, zero, p)
				factor := v.apply(VMULPD, g.at(factors, i), v.load(g.at(alpha, i)))
				VMOVUPD(p, g.at(kept, i))
				VFMADD231PD(p, factor, total)
				VFMADD231PD(p, factor, sum)
			}
			VMOVUPD(sum, Mem{Base: counts})
			ADDQ(pitch, kept)
			ADDQ(U8(rowBytes), counts)
			advance(moves, "movesPitch")
			advance(factors, "factorsPitch")
		})
		target, pair, own, factors := kept, copyOf(kept), base("out"), base("factors")
		repeat(argument("states"), func() { ADDQ(pitch, pair) })
		repeat(argument("states"), func() {
			var predicted []reg.VecVirtual
			for i, total := range totals {
				p := v.load(g.at(own, i))
				predicted = append(predicted, v.apply(VMULPD, p, total))
				excess := v.apply(VSUBPD, total, v.apply(VMULPD, g.at(factors, i), v.load(g.at(alpha, i))))
				VMOVUPD(v.apply(VMULPD, p, excess), g.at(target, i))
			}
			advance(factors, "factorsPitch")
			other, top, done := base("out"), newLabel(), newLabel()
			Label(top)
			next := copyOf(other)
			ADDQ(pitch, next)
			CMPQ(next, own)
			JG(LabelRef(done))
			for i, x := range predicted {
				VMOVUPD(v.apply(VMULPD, g.at(other, i), x), g.at(pair, i))
			}
			MOVQ(next, other)
			ADDQ(pitch, pair)
			JMP(LabelRef(top))
			Label(done)
			ADDQ(pitch, own)
			ADDQ(pitch, target)
		})
	})
	finish()
	return name
}

// dotsOfThree takes 3×3 products. Logits have few planes, of which the 4×4 of dots would waste nearly half.
func (v isa) dotsOfThree() string {
	name := v.function("dotsOfThree", "func(x0, x1, x2, y0, y1, y2 []float64) [9]float64")
	xs, ys := []reg.Register{base("x0"), base("x1"), base("x2")}, []reg.Register{base("y0"), base("y1"), base("y2")}
	sums, count, index, top := v.zeros(9), length("x0"), GP64(), newLabel()
	XORQ(index, index)
	Label(top)
	var loaded []reg.VecVirtual
	for _, y := range ys {
		loaded = append(loaded, v.load(Mem{Base: y, Index: index, Scale: 8}))
	}
	for i, x := range xs {
		left := v.load(Mem{Base: x, Index: index, Scale: 8})
		for j, right := range loaded {
			VFMADD231PD(left, right, sums[3*i+j])
		}
	}
	ADDQ(U8(v.width), index)
	CMPQ(index, count)
	JL(LabelRef(top))
	for i, sum := range sums {
		VMOVSD(v.total(sum), address(ReturnIndex(0).Index(i)))
	}
	finish()
	return name
}

func (v isa) normalise() string {
	name := v.function("normalise", "func(first []float64, planes, pitch int, floor float64)")
	pitch, one, floor := argument("pitch"), v.broadcast(constant(1)), v.broadcast(inPlace("floor"))
	SHLQ(U8(3), pitch)
	eachPlane := func(body func(plane reg.Register)) {
		plane := base("first")
		repeat(argument("planes"), func() {
			body(plane)
			ADDQ(pitch, plane)
		})
	}
	v.walk("first", func(g group) {
		sums := v.zeros(g.size)
		eachPlane(func(plane reg.Register) {
			for i, sum := range sums {
				VADDPD(g.at(plane, i), sum, sum)
			}
		})
		for _, sum := range sums {
			VDIVPD(sum, one, sum)
		}
		eachPlane(func(plane reg.Register) {
			for i, inverse := range sums {
				VMOVUPD(v.apply(VMAXPD, floor, v.apply(VMULPD, g.at(plane, i), inverse)), g.at(plane, i))
			}
		})
	})
	finish()
	return name
}
