package model

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/pool"
)

// Batch describes new data, beside its statistics.
type Batch struct {
	Observations int
	// Sequences counts those that began afresh. With none, the batch says nothing of the start.
	Sequences int
	// Discount is the fraction of the earlier evidence to drop.
	Discount float64
}

// Updated is the M-step of stepwise online EM (Cappé and Moulines, 2009). The earlier data is stood in for
// by the statistics that the model implies, weighted by its evidence. It uses up the expectation.
func (e Expectation) Updated(w *pool.Worker, batch Batch) (*Model, error) {
	old, states := e.Model, e.Model.States()
	kept := &Evidence{
		FixedStart: old.Evidence.FixedStart,
		Rows:       floats.ScaleTo(make([]float64, states), 1-batch.Discount, old.Evidence.Rows),
		Sequences:  (1 - batch.Discount) * old.Evidence.Sequences,
	}
	space := &Space{Estimator: emission.NewUpdater(old.Emission.On(w), e.Rows, slices.Clone(kept.Rows)), initial: old, fixed: old.zeros()}
	starts, counts, _ := Split(e.Statistics, states)
	visits := slices.Clone(starts) // each row either begins a sequence or is moved into
	if batch.Sequences == 0 {
		clear(starts)
	}
	floats.AddScaled(starts, kept.Sequences, old.Start)
	for k := range states {
		row := counts[k*states:][:states]
		floats.Add(visits, row)
		floats.AddScaled(row, kept.Rows[k], old.Transition.Row(k))
	}
	floats.AddScaled(kept.Rows, float64(batch.Observations)/floats.Sum(visits), visits)
	kept.Sequences += float64(batch.Sequences)

	next := allocate(old.Emission.Layout, nil, states)
	// What is stored must be fit to import again.
	if err := cmp.Or(space.Maximise(w, next, e), next.Emission.CheckShapes(next.Emission.Params().Fields, states)); err != nil {
		return nil, fault.Errorf(fault.Unfittable, "observations: the update is degenerate: %v", err)
	}
	if batch.Sequences == 0 || kept.FixedStart {
		copy(next.Start, old.Start)
	}
	next.Names, next.Evidence = old.Names, kept
	next.finish()
	return next, nil
}

// Evidence describes the data that a model was fitted to.
type Evidence struct {
	Checksum   string    `cbor:"Checksum"`   // of the training observations; empty if they are unknown, or came in several batches
	FixedStart bool      `cbor:"FixedStart"` // the start vector was held, in whole or in part, and not estimated
	Rows       []float64 `cbor:"Rows"`       // for each state
	Sequences  float64   `cbor:"Sequences"`
}

func (e *Evidence) check(states int) error {
	const longestChecksum = 64
	outOfRange := func(x float64) bool { return !(x >= 0 && x <= 1e18) }
	switch {
	case e == nil:
		return nil
	case len(e.Rows) != states || slices.ContainsFunc(e.Rows, outOfRange) || outOfRange(e.Sequences):
		return fault.Errorf(fault.InvalidModel, "evidence must have rows for each of %s, and numbers from 0 to 1e18", fault.Count(states, "state"))
	case len(e.Checksum) > longestChecksum:
		return fault.Errorf(fault.InvalidModel, "evidence.checksum is not one that a fit returned; send it unchanged, or leave it out")
	}
	return nil
}
