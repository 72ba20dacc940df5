package model

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/simplex"
	"github.com/hmmd/hmmd/internal/transition"
)

// Expectation is the result of an E-step: the expected sufficient statistics of some rows under a model.
type Expectation struct {
	Model      *Model
	Rows       *emission.Rows
	Statistics []float64                    // start counts, transition counts and each state's emission statistics; see Split
	Logit      transition.LogitStatistics   // without values, unless the transitions have covariates
	Starts     *transition.StationaryStarts // set if the start is stationary too
}

// Departures is the expected number of moves out of a state, those back into it included.
func (e Expectation) Departures(k int) float64 {
	states := e.Model.States()
	_, counts, _ := Split(e.Statistics, states)
	return floats.Sum(counts[k*states:][:states])
}

// Maximise is the M-step of Baum-Welch: it sets next from an expectation, whose statistics it overwrites.
func (s *Space) Maximise(w *pool.Worker, next *Model, e Expectation) error {
	next.CopyFrom(e.Model)
	_, transitions, emissions := Split(e.Statistics, s.States())
	for k := range s.States() {
		transitions[k*s.States()+k] += s.Prior.Stickiness
	}
	s.eachRow(next, func(row []float64, at int) {
		if at == 0 || next.Logit.Design == nil {
			simplex.Estimate(row, e.Statistics[at:], s.fixed[at:], s.Prior.of(at), simplex.Floor)
		}
	})
	if next.Logit.Design != nil {
		s.improveLogit(w, next, e)
	}
	s.Estimator.Update(next.Emission.On(w), e.Rows, emissions, s.FixedEmission())
	for k := range s.States() {
		s.raiseUnseen(next, k, e.Model.Transition.Row(k), e.Model.Emission.Block(k), e.Departures(k))
	}
	if next.StationaryStart && next.Logit.Design == nil {
		if err := s.maximiseStationary(w, next, e); err != nil {
			return err
		}
	}
	next.deriveStart()
	return next.Emission.On(w).Precompute()
}

// TakesNewtonSteps reports whether Maximise only steps towards some maximum, and so may overshoot it.
func (s *Space) TakesNewtonSteps() bool {
	return s.Estimator.TakesNewtonSteps() || s.initial.Variables() != nil
}

func (p Prior) of(at int) float64 {
	if at == 0 {
		return p.Start
	}
	return p.Transition
}

// LogPrior is what the priors add to the log-likelihood, to make the objective that EM raises.
func (s *Space) LogPrior(m *Model) float64 {
	sum := s.Estimator.LogPrior(&m.Emission, s.FixedEmission())
	if s.Prior == (Prior{}) {
		return sum
	}
	s.eachRow(m, func(row []float64, at int) {
		sum += simplex.LogPrior(row, s.fixed[at:], s.Prior.of(at))
		if k := at/s.States() - 1; k >= 0 {
			sum += simplex.LogPrior(row[k:k+1], s.fixed[at+k:], s.Prior.Stickiness)
		}
	})
	return sum
}

// StateDegeneracy examines a state of the model of an expectation.
func (s *Space) StateDegeneracy(w *pool.Worker, e Expectation, k int) emission.Degeneracy {
	_, _, emissions := Split(e.Statistics, s.States())
	return s.Estimator.Degeneracy(e.Model.Emission.On(w), k, e.Rows, emissions, s.FixedEmission())
}

// Degeneracy sums that of all the states.
func (s *Space) Degeneracy(w *pool.Worker, e Expectation) (all emission.Degeneracy) {
	for k := range s.States() {
		d := s.StateDegeneracy(w, e, k)
		all = emission.Degeneracy{Excess: all.Excess + d.Excess, OnFloor: all.OnFloor || d.OnFloor, Collapsed: all.Collapsed || d.Collapsed}
	}
	return all
}

// unseenCount is shared among the moves out of a state that the data never shows, and as much again among the symbols
// and counts that the state never emits. Maximum likelihood would drive their probabilities towards zero, where no
// later evidence could overturn them. Each costs at most as many nats of likelihood a state.
const unseenCount = 0.001

// raiseUnseen holds a state to the floors for so many departures. No value is made to rise above that of the old
// state, so the old one is always allowed and an update cannot lower the likelihood.
func (s *Space) raiseUnseen(m *Model, k int, oldRow, oldBlock []float64, departures float64) {
	if s.Textbook {
		return
	}
	if !m.Logit.Varies(k) { // a logit has floors of its own
		s.raiseUnseenMoves(k, m.Transition.Row(k), oldRow, departures)
	}
	s.Estimator.RaiseUnseen(m.Emission.Block(k), oldBlock, s.FixedEmission()[k*s.Estimator.Size():], max(1, departures)/unseenCount)
}

// raiseUnseenMoves is the part of raiseUnseen for a state's transitions.
func (s *Space) raiseUnseenMoves(k int, row, oldRow []float64, departures float64) {
	fixed := s.fixed[(1+k)*s.States():][:s.States()]
	if others := simplex.Free(fixed); others > 0 && !s.Textbook {
		simplex.Raise(row, oldRow, fixed, unseenCount/(float64(others)*max(1, departures)))
	}
}

// RaiseUnseen lifts a start to the lowest floors that data of so many rows can set.
func (s *Space) RaiseUnseen(w *pool.Worker, m *Model, rows int) {
	unbounded := slices.Repeat([]float64{0.5}, max(s.States(), s.Estimator.Size())) // far from the floors at both 0 and 1
	for k := range s.States() {
		s.raiseUnseen(m, k, unbounded, unbounded, float64(rows))
	}
	m.deriveStart()
	_ = m.Emission.On(w).Precompute() // raising a probability or a rate cannot make it invalid
}
