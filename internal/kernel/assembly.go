//go:build amd64 || arm64

package kernel

// assembly is the generated functions of one instruction set.
type assembly struct {
	width int // lanes in a register, or in a pair of NEON's; a sweep is run once for each group of so many
	// Entry k holds k states in registers; entry 0 takes any number.
	forwards, varyingForwards   []forwardFunc
	backwards, varyingBackwards []backwardFunc
	viterbi                     func(emission, scores, best *float64, from *int, back *uint16, weights *float64, terms *int, states, pitch, steps int)
	dots                        func(x0, x1, x2, x3, y0, y1, y2, y3 *float64, count int) [16]float64
	flat                        flat
	lookup, addLookup, tally    quadFunc
	viterbiLanes                func(emission, scores, next *float64, back *uint16, weights *float64, states, words, pitch, steps int)
	interleave                  func(out, cells []float64)
}

type (
	quadFunc    = func(p0, p1, p2, p3 *float64, table *[4]float64, apart int, codes []int32)
	forwardFunc = func(emission, forward, scales, start, keep, current, next, weights *float64,
		terms *int, resets *uint8, states, pitch, steps int, exponents *int64)
	backwardFunc = func(emission, forward, scales, start, keep, current, next, weights *float64,
		terms *int, resets *uint8, states, pitch, steps int, posterior, backward, exposure *float64)
)

// keep spreads each byte of resets over the lanes: 0 where its bit is set, 1 elsewhere.
var keep = func() (table [256]Row) {
	for resets := range table {
		for l := range Lanes {
			table[resets][l] = float64(1 - resets>>l&1)
		}
	}
	return table
}()

func bySize[F any](functions []F, states int) F {
	if states < len(functions) {
		return functions[states]
	}
	return functions[0]
}

func (a *assembly) implementation(name string) implementation {
	return implementation{
		name, a.forward, a.backward, a.advance, a.products, a.flat, byQuads(a.lookup), byQuads(a.addLookup), byQuads(a.tally),
		a.advanceLanes, a.interleave,
	}
}

func byQuads(f quadFunc) tableFunc {
	return func(planes [4][]float64, table []quad, apart int, codes []int32) {
		f(&planes[0][0], &planes[1][0], &planes[2][0], &planes[3][0], &table[0], 32*apart, codes)
	}
}

// operands gives the arguments that describe a constant matrix or, for nil, the sweep's varying ones from a lane on.
func (s *Sweep) operands(constant *Matrix, lane int) (weights *float64, terms *int) {
	if constant == nil {
		return &s.varying.cells[lane], &s.varying.strides[0]
	}
	return &constant.weights[0][0], &constant.terms[0]
}

func (a *assembly) forward(s *Sweep) [Lanes]int64 {
	functions, states, steps := a.forwards, len(s.Beta), len(s.Resets)
	if s.Transition == nil {
		functions = a.varyingForwards
	}
	for l := 0; l < Lanes; l += a.width {
		weights, terms := s.operands(s.Transition, l)
		bySize(functions, states)(&s.Emission.cells[l], &s.Alpha.cells[l], &s.Scales[l], &s.Start[0], &keep[0][l],
			&s.current[0][l], &s.next[0][l], weights, terms, &s.Resets[0], states, 8*s.Alpha.pitch, steps,
			&s.exponents[l])
	}
	for l := range s.exponents {
		s.exponents[l] -= int64(steps) * exponentBias
	}
	return s.exponents
}

func (a *assembly) backward(s *Sweep) Row {
	functions, states := a.backwards, len(s.Beta)
	if s.Transposed == nil {
		functions = a.varyingBackwards
	}
	for l := 0; l < Lanes; l += a.width {
		weights, terms := s.operands(s.Transposed, l)
		bySize(functions, states)(&s.Emission.cells[l], &s.Alpha.cells[l], &s.Scales[l], &s.Start[0], &keep[0][l],
			&s.current[0][l], &s.next[0][l], weights, terms, &s.Resets[0], states, 8*s.Alpha.pitch, len(s.Resets),
			&s.Posterior.cells[l], &s.Beta[0][l], &s.exposure[l])
	}
	return s.exposure
}

func (a *assembly) advance(v *Trellis, logDensities Planes, back []uint16) {
	m := v.logTransition
	a.viterbi(&logDensities.cells[0], &v.Scores[0], &v.best[0], &v.from[0], &back[0],
		&m.weights[0][0], &m.terms[0], m.size, 8*logDensities.pitch, logDensities.length)
}

func (a *assembly) advanceLanes(v *LaneTrellis, logDensities Planes, back []uint16) {
	steps := logDensities.length / Lanes
	for l := 0; l < Lanes; l += a.width {
		a.viterbiLanes(&logDensities.cells[l], &v.Scores[0][l], &v.next[0][l], &back[l*pointersInWord],
			&v.weights[0][0], len(v.Scores), logDensities.count/pointersInWord, 8*logDensities.pitch, steps)
	}
	if steps%2 == 1 {
		v.Scores, v.next = v.next, v.Scores
	}
}

func (a *assembly) products(x, y [4][]float64) [16]float64 {
	return a.dots(&x[0][0], &x[1][0], &x[2][0], &x[3][0], &y[0][0], &y[1][0], &y[2][0], &y[3][0], len(x[0]))
}
