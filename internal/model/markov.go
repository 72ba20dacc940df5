package model

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/transition"
)

// Markov is a model in first-order form, which is what the recursions run over. Its states are the
// model's own or, in a semi-Markov model, the phases of their dwell times.
type Markov struct {
	Chain    transition.Chain
	Owners   transition.Owners
	Start    []float64
	LogStart []float64 // set by PrepareLogs

	// Set in a finished model. Moves, between the model's own states, is nil unless it has phases.
	Emission *emission.Emission
	Moves    *transition.Step

	phaseStart []float64 // the memory of Start, where there are phases
}

func (x *Markov) States() int { return len(x.Start) }

// PrepareLogs readies a form that Expand has built for the recursions in log space. That of a finished model is ready.
func (x *Markov) PrepareLogs() {
	x.Chain.PrepareLogs()
	x.LogStart = numeric.Logs(x.LogStart, x.Start)
}

// Markov returns the first-order form of a finished model, at the typical covariates. See OverFeatures for others.
func (m *Model) Markov() *Markov { return m.markov }

// Expand returns the first-order form of any model. That of one that is being fitted is built in the memory of x.
func (m *Model) Expand(x *Markov) *Markov {
	if m.markov != nil {
		return m.markov
	}
	x.Chain, x.Owners = m.Process.Chain(m.Transition, x.Chain, x.Owners)
	x.Start = m.Start
	if x.Owners == nil {
		return x
	}
	phases := len(x.Owners)
	x.phaseStart = slices.Grow(x.phaseStart[:0], phases)[:phases]
	rest := x.phaseStart
	for k, size := range m.Process.Sizes() {
		floats.Scale(m.Start[k], m.Dwell(k).EntryPhases(rest[:size]))
		rest = rest[size:]
	}
	x.Start = x.phaseStart
	return x
}

// finishedMarkov builds the whole first-order form.
func (m *Model) finishedMarkov() *Markov {
	x := m.Expand(new(Markov))
	x.PrepareLogs()
	x.Emission = &m.Emission
	if x.Owners != nil {
		byPhase := m.Emission.Over(make([]float64, len(x.Owners)*m.Emission.Size()))
		for phase, k := range x.Owners {
			byPhase.CopyState(phase, &m.Emission, k)
		}
		x.Emission, x.Moves = &byPhase, transition.NewStep(m.Transition)
	}
	return x
}

// FoldStatistics turns the statistics of the phases of x, which it uses up, into the model's own. Those of the emission already are.
// MidStay says that a sequence's first row need not have begun its stay.
func (m *Model) FoldStatistics(out []float64, x *Markov, statistics []float64, midStay bool) {
	clear(out)
	starts, counts, emissions := Split(out, m.States())
	phaseStarts, phaseCounts, ownEmissions := Split(statistics, x.States())
	x.Owners.Fold(starts, phaseStarts)
	if midStay {
		clear(phaseStarts)
	}
	m.Process.FoldCounts(m.Transition, x.Owners, counts, phaseCounts, phaseStarts)
	copy(emissions, ownEmissions)
}
