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

// pairwise writes a function that applies one instruction to each pair of cells. Out names its first argument.
func (v isa) pairwise(function, out string, instruction func(...Op)) string {
	name := v.function(function, "func("+out+", x, y []float64)")
	results, x, y := base(out), base("x"), base("y")
	v.walk(out, func(g group) {
		for i := range g.size {
			VMOVUPD(v.apply(instruction, g.at(y, i), v.load(g.at(x, i))), g.at(results, i))
		}
	})
	finish()
	return name
}

func (v isa) raise() string         { return v.pairwise("raise", "peaks", VMAXPD) }
func (v isa) divide() string        { return v.pairwise("divide", "out", VDIVPD) }
func (v isa) multiplyCells() string { return v.pairwise("multiplyCells", "out", VMULPD) }

func (v isa) centre() string {
	name := v.function("centre", "func(out, x []float64, origin float64)")
	out, x, origin := base("out"), base("x"), v.broadcast(inPlace("origin"))
	v.walk("out", func(g group) {
		for i := range g.size {
			value := v.load(g.at(x, i))
			VMOVUPD(v.differenceWhere(v.numbers(value), origin, value), g.at(out, i))
		}
	})
	finish()
	return name
}

func (v isa) excess() string {
	const sets = 2 // of accumulators
	name := v.function("excess", "func(x []float64, least, greatest float64) float64")
	x, least, greatest := base("x"), v.broadcast(inPlace("least")), v.broadcast(inPlace("greatest"))
	above, below := v.zeros(sets), v.zeros(sets)
	v.walk("x", func(g group) {
		for i := range g.size {
			value := v.load(g.at(x, i))
			VMAXPD(above[i%sets], v.apply(VSUBPD, greatest, value), above[i%sets])
			VMAXPD(below[i%sets], v.apply(VSUBPD, value, least), below[i%sets])
		}
	})
	VMOVSD(v.total(append(above, below...)...), address(ReturnIndex(0)))
	finish()
	return name
}

// expPolynomial is the Taylor series of degree 12, with its two last terms folded into the others
// by Chebyshev economisation. On |r| ≤ ln 2 / 2 that costs an error of 2e-16.
func expPolynomial() []float64 {
	const taylorDegree, degree, radius = 12, 10, math.Ln2 / 2
	series, chebyshev := make([]float64, taylorDegree+1), make([][taylorDegree + 1]float64, taylorDegree+1)
	chebyshev[0][0], chebyshev[1][1] = 1, 1/radius
	for n := range series {
		series[n] = 1 / math.Gamma(float64(n+1))
		for power := 0; n > 1 && power <= n; power++ {
			chebyshev[n][power] = -chebyshev[n-2][power]
			if power > 0 {
				chebyshev[n][power] += 2 / radius * chebyshev[n-1][power-1]
			}
		}
	}
	for n := taylorDegree; n > degree; n-- {
		for power := range n {
			series[power] -= series[n] / chebyshev[n][n] * chebyshev[n][power]
		}
	}
	return series[:degree+1]
}

func (v isa) exp() string {
	name := v.function("exp", "func(x, peaks []float64)")
	x, peaks := base("x"), base("peaks")
	v.walkExp("x", x, func(g group) (logs []reg.VecVirtual) {
		for i := range g.size {
			logs = append(logs, v.apply(VSUBPD, g.at(peaks, i), v.load(g.at(x, i))))
		}
		return logs
	})
	finish()
	return name
}

// walkExp fills a slice with the exponentials of some logs. It writes each as n·ln 2 + r, evaluates a polynomial for exp(r), and adds n to its exponent.
func (v isa) walkExp(slice string, out reg.Register, logs func(g group) []reg.VecVirtual) {
	const rounding = 3 << 51 // adding it leaves the nearest integer in the low bits
	floor, rounder := v.hold(constant(math.Log(epsilon))), v.hold(constant(rounding))
	log2E, ln2 := v.hold(constant(math.Log2E)), v.hold(constant(math.Ln2))
	var polynomial []Op
	for _, coefficient := range expPolynomial() {
		polynomial = append(polynomial, v.hold(constant(coefficient)))
	}
	degree := len(polynomial) - 1
	v.walk(slice, func(g group) {
		var rests, powers, sums []reg.VecVirtual
		for _, rest := range logs(g) {
			VMAXPD(floor, rest, rest)
			power := v.load(rounder)
			VFMADD231PD(log2E, rest, power)
			integer := v.apply(VSUBPD, rounder, power)
			VFNMADD231PD(ln2, integer, rest)
			VPSLLQ(U8(52), power, power)
			rests, powers = append(rests, rest), append(powers, power)
			sums = append(sums, v.load(polynomial[degree]))
		}
		for term := degree - 1; term >= 0; term-- {
			for i := range g.size {
				VFMADD213PD(polynomial[term], rests[i], sums[i])
			}
		}
		for i := range g.size {
			VMOVUPD(v.apply(VPADDQ, powers[i], sums[i]), g.at(out, i))
		}
	})
}

// log writes x as m·2ⁿ with m near 1, and sums log m = 2·(s + s³/3 + …), where s = (m−1)/(m+1).
func (v isa) log() string {
	const terms, mantissa, integers = 11, 1<<52 - 1, 1 << 52
	minMantissa := math.Float64bits(math.Sqrt2 / 2)
	name := v.function("log", "func(x []float64)")
	x, one := base("x"), v.hold(constant(1))
	v.walk("x", func(g group) {
		for i := range g.size {
			raised := v.apply(VPADDQ, bits(math.Float64bits(1)-minMantissa), v.load(g.at(x, i)))
			m := v.apply(VPADDQ, bits(minMantissa), v.apply(VANDPD, bits(mantissa), raised))
			VPSRLQ(U8(52), raised, raised)
			n := v.apply(VSUBPD, constant(integers+1023), v.apply(VORPD, constant(integers), raised))
			s := v.apply(VDIVPD, v.apply(VADDPD, one, m), v.apply(VSUBPD, one, m))
			square, sum := v.apply(VMULPD, s, s), v.load(constant(2.0/(2*terms-1)))
			for term := terms - 1; term > 0; term-- {
				VFMADD213PD(v.broadcast(constant(2/float64(2*term-1))), square, sum)
			}
			VMULPD(s, sum, sum)
			VFMADD231PD(constant(math.Ln2), n, sum)
			VMOVUPD(sum, g.at(x, i))
		}
	})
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
