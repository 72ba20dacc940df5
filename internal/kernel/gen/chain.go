package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// chain holds two vectors of states, current and next, each state a register's worth of lanes.
// With a fixed number of states they live in registers and loops over them are unrolled;
// with any number (fixed = 0) they live in scratch memory. The recursions do not see which.
type chain struct {
	isa
	fixed                 int
	varying               bool // each cell has its own matrix: weights is their planes, and terms the two strides between those
	current, next         []reg.VecVirtual
	currentRows, nextRows reg.Register
	weights, time         reg.Register // time is the byte offset of the step in a plane
}

// state is what a loop over states sees of one.
type state struct {
	current, next Op
	first         bool
	offset        reg.Register
	row           func(rows reg.Register) Mem // its place in one row for each state
	number        func(numbers reg.Register) Mem
}

func (s state) in(planes reg.Register) Mem { return Mem{Base: planes, Index: s.offset, Scale: 1} }

func (v isa) newChain(fixed int, varying bool) *chain {
	c := &chain{isa: v, fixed: fixed, varying: varying, time: GP64()}
	XORQ(c.time, c.time)
	if fixed == 0 {
		c.currentRows, c.nextRows = argument("current"), argument("next")
		return c
	}
	if !varying {
		c.weights = argument("weights")
	}
	for range fixed {
		c.current, c.next = append(c.current, v.register()), append(c.next, v.register())
	}
	return c
}

func (c *chain) eachState(body func(s state)) {
	offset := copyOf(c.time)
	for j := range c.fixed {
		body(state{
			c.current[j], c.next[j], j == 0, offset,
			func(rows reg.Register) Mem { return Mem{Base: rows, Disp: j * rowBytes} },
			func(numbers reg.Register) Mem { return Mem{Base: numbers, Disp: j * 8} },
		})
		if j < c.fixed-1 {
			ADDQ(inPlace("pitch"), offset)
		}
	}
	if c.fixed > 0 {
		return
	}
	index := GP64()
	XORQ(index, index)
	row := func(rows reg.Register) Mem { return Mem{Base: rows, Index: index, Scale: 8} }
	number := func(numbers reg.Register) Mem { return Mem{Base: numbers, Index: index, Scale: 1} }
	repeat(argument("states"), func() {
		body(state{row(c.currentRows), row(c.nextRows), false, offset, row, number})
		ADDQ(inPlace("pitch"), offset)
		ADDQ(U8(8), index)
	})
}

// add builds a sum over states that began as 0, and keeps that 0 off the critical path where it can.
func (s state) add(x, sum Op) {
	if s.first {
		VMOVUPD(x, sum)
	} else {
		VADDPD(x, sum, sum)
	}
}

// multiply sets next to current times the matrix.
func (c *chain) multiply() {
	if c.varying {
		c.multiplyVarying()
		return
	}
	for j, sum := range c.next {
		VMULPD(c.broadcast(Mem{Base: c.weights, Disp: 8 * j}), c.current[0], sum)
		for i := 1; i < c.fixed; i++ {
			c.addScaled(sum, c.current[i], Mem{Base: c.weights, Disp: i*rowBytes + 8*j})
		}
	}
	if c.fixed > 0 {
		return
	}
	out := copyOf(c.nextRows)
	eachBlock(func(eachTerm func(func(input reg.Register, weights Mem))) {
		sums := c.zeros(lanes)
		eachTerm(func(input reg.Register, weights Mem) {
			SHLQ(U8(6), input)
			x := c.load(Mem{Base: c.currentRows, Index: input, Scale: 1})
			for j, sum := range sums {
				c.addScaled(sum, x, weights.Offset(8*j))
			}
		})
		for j, sum := range sums {
			VMOVUPD(sum, Mem{Base: out, Disp: j * rowBytes})
		}
		ADDQ(U32(lanes*rowBytes), out)
	})
}

// multiplyVarying sets next to current times the matrices of the step.
func (c *chain) multiplyVarying() {
	column, strides := argument("weights"), argument("terms")
	inputStride, outputStride := Mem{Base: strides}, Mem{Base: strides, Disp: 8}
	ADDQ(c.time, column)
	for _, sum := range c.next {
		entry := copyOf(column)
		VMULPD(Mem{Base: entry}, c.current[0], sum)
		for _, x := range c.current[1:] {
			ADDQ(inputStride, entry)
			VFMADD231PD(Mem{Base: entry}, x, sum)
		}
		ADDQ(outputStride, column)
	}
	if c.fixed > 0 {
		return
	}
	out := copyOf(c.nextRows)
	repeat(argument("states"), func() {
		sum, entry, in := c.zero(), copyOf(column), copyOf(c.currentRows)
		repeat(argument("states"), func() {
			VFMADD231PD(Mem{Base: entry}, c.load(Mem{Base: in}), sum)
			ADDQ(inputStride, entry)
			ADDQ(U8(rowBytes), in)
		})
		VMOVUPD(sum, Mem{Base: out})
		ADDQ(U8(rowBytes), out)
		ADDQ(outputStride, column)
	})
}

// eachBlock walks a kernel.Matrix.
func eachBlock(body func(eachTerm func(func(input reg.Register, weights Mem)))) {
	terms, weights, top := argument("terms"), argument("weights"), newLabel()
	Label(top)
	body(func(term func(input reg.Register, weights Mem)) {
		repeat(copyOf(Mem{Base: terms}), func() {
			ADDQ(U8(8), terms)
			term(copyOf(Mem{Base: terms}), Mem{Base: weights})
			ADDQ(U8(rowBytes), weights)
		})
	})
	ADDQ(U8(8), terms)
	CMPQ(Mem{Base: terms}, U8(0))
	JNE(LabelRef(top))
}

// onReset runs body if a sequence begins at this step in any lane; keep is 0 in those lanes and 1 in the rest.
func (c *chain) onReset(body func(keep Mem, start reg.Register)) {
	mask, skip := copyOf(c.time), newLabel()
	SHRQ(U8(6), mask)
	ADDQ(inPlace("resets"), mask)
	MOVBQZX(Mem{Base: mask}, mask)
	SHLQ(U8(6), mask)
	JZ(LabelRef(skip))
	ADDQ(inPlace("keep"), mask)
	body(Mem{Base: mask}, argument("start"))
	Label(skip)
}
