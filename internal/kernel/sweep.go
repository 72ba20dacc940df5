package kernel

import (
	"math"
	"unsafe"
)

// Sweep is the scaled forward-backward recursion over a block of steps, in every lane at once.
//
// Scale factors are powers of two, so scaling is exact and needs neither a division nor a
// logarithm. Epsilon is added at each step in both directions: nothing underflows, every value
// is an upper bound, and the excess is at most a few Epsilon times the exposure of Backward.
type Sweep struct {
	Start                  []float64
	Transition, Transposed *Matrix
	// Resets has a byte a step. Bit l is set where a new sequence begins in lane l.
	Resets []uint8

	Emission  Planes    // b(t), which Backward replaces with the factor of the transition counts
	Alpha     Planes    // row 0 is given; Forward writes step t to row t+1
	Scales    []float64 // a row a step: the factor that was applied on the way into it
	Beta      []Row     // given at the last step; Backward leaves the one that matches row 0 of Alpha
	Posterior Planes    // written by Backward

	current, next []Row
	cells         []float64
	varying       varying // in place of Transition and Transposed, if those are nil
	part          *Sweep  // see narrow
	// The assembly leaves its results here, where they cost no allocation.
	exponents [Lanes]int64
	exposure  Row
}

// Resize makes room for a number of states and steps.
func (s *Sweep) Resize(states, steps int) {
	// The three have the same distance between planes, so that one offset serves them all.
	for _, planes := range []*Planes{&s.Emission, &s.Alpha, &s.Posterior} {
		planes.Resize(states, (steps+1)*Lanes)
	}
	s.Emission.length, s.Posterior.length = steps*Lanes, steps*Lanes
	s.Scales = Aligned(s.Scales, steps*Lanes)
	count := 2*states + Padded(states)
	s.cells = Aligned(s.cells, count*Lanes)
	rows := unsafe.Slice((*Row)(s.cells), count)
	s.Beta, s.current, s.next = rows[:states], rows[states:2*states], rows[2*states:]
}

// Forward runs α(t) = (α(t−1)·A·scale(t) + ε) ∘ b(t), with the start vector in place of every
// row of A at a reset. It returns for each lane the power of two that scaling took out of α.
func (s *Sweep) Forward() [Lanes]int64 {
	s.check(s.Transition)
	return active.forward(s)
}

// Backward runs β(t−1) = A·w(t), where w(t) = b(t) ∘ (β(t) + ε)·scale(t), after Forward.
// The posterior is α ∘ β, and the expected count of i → j is A(i,j)·Σ α(t−1,i)·w(t,j), with w
// set to 0 at resets. It returns each lane's exposure, the sum of β over steps and states.
func (s *Sweep) Backward() Row {
	s.check(s.Transposed)
	return active.backward(s)
}

func (s *Sweep) check(m *Matrix) {
	if states := len(s.Beta); m.size != states || len(s.Start) != states || len(s.Resets) == 0 || len(s.Resets)*Lanes != len(s.Scales) {
		panic("kernel: the parts of a sweep differ in size")
	}
}

const exponentBias = 1023

func forward(s *Sweep) (exponents [Lanes]int64) {
	var mass Row
	for k := range s.current {
		s.current[k] = *s.Alpha.Row(k, 0)
		for l, x := range &s.current[k] {
			mass[l] += x
		}
	}
	for t, resets := range s.Resets {
		s.multiply(s.next, s.current, s.Transition, t)
		scale := (*Row)(s.Scales[t*Lanes:])
		for l := range Lanes {
			if resets>>l&1 == 1 {
				for k, probability := range s.Start {
					s.next[k][l] = probability * mass[l]
				}
			}
			exponent := math.Float64bits(mass[l]) >> 52 & 0x7ff
			exponents[l] += int64(exponent) - exponentBias
			scale[l], mass[l] = math.Float64frombits((2*exponentBias-exponent)<<52), 0
		}
		for k := range s.current {
			current, next, emission, alpha := &s.current[k], &s.next[k], s.Emission.Row(k, t), s.Alpha.Row(k, t+1)
			for l := range Lanes {
				x := (next[l]*scale[l] + Epsilon) * emission[l]
				current[l], alpha[l] = x, x
				mass[l] += x
			}
		}
	}
	return exponents
}

func backward(s *Sweep) (exposure Row) {
	for t := len(s.Resets) - 1; t >= 0; t-- {
		scale := (*Row)(s.Scales[t*Lanes:])
		for k := range s.Beta {
			current, beta, alpha := &s.current[k], &s.Beta[k], s.Alpha.Row(k, t+1)
			emission, posterior := s.Emission.Row(k, t), s.Posterior.Row(k, t)
			for l := range Lanes {
				x := beta[l] + Epsilon
				exposure[l] += x
				posterior[l] = alpha[l] * x
				x *= emission[l] * scale[l]
				current[l], emission[l] = x, x
			}
		}
		s.multiply(s.Beta, s.current, s.Transposed, t)
		for l := 0; s.Resets[t]>>l != 0; l++ {
			if s.Resets[t]>>l&1 == 0 {
				continue
			}
			restarting := 0.0
			for k, probability := range s.Start {
				restarting += probability * s.current[k][l]
				s.Emission.Row(k, t)[l] = 0
			}
			for k := range s.Beta {
				s.Beta[k][l] = restarting
			}
		}
	}
	return exposure
}

// Exponent is the power of two that scaling took out of α on the way into a cell.
func (s *Sweep) Exponent(cell int) int {
	return exponentBias - int(math.Float64bits(s.Scales[cell])>>52)
}
