package inference

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
	"github.com/hmmd/hmmd/internal/simplex"
	"github.com/hmmd/hmmd/internal/transition"
)

// StartKind says where a Start comes from.
type StartKind string

const (
	Fitted    StartKind = "fitted"
	Blended   StartKind = "blended"
	LongRun   StartKind = "long_run"
	Given     StartKind = "given"
	Continued StartKind = "continuation"
)

// Start is where each sequence begins: the distribution of the state at its first row, before that
// row is seen. It belongs to the model that made it. The zero value is any model's own start vector.
type Start struct {
	Kind          StartKind
	Probabilities []float64 // of the states; nil if the sequences are continued, or if they differ by their covariates

	// The distribution over the states of the first-order chain, which are phases in a semi-Markov model.
	// There is one for all the sequences, or one for each. Logs hold what probabilities would round to zero.
	probabilities, logs [][]float64
	midStay             bool        // a first stay may have begun before the first row
	filterStates        [][]float64 // of continued sequences; see FilterStateSize
}

// probabilitiesOf gives the distribution at the first row of a sequence.
func (s *Start) probabilitiesOf(m *model.Markov, sequence int) []float64 {
	if s.probabilities == nil {
		return m.Start
	}
	return s.probabilities[min(sequence, len(s.probabilities)-1)]
}

// logsOf is probabilitiesOf in logs.
func (s *Start) logsOf(m *model.Markov, sequence int) []float64 {
	if s.logs == nil {
		return m.LogStart
	}
	return s.logs[min(sequence, len(s.logs)-1)]
}

// entering gives the probability that a sequence which is not continued begins in each of a model's states.
func (s *Start) entering(m *model.Model) []float64 {
	if s.Probabilities == nil {
		return m.Start
	}
	return s.Probabilities
}

// FittedStart is the model's own start vector, as the textbook uses it.
func FittedStart(m *model.Model) Start { return Start{Kind: Fitted, Probabilities: m.Start} }

// DefaultStart is the fitted start for exactly the training data, and the blended one for any other.
func DefaultStart(m *model.Model, data *series.Data) Start {
	if m.Evidence != nil && data.Matches(m.Evidence.Checksum) {
		return FittedStart(m)
	}
	return BlendedStart(m, m.Evidence)
}

// BlendedStart is the start for new data. A vector that was estimated from n sequences says
// where those began, and after one sequence it rules out every other state. So one more sequence
// is counted, which begins at a random training row: (n·start + occupancy) / (n + 1).
// Zeros stay zero, and a vector that was not estimated is used as it is.
func BlendedStart(m *model.Model, e *model.Evidence) Start {
	if e == nil || e.FixedStart || m.StationaryStart {
		return FittedStart(m)
	}
	occupancy, possible := make([]float64, m.States()), 0
	for k, probability := range m.Start {
		if probability > 0 {
			occupancy[k] = e.Rows[k]
			possible++
		}
	}
	if possible == 1 || floats.Sum(occupancy) < simplex.Negligible {
		return FittedStart(m)
	}
	numeric.Normalise(occupancy, 0)
	floats.Scale(1/(e.Sequences+1), occupancy)
	return newStart(m, Blended, floats.ScaleTo(make([]float64, m.States()), e.Sequences/(e.Sequences+1), m.Start), occupancy)
}

// LongRunStart begins at a random row of the chain's stationary distribution.
func LongRunStart(w *pool.Worker, m *model.Model) (Start, error) {
	stationary, err := m.Stationary(w)
	if err != nil {
		return Start{}, err
	}
	return newStart(m, LongRun, make([]float64, m.States()), stationary), nil
}

// GivenStart uses a caller's probabilities in place of the model's start vector.
func GivenStart(m *model.Model, probabilities []float64) (Start, error) {
	if len(probabilities) != m.States() {
		return Start{}, fault.Errorf(fault.InvalidField, "start has %s, not one for each of %s", fault.Count(len(probabilities), "entry"), fault.Count(m.States(), "state"))
	}
	probabilities = slices.Clone(probabilities)
	if _, err := simplex.Accept(probabilities, "start"); err != nil {
		return Start{}, fault.Errorf(fault.InvalidField, "%v", err)
	}
	return newStart(m, Given, probabilities, make([]float64, m.States())), nil
}

// newStart takes the probabilities that the first row begins a stay in each state, and that it is a
// random row of one. The two differ only in a semi-Markov model.
func newStart(m *model.Model, kind StartKind, entering, staying []float64) Start {
	s := Start{Kind: kind, Probabilities: floats.AddTo(make([]float64, m.States()), entering, staying)}
	probabilities := s.Probabilities
	if m.Markov().Owners != nil {
		probabilities = nil
		s.midStay = floats.Sum(staying) > 0
		for k := range m.States() {
			phases := m.Dwell(k).OccupiedPhases()
			floats.Scale(staying[k], phases)
			floats.AddScaled(phases, entering[k], m.Dwell(k).EntryPhases(make([]float64, len(phases))))
			probabilities = append(probabilities, phases...)
		}
	}
	s.probabilities, s.logs = [][]float64{probabilities}, [][]float64{numeric.Logs(nil, probabilities)}
	return s
}

// ContinuedStart begins each sequence one step after the row at which a filter ended: see Filtered.Ends.
func ContinuedStart(w *pool.Worker, m *model.Model, filterStates [][]float64) (Start, error) {
	for _, state := range filterStates {
		if err := checkFilterState(m, state); err != nil {
			return Start{}, err
		}
	}
	s := Start{Kind: Continued, midStay: true, filterStates: filterStates}
	err := s.advance(w, m.Markov().Chain, nil)
	return s, err
}

// advance takes each filter's state through the move into the first row of its sequence. Data may be nil for a constant chain.
func (s *Start) advance(w *pool.Worker, chain transition.Chain, data *series.Data) error {
	s.probabilities, s.logs = make([][]float64, len(s.filterStates)), make([][]float64, len(s.filterStates))
	var f forward
	for sequence, state := range s.filterStates {
		if err := w.Yield(); err != nil {
			return err
		}
		first := 0
		if data != nil {
			first, _ = data.Bounds(sequence)
		}
		f.reset(chain, nil, state[:chain.States()])
		logs, probabilities := make([]float64, chain.States()), make([]float64, chain.States())
		f.resume(f.alpha)
		writeLogs(logs, f.predict(first))
		for k, log := range logs {
			probabilities[k] = math.Exp(log)
		}
		s.probabilities[sequence], s.logs[sequence] = probabilities, logs
	}
	return nil
}

// pasts gives the rows that an autoregression looks back on, for each sequence that is continued.
func (s *Start) pasts(m *model.Model) (pasts [][]float64) {
	for i := 0; m.Emission.Order > 0 && i < len(s.filterStates); i++ {
		pasts = append(pasts, s.filterStates[i][m.Markov().States():])
	}
	return pasts
}
