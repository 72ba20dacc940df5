package service

import (
	"cmp"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/covariate"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/input"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
	"github.com/hmmd/hmmd/internal/timeline"
)

// dataFields are the fields that every request to run a model on observations has.
type dataFields struct {
	transform      *api.Transform
	start          *api.Start
	continuation   *string
	continuations  []string
	unknownSymbols *api.UnknownSymbols
}

// modelRequest is a model, the data to run it on, and where the sequences should begin.
type modelRequest struct {
	*series.Dataset
	model    *model.Model
	labels   *input.Labels      // nil unless the use case needs them, and there are some
	future   []series.Covariate // likewise, the covariates of the rows ahead
	start    startRequest
	used     inference.Start // what start came to, once infer has run
	lastRows [][]float64     // of each sequence, as they were sent, if the transform looks back
	unknown  []bool          // nil, or marks the rows in which an unknown symbol was read as missing
	lastTime func(sequence int) timeline.Moment
}

// needs is what a use case takes from the body beside the observations.
type needs struct {
	times  bool // and bins
	labels bool
	future int // rows after each sequence
}

// readFor reads the observations as the model's training data was read, unless the request says otherwise.
func (c *Call) readFor(m *model.Model, fields dataFields, needed needs) (*modelRequest, error) {
	start, err := parseStart(m, fields)
	if err != nil {
		return nil, err
	}
	transform, err := c.transformFor(m.Recipe.Transform, isSymbolic(m.Emission.Type), fields.transform)
	if err != nil {
		return nil, err
	}
	if transform.IsMovement() && start.kind == inference.Continued {
		return nil, fault.Errorf(CodeContinuation, "transform=%s cannot go with a continuation, since a row's step depends on the row after it; "+
			"send the whole track, or its steps and turns with transform=none", transform)
	}
	dropUnknown, err := parseUnknownSymbols(fields.unknownSymbols, m.Recipe.UnknownAsMissing)
	if err != nil {
		return nil, err
	}
	width := m.Emission.Columns
	variables := m.Variables()
	read, err := c.read(schema{
		Spec: m.Emission.Spec, covariates: covariate.Columns(variables), transform: transform, recipe: &m.Recipe,
		keepTimes: needed.times, before: start.times, keepLabels: needed.labels, stateNames: m.Names,
	})
	r := &modelRequest{Dataset: &read.Dataset, model: m, start: start, lastTime: read.LastTime}
	if err == nil && needed.labels {
		r.labels, err = c.body.ReadLabels(r.Responses, c.Limits.Limits)
	}
	if err == nil && needed.future > 0 && variables != nil {
		last := make([][]float64, len(r.Responses.Ends))
		for sequence := range last {
			last[sequence] = covariate.LastValues(r.Responses, variables, sequence)
		}
		r.future, err = c.readFuture(m, needed.future, last, read.Grid)
	}
	c.body.Release()
	if err != nil {
		return nil, err
	}
	c.recycle = true
	covariate.FillHoles(r.Responses, variables)
	if dropUnknown {
		r.unknown = dropUnknownSymbols(r.Dataset, m.Emission.Spec)
	}
	if transform.UsesPreviousRow() {
		if err := cmp.Or(start.checkRows(transform), c.memory.Grow(lastRowsBytes(len(r.Responses.Ends), width))); err != nil {
			return nil, err
		}
		r.lastRows = r.Responses.LastRows(width)
	}
	return r, c.applyTransform(read.Recipe.Transform, r.Responses, start.rows)
}

// computation is what a use case does with a model and its data.
type computation struct {
	bytes   func(inference.Footprint) int
	printed int  // at least the count of numbers that the reply prints on the pool
	heavy   bool // the size of the data does not bound the work, so it always takes a worker
	run     func(*inference.Inference, *pool.Worker) error
}

// infer reserves memory for a computation and runs it: on this goroutine if it is small, and otherwise on the pool.
func (c *Call) infer(r *modelRequest, work computation) error {
	footprint := inference.FootprintOf(r.model, r.Responses, c.Pool.Size())
	if err := c.memory.Grow(work.bytes(footprint) + startBytes(r.start, footprint) + c.printingBytes(work.printed)); err != nil {
		return err
	}
	c.printsOnPool = work.printed > partNumbers
	run := func(w *pool.Worker) (err error) {
		r.used, err = r.start.resolve(w, r.model, r.Responses)
		if err != nil {
			return err
		}
		bound, err := inference.Bind(w, r.model, r.Responses, r.used)
		if err != nil {
			return err
		}
		r.used, bound.Allocate = bound.Start, c.borrow
		err = work.run(bound, w)
		if c.OnFallbacks != nil {
			c.OnFallbacks(bound.LogSpaceFallbacks())
		}
		return err
	}
	if work.heavy || r.start.kind == inference.LongRun { // whose stationary distribution has a cost of its own
		return c.Compute(run)
	}
	return c.computeAtCost(passCost(r), run)
}

// borrow gives memory that an earlier call has used, since faulting in fresh pages takes longer than a pass over them.
func (c *Call) borrow(length int) []float64 {
	c.borrowing.Lock()
	defer c.borrowing.Unlock()
	return c.body.Borrow(length)
}

// printed is about the most numbers in a reply that has some for each row, beside those that say which row it is.
func (r *modelRequest) printed(format api.Format, perRow int) int {
	const namingColumns = 8
	switch format {
	case api.FormatJSON:
		return sequenceNumbers(r.Responses, perRow)
	case api.FormatCsv:
		return r.Responses.Len() * (perRow + namingColumns)
	}
	return 0
}

// tableCost is that of tabulating one parameter, which a large alphabet makes count on few rows.
const tableCost = 4

// passCost is about the multiply-adds of a pass over a request's data.
func passCost(r *modelRequest) float64 {
	e, phases := &r.model.Emission, r.model.Phases()
	return inference.DataCost(e.Layout, r.Responses, phases) + float64(tableCost*e.Size()*phases) +
		inference.LogitCost(r.Responses.Len(), phases, r.model.Logit.Design.Len(), false)
}
