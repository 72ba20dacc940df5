package hmm

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/pool"
)

// Evidence is how much data a model stands on.
type Evidence struct {
	Rows      []float64 // for each state
	Sequences float64
}

func (e *Evidence) check(states int) error {
	if e != nil && (len(e.Rows) != states || slices.ContainsFunc(append(slices.Clip(e.Rows), e.Sequences), func(x float64) bool { return !(x >= 0 && x <= 1e18) })) {
		return fault.Errorf(fault.InvalidModel, "evidence must have rows for each of %d states, and numbers from 0 to 1e18", states)
	}
	return nil
}

// Update is one step of online EM. It returns a new model, and the data's log-likelihood under the old one.
//
// The earlier data is stood in for by the statistics that the model implies, weighted by its
// evidence less the share that is to be forgotten. A lone sequence is taken as the next stretch
// of a stream: it begins in each state by that state's share of the evidence, in the middle of a
// stay, and leaves the start vector alone.
func (in *Inference) Update(w *pool.Worker, forgetting float64) (*Model, float64, error) {
	old, states, sequences := in.Model, in.Model.States(), float64(len(in.Data.Ends))
	switch {
	case !(forgetting >= 0 && forgetting < 1):
		return nil, 0, fault.Errorf(fault.InvalidField, "forgetting must be at least 0 and below 1")
	case old.Evidence == nil || floats.Sum(old.Evidence.Rows) == 0:
		return nil, 0, fault.Errorf(fault.InvalidModel, "the model has no evidence to weigh new rows against; import it with evidence.rows")
	case in.Rows.Observed(in.Data) == 0:
		return nil, 0, fault.Errorf(fault.Unfittable, "observations: no row is observed")
	}
	current, next := allocate(old.Emission.Layout, states), allocate(old.Emission.Layout, states)
	current.CopyFrom(old)
	kept := &Evidence{floats.ScaleTo(make([]float64, states), 1-forgetting, old.Evidence.Rows), (1 - forgetting) * old.Evidence.Sequences}
	if current.underway = sequences == 1; current.underway {
		copy(current.Start, kept.Rows)
		normalise(current.Start, 0)
	}
	pass := NewPass()
	defer pass.Release()
	if err := pass.Expect(w, current, in.Stream, new(Memory)); err != nil {
		return nil, 0, err
	}
	if !pass.Possible() {
		return nil, 0, in.impossible(pass.ImpossibleAt())
	}
	space := &Space{Estimator: emission.NewUpdater(&old.Emission, in.Rows, slices.Clone(kept.Rows)), initial: old, fixed: old.zeros()}
	starts, counts, _ := split(pass.Stats(), states)
	visits := slices.Clone(starts) // each row either begins a sequence or is moved into
	floats.AddScaled(starts, kept.Sequences, old.Start)
	for k := range states {
		row := counts[k*states:][:states]
		floats.Add(visits, row)
		floats.AddScaled(row, kept.Rows[k], old.Row(k))
	}
	floats.AddScaled(kept.Rows, float64(in.Rows.Observed(in.Data))/floats.Sum(visits), visits)
	// What is stored must be fit to import again.
	if err := cmp.Or(space.Maximise(next, pass), next.Emission.CheckShapes(next.Emission.Params().Fields, states)); err != nil {
		return nil, 0, fault.Errorf(fault.Unfittable, "observations: the update is degenerate: %v", err)
	}
	if sequences == 1 {
		copy(next.Start, old.Start)
	} else {
		kept.Sequences += sequences
	}
	next.Names, next.Evidence = old.Names, kept
	next.finish()
	return next, pass.LogLikelihood, nil
}
