// Package model holds a hidden Markov model: its parameters, their validation, and the M-step that estimates them.
package model

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/hmmd/hmmd/internal/covariate"
	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
	"github.com/hmmd/hmmd/internal/simplex"
	"github.com/hmmd/hmmd/internal/transition"
)

// MaxStates is the limit that comes of keeping a path's states in 16 bits.
const MaxStates = math.MaxUint16

// Params is a model as plain data.
type Params struct {
	Start      []float64              `cbor:"Start"`
	Transition [][]float64            `cbor:"Transition"`
	Emission   emission.Params        `cbor:"Emission"`
	StateNames []string               `cbor:"StateNames"` // optional
	Recipe     series.Recipe          `cbor:"Recipe"`     // optional
	Dwell      *transition.DwellTimes `cbor:"Dwell"`      // nil in a plain Markov chain
	Evidence   *Evidence              `cbor:"Evidence"`   // optional

	StationaryStart bool         `cbor:"StationaryStart,omitzero"` // Start follows from Transition, and may be nil
	Logit           *LogitParams `cbor:"Logit,omitzero"`           // nil unless the transitions have covariates
}

// Model is a hidden Markov model. A finished one, as New returns, never changes and is safe for concurrent use.
// One that is being fitted belongs to its run.
type Model struct {
	Start      []float64
	Transition transition.Matrix
	Process    transition.Process
	Logit      transition.Logit // how covariates change the transitions, which are those at the typical ones
	Emission   emission.Emission
	Names      []string      // of the states, or nil
	Recipe     series.Recipe // by which a file becomes observations
	Evidence   *Evidence

	// StationaryStart says that Start is the stationary distribution of Transition, and no parameter.
	StationaryStart bool

	values []float64 // those of Start, Transition, Emission and Logit, end to end
	// Set in a finished model.
	markov      *Markov
	fingerprint func() uint64
	// Set by New in a semi-Markov model: its process as it was given, which Export would give back only to the last bit.
	moves []float64
	dwell *transition.DwellTimes
}

func allocate(layout *emission.Layout, logit *covariate.Design, states int) *Model {
	plain := states * (1 + states + layout.Size())
	values := make([]float64, plain+states*states*logit.Len())
	start, moves, blocks := Split(values[:plain], states)
	return &Model{
		Start: start, Transition: transition.Matrix{Values: moves, States: states}, Process: transition.Constant{},
		Logit:    transition.Logit{Design: logit, Slopes: values[plain:], States: states},
		Emission: layout.Over(blocks), values: values,
	}
}

// Split cuts anything that is laid out like a model's values, or its statistics, into its parts.
// Any slopes of the transitions follow the blocks; see cutSlopes.
func Split[T any](values []T, states int) (start, moves, blocks []T) {
	return values[:states], values[states:][:states*states], values[states+states*states:]
}

// New validates parameters, and precomputes what the recursions need of them.
func New(p Params) (*Model, []fault.Warning, error) { return NewOn(nil, p) }

// NewOn is New on a worker, which it polls.
func NewOn(w *pool.Worker, p Params) (*Model, []fault.Warning, error) {
	layout, err := p.Emission.Layout()
	if err != nil {
		return nil, nil, err
	}
	states := p.States()
	if states == 0 || states > MaxStates {
		return nil, nil, fault.Errorf(fault.InvalidModel, "start must have from 1 to %d entries, not %d", MaxStates, states)
	}
	if err := checkTransition(p.Transition, states); err != nil {
		return nil, nil, err
	}
	if err := layout.CheckShapes(p.Emission.Fields, states); err != nil {
		return nil, nil, err
	}
	if err := cmp.Or(CheckNames(p.StateNames, states), p.Evidence.check(states)); err != nil {
		return nil, nil, err
	}
	logit, err := p.logitDesign(states)
	if err != nil {
		return nil, nil, err
	}
	m := allocate(layout, logit, states)
	m.Names, m.Recipe, m.Evidence = p.StateNames, p.Recipe, p.Evidence
	warnings, err := m.load(w, p, make([]bool, len(m.values)))
	if err != nil {
		return nil, nil, err
	}
	m.dwell = p.Dwell.Clone()
	m.finish()
	return m, warnings, nil
}

func checkTransition(rows [][]float64, states int) error {
	if len(rows) != states {
		return fault.Errorf(fault.InvalidModel, "transition has %s, not one for each of %s", fault.Count(len(rows), "row"), fault.Count(states, "state"))
	}
	for i, row := range rows {
		if len(row) != states {
			return fault.Errorf(fault.InvalidModel, "transition[%d] has %s, not %d", i, fault.Count(len(row), "entry"), states)
		}
	}
	return nil
}

