package transition

import (
	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/simplex"
)

// StationaryCounts is the expected counts of a chain that begins in its stationary distribution π. Their log-likelihood is
//
//	Q(A) = Σ Moves(i,j)·log A(i,j) + Σ Starts(k)·log π(k),
//
// whose maximum has no closed form.
type StationaryCounts struct {
	Starts []float64
	Moves  Matrix
	Fixed  []bool // the entries of the matrix that are held
	// Bound lifts the entries of a row to any lower limits, which the old matrix of Maximise must meet.
	Bound func(from int, row []float64)
}

// Maximise raises Q by Fisher scoring with a line search. It begins at the better of an old matrix and a, which
// should be the estimate from the moves alone. So the result, which it leaves in a, is never worse than the old one.
func (c StationaryCounts) Maximise(w *pool.Worker, a, old Matrix) error {
	const (
		maxSteps    = 30   // the next update of EM goes on from where these end
		maxHalvings = 12   // of one step
		sufficient  = 0.3  // of the gain that the slope promises; a perfect step has a half, and one with less overshot
		tolerance   = 1e-9 // in nats, well under that of a fit
	)
	s := newScoring(c)
	best := s.objective(a)
	if before := s.objective(old); before > best {
		best = before
		copy(a.Values, old.Values)
	}
	for range maxSteps {
		if err := w.Yield(); err != nil {
			return err
		}
		slope, before := s.findStep(a), best
		for length := 1.0; length*slope > tolerance && length >= 1.0/(1<<maxHalvings); length /= 2 {
			s.takeStep(a, length)
			if reached := s.objective(s.trial); reached > best {
				best = reached
				copy(a.Values, s.trial.Values)
			}
			if best-before > sufficient*length*slope {
				break
			}
		}
		if !(best-before > tolerance) {
			break
		}
	}
	return nil
}

// scoring is the memory of Maximise.
type scoring struct {
	StationaryCounts
	step, weights, trial, scratch Matrix
	stationary, potential, row    []float64
}

func newScoring(c StationaryCounts) scoring {
	states := len(c.Starts)
	memory := make([]float64, states*(4*states+3))
	next := func(size int) []float64 {
		part := memory[:size:size]
		memory = memory[size:]
		return part
	}
	matrix := func() Matrix { return Matrix{next(states * states), states} }
	return scoring{c, matrix(), matrix(), matrix(), matrix(), next(states), next(states), next(states)}
}

// objective is Q, without the terms that are constant.
func (s *scoring) objective(a Matrix) (sum float64) {
	a.IrreducibleStationary(s.stationary, s.scratch.Values)
	for k, count := range s.Starts {
		sum += count * numeric.Log(max(s.stationary[k], simplex.Floor))
	}
	for i, count := range s.Moves.Values {
		if !s.Fixed[i] {
			sum += count * numeric.Log(a.Values[i])
		}
	}
	return sum
}

// takeStep sets the trial to a matrix plus some length of the step.
func (s *scoring) takeStep(a Matrix, length float64) {
	const maxShrinking = 1e-3 // keeps an entry positive
	for i := range a.States {
		row := s.trial.Row(i)
		for j, p := range a.Row(i) {
			row[j] = max(p+length*s.step.Row(i)[j], maxShrinking*p)
		}
		simplex.Estimate(row, row, s.Fixed[i*a.States:], 0, simplex.Floor)
		s.Bound(i, row)
	}
}

