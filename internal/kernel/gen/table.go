package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A table holds four states of a level side by side. Four of its rows, transposed, are four
// cells of each state; that beats the gather instructions, and needs only AVX2.
var quads = isa{"AVX2", 4}

func transpose(rows [4]reg.VecVirtual) (columns [4]reg.VecVirtual) {
	for parity, unpack := range []func(...Op){VUNPCKLPD, VUNPCKHPD} {
		top, bottom := quads.apply(unpack, rows[1], rows[0]), quads.apply(unpack, rows[3], rows[2])
		columns[parity], columns[parity+2] = quads.register(), quads.register()
		VPERM2F128(U8(0x20), bottom, top, columns[parity])
		VPERM2F128(U8(0x31), bottom, top, columns[parity+2])
	}
	return columns
}

// eachQuad opens a function, and runs body on every four cells with their places in the planes
// and the rows of the table that they name. Cell i of the four has its table i·apart bytes on.
func eachQuad(name string, body func(cells [4]Mem, row func(i int) Mem)) string {
	name = quads.function(name, "func(p0, p1, p2, p3 *float64, table *[4]float64, apart int, codes []int32)")
	var cells [4]Mem
	var tables [4]reg.Register
	codes, count, index, top := base("codes"), length("codes"), GP64(), newLabel()
	for i := range cells {
		cells[i], tables[i] = Mem{Base: argument(fmt.Sprint("p", i)), Index: index, Scale: 8}, argument("table")
		for range i {
			ADDQ(inPlace("apart"), tables[i])
		}
	}
	XORQ(index, index)
	Label(top)
	body(cells, func(i int) Mem {
		code := GP64()
		MOVL(Mem{Base: codes, Index: index, Scale: 4, Disp: 4 * i}, code.As32())
		SHLQ(U8(5), code)
		return Mem{Base: tables[i], Index: code, Scale: 1}
	})
	ADDQ(U8(4), index)
	CMPQ(index, count)
	JL(LabelRef(top))
	finish()
	return name
}

// lookup writes the last plane first, so that a plane given twice ends with the earlier state.
func lookup(name string, add bool) string {
	return eachQuad(name, func(cells [4]Mem, row func(int) Mem) {
		var rows [4]reg.VecVirtual
		for i := range rows {
			rows[i] = quads.load(row(i))
		}
		for k, columns := 3, transpose(rows); k >= 0; k-- {
			if add {
				VADDPD(cells[k], columns[k], columns[k])
			}
			VMOVUPD(columns[k], cells[k])
		}
	})
}

func tally() string {
	return eachQuad("tally", func(cells [4]Mem, row func(int) Mem) {
		var columns [4]reg.VecVirtual
		for k := range columns {
			columns[k] = quads.load(cells[k])
		}
		for i, weights := range transpose(columns) {
			sum := row(i)
			VMOVUPD(quads.apply(VADDPD, sum, weights), sum)
		}
	})
}
