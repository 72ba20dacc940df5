package kernel

import (
	"math/rand/v2"
	"testing"
)

// benchmarkRows is how many rows of data one call of each benchmark covers.
const benchmarkRows = 512

// BenchmarkPrimitives runs each primitive under each kernel. instructions.sh counts its instructions on arm64.
func BenchmarkPrimitives(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 1))
	x, out := draw(random, benchmarkRows), draw(random, benchmarkRows)
	columns, weights := [][]float64{x, x, x, x}, draw(random, 16)
	logs, four := planes(random, 4, benchmarkRows), planes(random, 4, benchmarkRows)
	codes, sums := make([]int32, benchmarkRows), make([]float64, 16)
	var table Table
	table.Set(four.Slice(0, 4))
	primitives := []struct {
		name    string
		prepare func() (run func())
	}{
		{"sweeps2", func() func() { return sweeps(random, 2) }},
		{"sweeps4", func() func() { return sweeps(random, 4) }},
		{"sweeps16", func() func() { return sweeps(random, 16) }},
		{"viterbi2", func() func() { return trellis(random, 2) }},
		{"viterbi4", func() func() { return trellis(random, 4) }},
		{"viterbi16", func() func() { return trellis(random, 16) }},
		{"viterbiLanes4", func() func() { return laneTrellis(random, 4) }},
		{"viterbiLanes16", func() func() { return laneTrellis(random, 16) }},
		{"AddProducts", ready(func() { AddProducts(sums, four, four, weights) })},
		{"Exponentiate", ready(func() { Exponentiate(logs, out) })},
		{"Log", ready(func() { Log(out[:copy(out, x)]) })},
		{"AddNormal", ready(func() { AddNormal(out, x, 1, 1, 1) })},
		{"AddLinear", ready(func() { AddLinear(out, columns, 0, weights) })},
		{"AddWhitened", ready(func() { AddWhitened(out, columns, 0, weights, weights, 1) })},
		{"Moments", ready(func() { Moments(out, x, 1) })},
		{"Deviate", ready(func() { Deviate(logs.Plane(0), logs.Plane(1), out, x, 1) })},
		{"Lookup", ready(func() { table.Lookup(logs, codes) })},
		{"AddLookup", ready(func() { table.AddLookup(logs, codes) })},
		{"AddHistograms", ready(func() { AddHistograms(sums, 4, 4, four, codes) })},
	}
	defer func(before implementation) { active = before }(active)
	for _, primitive := range primitives {
		for _, kernel := range available {
			b.Run(primitive.name+"/"+kernel.name, func(b *testing.B) {
				active = kernel
				run := primitive.prepare()
				for b.Loop() {
					run()
				}
			})
		}
	}
}

func ready(run func()) func() func() { return func() func() { return run } }

func denseMatrix(random *rand.Rand, states int) *Matrix {
	var m Matrix
	m.Pack(draw(random, states*states), states, states, 1, 0)
	return &m
}

func sweeps(random *rand.Rand, states int) func() {
	const steps = benchmarkRows / Lanes
	m, emission := denseMatrix(random, states), draw(random, benchmarkRows)
	s := Sweep{Start: draw(random, states), Transition: m, Transposed: m, Resets: make([]uint8, steps)}
	s.Resize(states, steps)
	return func() {
		for k := range states {
			copy(s.Emission.Plane(k), emission) // Backward overwrites it
			*s.Alpha.Row(k, 0), s.Beta[k] = Row(emission), Row(emission)
		}
		s.Forward()
		s.Backward()
	}
}

func trellis(random *rand.Rand, states int) func() {
	v, back := NewTrellis(denseMatrix(random, states)), make([]uint16, states*benchmarkRows)
	logDensities := planes(random, states, benchmarkRows)
	return func() { v.Advance(logDensities, back) }
}

func laneTrellis(random *rand.Rand, states int) func() {
	v, back := NewLaneTrellis(draw(random, states*states), states), make([]uint16, states*benchmarkRows)
	logDensities := planes(random, states, benchmarkRows)
	return func() { v.Advance(logDensities, back) }
}
