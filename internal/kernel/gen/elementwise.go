package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// unroll is the number of registers worked on at once, to cover the latency of each.
const unroll = 4

// group is a few consecutive registers' worth of the slices that a loop walks.
type group struct {
	size, bytes int
	index       reg.Register
}

func (g group) at(slice reg.Register, i int) Mem {
	return Mem{Base: slice, Index: g.index, Scale: 8, Disp: i * g.bytes}
}

// walk runs body over a slice whose length is a multiple of the lanes.
func (v isa) walk(slice string, body func(g group)) {
	count, index, end := length(slice), GP64(), GP64()
	XORQ(index, index)
	for _, size := range []int{unroll, 1} {
		top, done := newLabel(), newLabel()
		Label(top)
		LEAQ(Mem{Base: index, Disp: size * v.width}, end)
		CMPQ(end, count)
		JG(LabelRef(done))
		body(group{size, v.bytes(), index})
		MOVQ(end, index)
		JMP(LabelRef(top))
		Label(done)
	}
}

func (v isa) raise() string {
	name := v.function("raise", "func(peaks, x []float64)")
	peaks, x := base("peaks"), base("x")
	v.walk("x", func(g group) {
		for i := range g.size {
			VMOVUPD(v.apply(VMAXPD, g.at(peaks, i), v.load(g.at(x, i))), g.at(peaks, i))
		}
	})
	finish()
	return name
}

// exp writes x as n·ln 2 + r, sums the Taylor series of exp(r), and adds n to its exponent.
func (v isa) exp() string {
	const (
		degree   = 12                 // leaves an error under 2e-16 for |r| ≤ ln 2 / 2
		rounding = 3 << 51            // adding it leaves the nearest integer in the low bits
		ln2High  = 0.6931471803691238 // has 32 bits, so that its multiples are exact
		ln2Low   = 1.9082149292705877e-10
	)
	name := v.function("exp", "func(x, peaks []float64)")
	x, peaks := base("x"), base("peaks")
	v.walk("x", func(g group) {
		var rests, powers, sums []reg.VecVirtual
		for i := range g.size {
			rest := v.apply(VSUBPD, g.at(peaks, i), v.load(g.at(x, i)))
			VMAXPD(constant(math.Log(epsilon)), rest, rest)
			power := v.load(constant(rounding))
			VFMADD231PD(constant(math.Log2E), rest, power)
			whole := v.apply(VSUBPD, constant(rounding), power)
			VFNMADD231PD(constant(ln2High), whole, rest)
			VFNMADD231PD(constant(ln2Low), whole, rest)
			VPSLLQ(U8(52), power, power)
			rests, powers = append(rests, rest), append(powers, power)
			sums = append(sums, v.load(constant(1/math.Gamma(degree+1))))
		}
		for term := degree - 1; term >= 0; term-- {
			coefficient := v.load(constant(1 / math.Gamma(float64(term+1))))
			for i := range g.size {
				VFMADD213PD(coefficient, rests[i], sums[i])
			}
		}
		for i := range g.size {
			VMOVUPD(v.apply(VPADDQ, powers[i], sums[i]), g.at(x, i))
		}
	})
	finish()
	return name
}

// combination opens a function that hands each register of Σ weight·(column − centre) to use.
func (v isa) combination(name string, use func(sum, offset reg.VecVirtual) Op) string {
	name = v.function(name, "func(out []float64, columns [][]float64, from int, weights, centres []float64, offset float64)")
	out, from, weights, centres := base("out"), argument("from"), base("weights"), base("centres")
	columns, width := base("columns"), length("columns")
	offset := v.broadcast(inPlace("offset"))
	v.walk("out", func(g group) {
		sums, header, d, next := v.zeros(g.size), copyOf(columns), GP64(), newLabel()
		XORQ(d, d)
		Label(next)
		column := copyOf(Mem{Base: header})
		LEAQ(Mem{Base: column, Index: from, Scale: 8}, column)
		weight := v.broadcast(Mem{Base: weights, Index: d, Scale: 8})
		centre := v.broadcast(Mem{Base: centres, Index: d, Scale: 8})
		for i, sum := range sums {
			VFNMADD231PD(v.apply(VSUBPD, g.at(column, i), centre), weight, sum)
		}
		ADDQ(U8(24), header)
		INCQ(d)
		CMPQ(d, width)
		JL(LabelRef(next))
		for i, sum := range sums {
			term := v.whereNumbers(sum, sum)(use(sum, offset))
			VMOVUPD(v.apply(VADDPD, g.at(out, i), term), g.at(out, i))
		}
	})
	finish()
	return name
}

func (v isa) addLinear() string {
	return v.combination("addLinear", func(sum, offset reg.VecVirtual) Op { return v.apply(VADDPD, offset, sum) })
}

func (v isa) addSquare() string {
	return v.combination("addSquare", func(sum, offset reg.VecVirtual) Op {
		term := v.load(offset)
		VFNMADD231PD(sum, sum, term)
		return term
	})
}

func (v isa) moments() string {
	const sets = 2 // of accumulators
	name := v.function("moments", "func(weights, x, y []float64, xCentre, yCentre float64) [3]float64")
	weights, x, y := base("weights"), base("x"), base("y")
	xCentre, yCentre := v.broadcast(inPlace("xCentre")), v.broadcast(inPlace("yCentre"))
	mass, first, second := v.zeros(sets), v.zeros(sets), v.zeros(sets)
	v.walk("weights", func(g group) {
		for i := range g.size {
			dx, dy := v.apply(VSUBPD, xCentre, v.load(g.at(x, i))), v.apply(VSUBPD, yCentre, v.load(g.at(y, i)))
			known := v.whereNumbers(dx, dy)
			weight := known(g.at(weights, i))
			weighted := v.apply(VMULPD, known(dx), weight)
			VADDPD(weight, mass[i%sets], mass[i%sets])
			VADDPD(weighted, first[i%sets], first[i%sets])
			VFMADD231PD(weighted, known(dy), second[i%sets])
		}
	})
	for i, sums := range [][]reg.VecVirtual{mass, first, second} {
		VMOVSD(v.total(sums...), address(ReturnIndex(0).Index(i)))
	}
	finish()
	return name
}

// dots takes the 4×4 products in one walk, or in two where the registers are too few.
func (v isa) dots() string {
	name := v.function("dots", "func(x0, x1, x2, x3, y0, y1, y2, y3 *float64, count int) [16]float64")
	pointers := func(name string, from, count int) (slices []reg.Register) {
		for i := range count {
			slices = append(slices, argument(fmt.Sprint(name, from+i)))
		}
		return slices
	}
	xs, across := pointers("x", 0, 4), v.width/2
	for from := 0; from < 4; from += across {
		ys, sums := pointers("y", from, across), v.zeros(4*across)
		index, top := GP64(), newLabel()
		XORQ(index, index)
		Label(top)
		var loaded []reg.VecVirtual
		for _, y := range ys {
			loaded = append(loaded, v.load(Mem{Base: y, Index: index, Scale: 8}))
		}
		for i, x := range xs {
			left := v.load(Mem{Base: x, Index: index, Scale: 8})
			for j, right := range loaded {
				VFMADD231PD(left, right, sums[i*across+j])
			}
		}
		ADDQ(U8(v.width), index)
		CMPQ(index, inPlace("count"))
		JL(LabelRef(top))
		for i, sum := range sums {
			VMOVSD(v.total(sum), address(ReturnIndex(0).Index(i/across*4+from+i%across)))
		}
	}
	finish()
	return name
}
