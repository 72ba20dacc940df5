package model

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/transition"
)

// States is the number of states that parameters describe. Those with a stationary start may leave the vector out.
func (p *Params) States() int {
	if p.StationaryStart && p.Start == nil {
		return len(p.Transition)
	}
	return len(p.Start)
}

// loadStationaryStart derives the start vector of a model whose transitions are loaded, and checks any that was given.
func (m *Model) loadStationaryStart(p Params, given []bool) error {
	const rounding = 0.01 // as much as a row's sum may be off
	if p.Dwell != nil {
		return fault.Errorf(fault.InvalidModel, "start_type stationary cannot go with dwell")
	}
	if from, to, found := m.Transition.Unreachable(); found {
		return fault.Errorf(fault.InvalidModel,
			"start_type stationary needs a chain in which every state leads to every other, but the zeros of transition keep state %d from reaching state %d", from, to)
	}
	m.StationaryStart = true
	m.deriveStart()
	for k := range m.Start {
		given[k] = true
		if p.Start != nil && math.Abs(p.Start[k]-m.Start[k]) > rounding {
			return fault.Errorf(fault.InvalidModel,
				"start[%d] is %.4g, but start_type stationary makes it %.4g; leave start out, or use start_type estimated", k, p.Start[k], m.Start[k])
		}
	}
	return nil
}

// deriveStart brings a stationary start up to date with the transitions.
func (m *Model) deriveStart() {
	if m.StationaryStart {
		m.Transition.IrreducibleStationary(m.Start, make([]float64, len(m.Transition.Values)))
	}
}

// maximiseStationary completes the M-step of a model with a stationary start, whose transitions so far ignore where the sequences began.
func (s *Space) maximiseStationary(w *pool.Worker, next *Model, e Expectation) error {
	states, old := s.States(), e.Model.Transition
	starts, moves, _ := Split(e.Statistics, states)
	_, fixed, _ := Split(s.fixed, states)
	counts := transition.StationaryCounts{
		Starts: starts, Moves: transition.Matrix{Values: slices.Clone(moves), States: states}, Fixed: fixed,
		Bound: func(k int, row []float64) { s.raiseUnseenMoves(k, row, old.Row(k), e.Departures(k)) },
	}
	floats.AddConst(s.Prior.Transition, counts.Moves.Values)
	if floats.Sum(starts) == 0 {
		return nil
	}
	return counts.Maximise(w, next.Transition, old)
}
