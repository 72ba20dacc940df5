// Package kernel holds the vector primitives under the recursions.
//
// Each is written once in plain Go, which is its definition, its test oracle and the path on
// other processors; gen writes its twins in AVX2, AVX-512 and NEON assembly.
package kernel

import (
	"fmt"
	"slices"
	"strings"
	"unsafe"
)

//go:generate go run -C gen . -out ../asm_amd64.s -stubs ../asm_amd64.go -pkg kernel

const (
	// Lanes is the number of independent chains that advance side by side.
	Lanes = 8
	// Epsilon is the floor under scaled probabilities. Three of them multiply without underflow.
	Epsilon = 1e-100
)

// Row is one number for each lane.
type Row = [Lanes]float64

// implementation is the set of primitives of one instruction set.
type implementation struct {
	name     string
	forward  func(*Sweep) [Lanes]int64
	backward func(*Sweep) Row
	viterbi  func(*Trellis, Planes, []uint16)
	dots     func(x, y [4][]float64) [16]float64
	flat
	lookup, addLookup, tally tableFunc
	viterbiLanes             func(*LaneTrellis, Planes, []uint16)
	interleave               func(out, cells []float64)
}

// flat is the primitives on flat slices, whose length must be a multiple of Lanes.
type flat struct {
	multiplyCells func(out, x, y []float64)
	expLinear     func(out []float64, columns [][]float64, from int, weights []float64)
	weighMoves    func(alpha, out, moves, factors, counts []float64, states, outPitch, movesPitch, factorsPitch int, floor float64)
	dotsOfThree   func(x0, x1, x2, y0, y1, y2 []float64) [9]float64
	normalise     func(first []float64, planes, pitch int, floor float64)
	raise         func(peaks, x, y []float64)
	divide        func(out, x, y []float64)
	centre        func(out, x []float64, origin float64)
	excess        func(x []float64, least, greatest float64) float64
	exp           func(x, peaks []float64)
	log           func(x []float64)
	addLinear     func(out []float64, columns [][]float64, from int, weights []float64)
	addNormal     func(out, x []float64, scale, centre, offset float64)
	addWhitened   func(out []float64, columns [][]float64, from int, lower, centres []float64, offset float64)
	moments       func(weights, x []float64, centre float64) [3]float64
	deviate       func(plain, weighted, weights, x []float64, centre float64) [3]float64
}

var (
	plain = implementation{
		"go", forward, backward, viterbi, dots,
		flat{multiplyCells, expLinear, weighMoves, dotsOfThree, normalise, raise, divide, centre, excess, exp, log, addLinear, addNormal, addWhitened, moments, deviate},
		lookup, addLookup, tally,
		viterbiLanes, interleave,
	}

	available = append(vectorImplementations(), plain) // fastest first
	active    = available[0]
)

// Name is that of the implementation in use: "avx512", "avx2", "neon" or "go".
func Name() string { return active.name }

// Names lists the implementations that this processor can run, fastest first.
func Names() []string {
	var names []string
	for _, candidate := range available {
		names = append(names, candidate.name)
	}
	return names
}

// Use selects an implementation by name. Call it only while nothing computes.
func Use(name string) error {
	i := slices.Index(Names(), name)
	if i < 0 {
		return fmt.Errorf("this processor has the kernels %s, not %q", strings.Join(Names(), ", "), name)
	}
	active = available[i]
	return nil
}

// Planes is a matrix with one plane, a run of cells, for each state.
type Planes struct {
	cells         []float64
	count, length int
	pitch         int
}

// PlanesOver is a view of some planes that begin a pitch apart in cells.
func PlanesOver(cells []float64, count, length, pitch int) Planes {
	_ = cells[(count-1)*pitch+length-1]
	return Planes{cells, count, length, pitch}
}

// Resize reshapes p, with cells of any value, and allocates only if it must grow.
func (p *Planes) Resize(count, length int) {
	// An odd number of cache lines keeps the planes out of each other's cache sets.
	pitch := ((length+Lanes-1)/Lanes | 1) * Lanes
	*p = Planes{Aligned(p.cells, count*pitch), count, length, pitch}
}

// Count is the number of planes.
func (p Planes) Count() int { return p.count }

// Len is the number of cells in each plane.
func (p Planes) Len() int { return p.length }

// Plane gives the cells of one state.
func (p Planes) Plane(state int) []float64 { return p.cells[state*p.pitch:][:p.length] }

// Row gives the cells of one state at one step, where a plane holds a row of lanes a step.
func (p Planes) Row(state, step int) *Row { return (*Row)(p.cells[state*p.pitch+step*Lanes:]) }

// At gives one cell of one state.
func (p *Planes) At(state, cell int) float64 { return p.cells[state*p.pitch+cell] }

// First is a view of the first few planes.
func (p Planes) First(count int) Planes {
	return Planes{p.cells, min(count, p.count), p.length, p.pitch}
}

// Range is a view of some planes, from a first one.
func (p Planes) Range(first, count int) Planes {
	_ = p.Plane(first + count - 1)
	return Planes{p.cells[first*p.pitch:], count, p.length, p.pitch}
}

// Slice is a view of the cells [from, to) of every plane.
func (p Planes) Slice(from, to int) Planes {
	_ = p.Plane(0)[from:to:p.length]
	return Planes{p.cells[from:], p.count, to - from, p.pitch}
}

// Aligned returns length numbers that start on a cache line: those of old, if it has the room.
func Aligned(old []float64, length int) []float64 {
	if cap(old) >= length {
		return old[:length]
	}
	cells := make([]float64, length+Lanes)
	return cells[-uintptr(unsafe.Pointer(&cells[0]))%(8*Lanes)/8:][:length]
}
