package model

import (
	"slices"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/simplex"
	"github.com/hmmd/hmmd/internal/transition"
)

// Space is the set of models that a fit may choose from.
type Space struct {
	Estimator *emission.Estimator
	Prior     Prior
	// Free is the number of parameters that are left to estimate.
	Free int
	// Textbook lets the probability of a move or an emission that the data never shows fall towards zero.
	Textbook bool

	initial      *Model
	given, fixed []bool // laid out like a model's values
}

// Prior is counts that are added to the expected ones.
type Prior struct {
	Start, Transition float64
	Stickiness        float64 // added to the diagonal of the transitions, on top of that
}

// NewSpace makes the space of models with some states. Initial gives any of the parts: its
// zeros stay zero, and what fixed names stays as it is given.
func NewSpace(w *pool.Worker, estimator *emission.Estimator, states int, initial Params, fixed []string) (*Space, []fault.Warning, error) {
	if initial.Start != nil && len(initial.Start) != states {
		return nil, nil, fault.Errorf(fault.InvalidModel, "initial_params: start has %s, not %d", fault.Count(len(initial.Start), "entry"), states)
	}
	logit, err := initial.logitDesign(states)
	if err != nil {
		return nil, nil, err
	}
	s := &Space{Estimator: estimator, initial: allocate(estimator.Layout, logit, states)}
	s.given, s.fixed = make([]bool, len(s.initial.values)), make([]bool, len(s.initial.values))
	warnings, err := s.load(w, initial)
	if cause, ok := err.(*fault.Error); ok { //nolint:errorlint // nothing wraps it
		return nil, nil, fault.Errorf(cause.Code, "initial_params: %s", cause.Detail)
	}
	for _, name := range fixed {
		if err := s.fix(name); err != nil {
			return nil, nil, err
		}
	}
	given, _ := cutSlopes(s.initial, s.given)
	_, _, givenEmission := Split(given, states)
	if slices.Contains(givenEmission, true) {
		s.Estimator = estimator.Admitting(s.initial.Emission.On(w), s.FixedEmission())
	}
	s.initial.fixZeros(s.given, s.fixed)
	if err := s.checkFixedLogit(); err != nil {
		return nil, nil, err
	}
	s.Free, err = s.initial.countFree(s.fixed)
	if err != nil {
		return nil, nil, err
	}
	return s, warnings, nil
}

func (s *Space) load(w *pool.Worker, initial Params) ([]fault.Warning, error) {
	m := s.initial
	if initial.Transition == nil && initial.Dwell != nil {
		return nil, fault.Errorf(fault.InvalidModel, "dwell needs transition")
	}
	if initial.Transition != nil {
		if err := checkTransition(initial.Transition, m.States()); err != nil {
			return nil, err
		}
	}
	if err := s.Estimator.CheckShapes(initial.Emission.Fields, m.States()); err != nil {
		return nil, err
	}
	for i := range m.States() * (1 + m.States()) {
		m.values[i] = 1 / float64(m.States())
	}
	for k := range m.States() {
		m.Emission.CopyState(k, &s.Estimator.Pooled, 0)
	}
	return m.load(w, initial, s.given)
}

// MakeSemiMarkov gives the models dwell times, whose sizes are not for EM to find: they begin at 1 unless they were given.
func (s *Space) MakeSemiMarkov() {
	if s.States() > 1 && s.initial.Process.Sizes() == nil {
		s.initial.Process = slices.Repeat(transition.SemiMarkov{1}, s.States())
		s.Free += s.States()
	}
}

// States is the number of states of the models.
func (s *Space) States() int { return s.initial.States() }

// FixedEmission marks the emission's values that are held.
func (s *Space) FixedEmission() []bool {
	fixed, _ := cutSlopes(s.initial, s.fixed)
	_, _, fixed = Split(fixed, s.States())
	return fixed
}

// Complete reports whether the initial parameters are a complete model. The slopes of the transitions can begin at 0.
func (s *Space) Complete() bool {
	given, _ := cutSlopes(s.initial, s.given)
	return !slices.Contains(given, false)
}

// Constrained reports whether anything is fixed, so that states cannot trade places freely.
func (s *Space) Constrained() bool { return slices.Contains(s.fixed, true) }

// Interchangeable reports whether nothing in the space tells two states apart: neither what is fixed, nor the
// emissions that were given. Initial probabilities that are not fixed do not, since a search soon leaves them behind.
func (s *Space) Interchangeable(a, b int) bool {
	return s.EquallyConstrained(a, b) && slices.Equal(s.initial.Emission.Block(a), s.initial.Emission.Block(b))
}