// findStep sets the scoring step from a matrix, and returns its squared length in the metric of the moves and starts.
//
// The derivative of the starts' term in A(i,j) is π(i)·v(j), where the potential v solves (I − A)·v = Starts/π − S for
// S sequences. Alone, that derivative overshoots wherever sequences outnumber switches. So v is taken at the end of
// the step, to first order, which adds the Fisher information of the starts at the cost of one K×K system:
//
//	(C + Lᵀ·diag(π)·L/S)·v = Lᵀ·(Starts/S − π) − π·Δ.
//
// Here L = I − A, Δ is the step for the moves alone, and C·v is what v adds to π·Δ.
func (s *scoring) findStep(a Matrix) (squaredLength float64) {
	a.IrreducibleStationary(s.stationary, s.scratch.Values)
	system, sequences := numeric.NewMatrix(s.scratch.Values, a.States), floats.Sum(s.Starts)
	clear(system.Cells)
	clear(s.potential)
	for i, share := range s.stationary {
		weights, total := s.weigh(a, i)
		for j, p := range a.Row(i) {
			s.row[j] = s.Moves.Row(i)[j] / max(p, simplex.Floor)
		}
		clear(s.step.Row(i))
		addCentred(s.step.Row(i), 1, weights, s.row)
		floats.AddScaled(s.potential, -share, s.step.Row(i))

		floats.ScaleTo(s.row, -1, a.Row(i))
		s.row[i] = a.Leaving(i)
		floats.AddScaled(s.potential, s.Starts[i]/sequences-share, s.row)
		for j := range a.States {
			floats.AddScaled(system.Row(j), share/sequences*s.row[j], s.row)
			if weights[j] > 0 {
				floats.AddScaled(system.Row(j), -share*share*weights[j]/total, weights)
			}
		}
	}
	solvePotential(system, s.potential)
	for i, share := range s.stationary {
		addCentred(s.step.Row(i), share, s.weights.Row(i), s.potential)
		for j, weight := range s.weights.Row(i) {
			if weight > 0 {
				squaredLength += s.step.Row(i)[j] * s.step.Row(i)[j] / weight
			}
		}
		surplus := s.Starts[i] - sequences*share // less what the step leaves of it, this is S times the change in π
		for j, p := range a.Row(i) {
			surplus -= share * p * (s.potential[i] - s.potential[j])
		}
		squaredLength += surplus * surplus / (sequences * max(share, simplex.Floor))
	}
	return squaredLength
}

// weigh sets the inverse curvature of the moves' term in each free entry of a row, and gives their sum.
// It takes the larger of the observed and the expected information, since the smaller would overshoot.
func (s *scoring) weigh(a Matrix, from int) (weights []float64, total float64) {
	const minDepartures = 1e-3 // bounds the step of a state that is never left
	weights, fixed := s.weights.Row(from), s.Fixed[from*a.States:]
	mass, departures := 0.0, minDepartures
	for j, p := range a.Row(from) {
		if !fixed[j] {
			mass += p
			departures += s.Moves.Row(from)[j]
		}
	}
	for j, p := range a.Row(from) {
		weights[j] = 0
		if !fixed[j] {
			weights[j] = p * p / max(s.Moves.Row(from)[j], departures*p/mass)
		}
	}
	return weights, floats.Sum(weights)
}

// addCentred adds a multiple of weights·(values − their weighted mean), which sums to zero.
func addCentred(out []float64, scale float64, weights, values []float64) {
	total := floats.Sum(weights)
	if total == 0 {
		return
	}
	mean := floats.Dot(weights, values) / total
	for j, weight := range weights {
		out[j] += scale * weight * (values[j] - mean)
	}
}

// solvePotential solves a symmetric system whose rows sum to zero, in place, with the first unknown at 0. It reads only
// the entries off the diagonal and sums them for each pivot, which keeps the precision of rare moves.
func solvePotential(system numeric.Matrix, v []float64) {
	for k := system.Size - 1; k > 0; k-- {
		row := system.Row(k)[:k]
		pivot := -floats.Sum(row)
		if !(pivot > 0) { // the state is too rare to matter
			clear(row)
			v[k] = 0
			continue
		}
		v[k] /= pivot
		for i, coupling := range row {
			floats.AddScaled(system.Row(i)[:i], -coupling/pivot, row[:i])
			v[i] -= coupling * v[k]
		}
		floats.Scale(1/pivot, row)
	}
	v[0] = 0
	for k := 1; k < system.Size; k++ {
		v[k] -= floats.Dot(system.Row(k)[:k], v[:k])
	}
}
