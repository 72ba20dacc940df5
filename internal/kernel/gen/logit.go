package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

func (v isa) scaleAbove() string {
	name := v.function("scaleAbove", "func(out, x, y []float64, floor float64)")
	out, x, y, floor := base("out"), base("x"), base("y"), v.broadcast(inPlace("floor"))
	v.walk("out", func(g group) {
		for i := range g.size {
			product := v.apply(VMULPD, g.at(y, i), v.load(g.at(x, i)))
			VMOVUPD(v.apply(VMAXPD, floor, product), g.at(out, i))
		}
	})
	finish()
	return name
}

func (v isa) flow() string {
	name := v.function("flow", "func(flows, kept, totals, probabilities, x, y []float64, floor float64)")
	flows, kept, totals := base("flows"), base("kept"), base("totals")
	probabilities, x, y := base("probabilities"), base("x"), base("y")
	floor, zero := v.broadcast(inPlace("floor")), v.zero()
	v.walk("flows", func(g group) {
		for i := range g.size {
			p := v.load(g.at(probabilities, i))
			above := Op(v.register())
			if v.hasMasks() {
				above = K()
			}
			VCMPPD(U8(greater), floor, p, above)
			p = v.differenceWhere(above, zero, p)
			VMOVUPD(p, g.at(kept, i))
			flow := v.apply(VMULPD, p, v.apply(VMULPD, g.at(y, i), v.load(g.at(x, i))))
			VMOVUPD(flow, g.at(flows, i))
			VMOVUPD(v.apply(VADDPD, g.at(totals, i), flow), g.at(totals, i))
		}
	})
	finish()
	return name
}

func (v isa) inverseSums() string {
	name := v.function("inverseSums", "func(out, cells []float64, planes, pitch int)")
	out, pitch, one := base("out"), argument("pitch"), v.broadcast(constant(1))
	SHLQ(U8(3), pitch)
	v.walk("out", func(g group) {
		sums, plane := v.zeros(g.size), base("cells")
		repeat(argument("planes"), func() {
			for i, sum := range sums {
				VADDPD(g.at(plane, i), sum, sum)
			}
			ADDQ(pitch, plane)
		})
		for i, sum := range sums {
			VMOVUPD(v.apply(VDIVPD, sum, one), g.at(out, i))
		}
	})
	finish()
	return name
}