// load copies in the parts of p that are there, and marks them in given.
func (m *Model) load(w *pool.Worker, p Params, given []bool) ([]fault.Warning, error) {
	var warnings []fault.Warning
	for i, row := range append([][]float64{p.Start}, p.Transition...) {
		if row == nil {
			continue
		}
		name, target := "start", m.values[i*m.States():][:m.States()]
		if i > 0 {
			name = fmt.Sprintf("transition[%d]", i-1)
		}
		for j, probability := range row {
			target[j], given[i*m.States()+j] = probability, true
		}
		found, err := simplex.Accept(target, name)
		if err != nil {
			return nil, err
		}
		warnings = append(warnings, found...)
	}
	if p.Dwell != nil {
		m.moves = slices.Clone(m.Transition.Values)
		process, err := transition.NewSemiMarkov(m.Transition, p.Dwell)
		if err != nil {
			return nil, err
		}
		m.Process = process
	}
	if p.StationaryStart {
		if err := m.loadStationaryStart(p, given); err != nil {
			return nil, err
		}
	}
	given, givenSlopes := cutSlopes(m, given)
	if p.Logit != nil && p.Logit.Slopes != nil {
		if err := m.Logit.Load(m.Transition, p.Logit.Slopes); err != nil {
			return nil, err
		}
		copy(givenSlopes, slices.Repeat([]bool{true}, len(givenSlopes)))
	}
	if len(p.Emission.Fields) == 0 {
		return warnings, nil
	}
	_, _, givenEmission := Split(given, m.States())
	found, err := m.Emission.Load(p.Emission.Fields, givenEmission)
	if err != nil {
		return nil, err
	}
	return append(warnings, found...), m.Emission.On(w).Precompute()
}

func (m *Model) finish() {
	m.deriveStart()
	m.markov = m.finishedMarkov()
	m.fingerprint = sync.OnceValue(m.hash)
}

func (m *Model) States() int { return len(m.Start) }

// Variables lists the covariates that the model needs beside its observations.
func (m *Model) Variables() []covariate.Variable {
	return covariate.Variables(m.logitFormula(), m.Emission.Covariates)
}

// Dwell is the distribution of a state's stays in a semi-Markov model.
func (m *Model) Dwell(k int) transition.Dwell {
	return transition.NewDwell(m.Transition, k, m.Process.Sizes()[k])
}

// Stationary gives the long-run probability of each state. The start vector matters only if the chain is reducible.
func (m *Model) Stationary(w *pool.Worker) ([]float64, error) {
	return m.Transition.Stationary(w, m.Start)
}

// Params returns a copy of the model as plain data. If New made the model, New makes exactly the same of the copy.
func (m *Model) Params() Params {
	p := Params{Start: slices.Clone(m.Start), Emission: m.Emission.Params(), StateNames: m.Names, Recipe: m.Recipe, Evidence: m.Evidence}
	p.StationaryStart = m.StationaryStart
	if m.Logit.Design != nil {
		p.Logit = &LogitParams{m.logitFormula(), m.Logit.Export()}
	}
	if m.dwell == nil {
		p.Transition, p.Dwell = m.Process.Export(m.Transition)
	} else {
		p.Transition, p.Dwell = slices.Collect(slices.Chunk(slices.Clone(m.moves), m.States())), m.dwell.Clone()
	}
	return p
}

// CopyFrom copies a model of the same shape into one that is being fitted.
func (m *Model) CopyFrom(source *Model) {
	copy(m.Start, source.Start)
	copy(m.Transition.Values, source.Transition.Values)
	copy(m.Logit.Slopes, source.Logit.Slopes)
	m.Emission.CopyFrom(&source.Emission)
	m.Process = source.Process
	m.StationaryStart = source.StationaryStart
}

// Values gives all the parameters, in memory that the model keeps using.
func (m *Model) Values() []float64 { return m.values }

// SetValues gives a model that is being fitted the Values of another of its shape.
func (m *Model) SetValues(w *pool.Worker, values []float64) error {
	copy(m.values, values)
	return m.Emission.On(w).Precompute()
}

// Reordered returns a finished model whose state k is m's state order[k].
func (m *Model) Reordered(w *pool.Worker, order []int) (*Model, error) {
	out := allocate(m.Emission.Layout, m.Logit.Design, m.States())
	for k, source := range order {
		out.Start[k] = m.Start[source]
		for j, target := range order {
			out.Transition.Row(k)[j] = m.Transition.Row(source)[target]
		}
		copy(out.Emission.Block(k), m.Emission.Block(source))
	}
	out.Logit.CopyStates(m.Logit, order)
	out.Process = m.Process.Permuted(order)
	out.StationaryStart = m.StationaryStart
	err := out.Emission.On(w).Precompute()
	out.finish()
	return out, err
}

// BuildingCost is about the multiply-adds of New. It takes parameters that New may yet refuse.
func (p *Params) BuildingCost() float64 {
	const perValue = 16 // a check, a copy and a logarithm
	states := max(p.States(), p.Phases())
	cost, copies := float64(perValue*states*states), 1
	if p.Emission.Covariance == emission.Tied {
		copies = max(states, min(p.Emission.Components, emission.MaxComponents))
	}
	for _, tensor := range p.Emission.Fields {
		each := perValue
		if last := len(tensor.Shape) - 1; last > 0 && tensor.Shape[last] == tensor.Shape[last-1] { // perhaps a matrix to factor
			each += tensor.Shape[last]
		}
		cost += float64(copies) * float64(each) * float64(len(tensor.Values))
	}
	return cost
}
