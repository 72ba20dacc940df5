package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// addKnown adds term to memory, in the lanes of a mask.
func (v isa) addKnown(term reg.VecVirtual, known Op, to Mem) {
	sum := v.load(to)
	v.accumulate(term, known, sum)
	VMOVUPD(sum, to)
}

func (v isa) addNormal() string {
	name := v.function("addNormal", "func(out, x []float64, scale, centre, offset float64)")
	out, x := base("out"), base("x")
	scale, centre, offset := v.broadcast(inPlace("scale")), v.broadcast(inPlace("centre")), v.broadcast(inPlace("offset"))
	v.walk("out", func(g group) {
		for i := range g.size {
			z := v.apply(VSUBPD, g.at(x, i), centre)
			known := v.numbers(z)
			VMULPD(scale, z, z)
			VFNMADD213PD(offset, z, z)
			v.addKnown(z, known, g.at(out, i))
		}
	})
	finish()
	return name
}

// eachColumn runs body on the first count columns of the argument, from the cell "from" on.
func eachColumn(count reg.Register, body func(column, d reg.Register)) {
	header, d, next := base("columns"), GP64(), newLabel()
	XORQ(d, d)
	Label(next)
	column := argument("from")
	SHLQ(U8(3), column)
	ADDQ(Mem{Base: header}, column)
	body(column, d)
	ADDQ(U8(24), header)
	INCQ(d)
	CMPQ(d, count)
	JL(LabelRef(next))
}

func (v isa) addLinear() string {
	name := v.function("addLinear", "func(out []float64, columns [][]float64, from int, weights []float64)")
	out, weights, width := base("out"), base("weights"), length("columns")
	v.walk("out", func(g group) {
		sums := v.zeros(g.size)
		eachColumn(width, func(column, d reg.Register) {
			weight := v.broadcast(Mem{Base: weights, Index: d, Scale: 8})
			for i, sum := range sums {
				VFMADD231PD(g.at(column, i), weight, sum)
			}
		})
		for i, sum := range sums {
			v.addKnown(sum, v.numbers(sum), g.at(out, i))
		}
	})
	finish()
	return name
}

func (v isa) addWhitened() string {
	name := v.function("addWhitened", "func(out []float64, columns [][]float64, from int, lower, centres []float64, offset float64)")
	out, centres, width := base("out"), base("centres"), length("columns")
	v.walk("out", func(g group) {
		var terms []reg.VecVirtual
		for range g.size {
			terms = append(terms, v.broadcast(inPlace("offset")))
		}
		weights, used := base("lower"), GP64()
		XORQ(used, used)
		repeat(copyOf(width), func() {
			INCQ(used)
			sums := v.zeros(g.size)
			eachColumn(used, func(column, d reg.Register) {
				weight, centre := v.broadcast(Mem{Base: weights, Index: d, Scale: 8}), v.broadcast(Mem{Base: centres, Index: d, Scale: 8})
				for i, sum := range sums {
					VFMADD231PD(v.apply(VSUBPD, g.at(column, i), centre), weight, sum)
				}
			})
			for i, sum := range sums {
				VFNMADD231PD(sum, sum, terms[i])
			}
			LEAQ(Mem{Base: weights, Index: width, Scale: 8}, weights)
		})
		MOVQ(U32(1), used)
		eachColumn(used, func(column, _ reg.Register) {
			for i, term := range terms {
				VMAXPD(constant(math.Inf(-1)), term, term) // which takes the place of NaN
				v.addKnown(term, v.numbers(v.load(g.at(column, i))), g.at(out, i))
			}
		})
	})
	finish()
	return name
}

// moments makes the function of that name or, if it is to keep the deviations, deviate.
func (v isa) moments(keep bool) string {
	const sets = 2 // of accumulators
	name, extra := "moments", ""
	if keep {
		name, extra = "deviate", "plain, weighted, "
	}
	name = v.function(name, "func("+extra+"weights, x []float64, centre float64) [3]float64")
	weights, x, centre := base("weights"), base("x"), v.broadcast(inPlace("centre"))
	var plainOut, weightedOut reg.Register
	if keep {
		plainOut, weightedOut = base("plain"), base("weighted")
	}
	mass, first, second := v.zeros(sets), v.zeros(sets), v.zeros(sets)
	v.walk("weights", func(g group) {
		for i := range g.size {
			value, weight := v.load(g.at(x, i)), v.load(g.at(weights, i))
			known := v.numbers(value)
			deviation := v.differenceWhere(known, centre, value)
			weighted := v.apply(VMULPD, deviation, weight)
			v.accumulate(weight, known, mass[i%sets])
			VADDPD(weighted, first[i%sets], first[i%sets])
			VFMADD231PD(weighted, deviation, second[i%sets])
			if keep {
				VMOVUPD(deviation, g.at(plainOut, i))
				VMOVUPD(weighted, g.at(weightedOut, i))
			}
		}
	})
	for i, sums := range [][]reg.VecVirtual{mass, first, second} {
		VMOVSD(v.total(sums...), address(ReturnIndex(0).Index(i)))
	}
	finish()
	return name
}