// EquallyConstrained reports whether every model of the space stays in it when two states trade places.
func (s *Space) EquallyConstrained(a, b int) bool {
	states, size := s.States(), s.Estimator.Size()
	same := func(i, j int) bool {
		return s.fixed[i] == s.fixed[j] && (!s.fixed[i] || s.initial.values[i] == s.initial.values[j])
	}
	features := s.initial.Logit.Design.Len()
	sameMove := func(from, to, otherFrom, otherTo int) bool {
		slope := func(from, to, f int) int {
			return len(s.fixed) - len(s.initial.Logit.Slopes) + (from*states+to)*features + f
		}
		for f := range features {
			if !same(slope(from, to, f), slope(otherFrom, otherTo, f)) {
				return false
			}
		}
		return same((1+from)*states+to, (1+otherFrom)*states+otherTo)
	}
	for k := range states {
		twin := k
		if k == a || k == b {
			twin = a + b - k
		}
		if !sameMove(a, k, b, twin) || !sameMove(k, a, twin, b) {
			return false
		}
	}
	blocks, sizes := states*(1+states), s.initial.Process.Sizes()
	for i := range size {
		if !same(blocks+a*size+i, blocks+b*size+i) {
			return false
		}
	}
	return same(a, b) && (sizes == nil || sizes[a] == sizes[b])
}

// New returns the initial model. Where nothing was given, it is uniform and every state is the pooled one.
func (s *Space) New() *Model { return s.Copy(s.initial) }

// Copy returns a copy of a model with the space's shape, for a run to change.
func (s *Space) Copy(source *Model) *Model {
	m := allocate(s.Estimator.Layout, s.initial.Logit.Design, s.States())
	m.CopyFrom(source)
	m.StationaryStart = s.initial.StationaryStart
	return m
}

// Admit projects a model into the space. It takes on the initial parameters that are fixed or, with all, every one that was given.
func (s *Space) Admit(w *pool.Worker, m *Model, all bool) error {
	for i, value := range s.initial.values {
		if s.fixed[i] || (all && s.given[i]) {
			m.values[i] = value
		}
	}
	s.eachRow(m, func(row []float64, at int) { simplex.Estimate(row, row, s.fixed[at:], 0, simplex.Floor) })
	m.deriveStart()
	m.Logit.ClearImpossible(m.Transition)
	m.Emission.Renormalise(s.FixedEmission())
	return m.Emission.On(w).Precompute()
}

// eachRow visits the start vector and the rows of the transitions, with their place among the values.
func (s *Space) eachRow(m *Model, visit func(row []float64, at int)) {
	for at, states := 0, s.States(); at < states*(1+states); at += states {
		visit(m.values[at:at+states], at)
	}
}

// Dimension is the number of coordinates of a model.
func (s *Space) Dimension() int { return len(s.fixed) }

// Encode writes a model in coordinates along which the path of EM can be extrapolated.
func (s *Space) Encode(w *pool.Worker, m *Model, coordinates []float64) {
	s.eachRow(m, func(row []float64, at int) { simplex.Encode(row, coordinates[at:]) })
	coordinates, slopes := cutSlopes(m, coordinates)
	_, moves, rest := Split(coordinates, s.States())
	if m.Logit.Design != nil {
		m.Logit.Encode(m.Transition, moves, slopes)
	}
	s.Estimator.Encode(m.Emission.On(w), rest, s.FixedEmission())
}

// Decode moves a model of the space to any coordinates, which it overwrites.
// It keeps to the floors of the update that gave an earlier model, from so many departures.
func (s *Space) Decode(w *pool.Worker, m *Model, coordinates []float64, earlier *Model, departures []float64) error {
	s.eachRow(m, func(row []float64, at int) {
		if at == 0 || m.Logit.Design == nil {
			simplex.Decode(row, coordinates[at:], s.fixed[at:], simplex.Floor)
		}
	})
	coordinates, slopes := cutSlopes(m, coordinates)
	_, moves, rest := Split(coordinates, s.States())
	if m.Logit.Design != nil {
		m.Logit.Decode(m.Transition, moves, slopes, s.fixedLogit())
	}
	s.Estimator.Decode(m.Emission.On(w), rest, s.FixedEmission())
	for k, count := range departures {
		s.raiseUnseen(m, k, earlier.Transition.Row(k), earlier.Emission.Block(k), count)
	}
	m.deriveStart()
	return m.Emission.On(w).Precompute()
}
