package fit

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/covariate"
	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

// holdout is the data that is kept from fitting.
type holdout struct {
	// A tail is scored behind the training rows, so that it continues their chain.
	chunks       *inference.Chunks
	tailFrom     int
	sequences    []int // those of the caller's that were held out whole
	observations int
	training     *problem
}

// holdOut splits the data, and sets the plan's problems.
func (p *Plan) holdOut(w *pool.Worker) error {
	r, h := &p.request, new(holdout)
	data := r.Responses
	// Errors should count rows as the caller does, so check the data before it is cut.
	if _, err := p.layout.Bind(w, data, nil); err != nil {
		return err
	}
	training, held := data.Spans(), r.HeldOut
	switch {
	case held != nil:
		if _, err := p.layout.Bind(w, held.Responses, nil); err != nil {
			return within("validation_sequences", err)
		}
	case len(data.Ends) == 1:
		h.tailFrom = data.Len() - int(math.Round(r.ValidationFraction*float64(data.Len())))
		training[0].To, held = h.tailFrom, &r.Dataset
	default:
		var spans []series.Span
		training, spans, h.sequences = drawSequences(data, r.ValidationFraction, r.Seed)
		held = r.Select(spans)
	}
	if training[0].To == 0 {
		return fault.Errorf(fault.InvalidField, "validation_fraction leaves no row to fit")
	}
	var err error
	p.training, err = p.newProblem(w, r.Select(training))
	if cause, ok := errors.AsType[*fault.Error](err); ok && cause.Code == covariate.Collinear && r.HeldOut == nil {
		err = fault.Errorf(cause.Code, "%s; if only held-out rows show its effect, lower validation_fraction, or choose the held-out rows in validation_sequences", cause.Detail)
	}
	if err != nil {
		return within("the training part", err)
	}
	p.training.nameRow = func(row int) string { return data.Row(series.Source(row, training)) }
	p.holdout, h.training = h, p.training
	if held.Responses.Observed() > 0 {
		err = p.bindHeld(w, held.Responses)
	}
	if err == nil && h.observations == 0 {
		return fault.Errorf(fault.InvalidField, "validation_fraction or validation_sequences holds out no observed row that can be scored")
	}
	if err != nil || !r.Refit {
		return err
	}
	p.all, err = p.newProblem(w, r.WithHeldOut())
	if err != nil {
		return err
	}
	p.all.refit = true
	p.all.nameRow = func(row int) string {
		if row < data.Len() {
			return data.Row(row)
		}
		return "validation " + held.Responses.Row(row-data.Len())
	}
	return nil
}

// within says which part of the data a fault lies in.
func within(part string, err error) error {
	if cause, ok := errors.AsType[*fault.Error](err); ok {
		return fault.Errorf(cause.Code, "in %s, %s", part, cause.Detail)
	}
	return err
}

// drawSequences holds out whole sequences at random, as near as it can to a fraction of the rows.
func drawSequences(data *series.Data, fraction float64, seed int64) (training, held []series.Span, chosen []int) {
	spans, wanted := data.Spans(), fraction*float64(data.Len())
	for _, sequence := range rand.New(rand.NewPCG(uint64(seed), 0)).Perm(len(spans)) {
		if rows := float64(spans[sequence].To - spans[sequence].From); rows < 2*wanted && len(chosen) < len(spans)-1 {
			chosen, wanted = append(chosen, sequence), wanted-rows
		}
	}
	if chosen == nil {
		shortest := slices.MinFunc(spans, func(a, b series.Span) int { return (a.To - a.From) - (b.To - b.From) })
		chosen = []int{slices.Index(spans, shortest)}
	}
	slices.Sort(chosen)
	for sequence, span := range spans {
		if _, out := slices.BinarySearch(chosen, sequence); out {
			held = append(held, span)
		} else {
			training = append(training, span)
		}
	}
	return training, held, chosen
}

// bindHeld readies the held-out rows. One that nothing in the training data could have
// produced, such as a new symbol, says nothing about which candidate is best, and counts as missing.
func (p *Plan) bindHeld(w *pool.Worker, held *series.Data) (err error) {
	h := p.holdout
	h.chunks, err = p.newChunks(w, held, nil)
	if err != nil {
		return err
	}
	if unseen := p.unseenRows(w, h.chunks.Rows); len(unseen) > 0 {
		p.warnings = append(p.warnings, fault.Warnf("unseen_in_training",
			"%d held-out rows have a symbol, count or zero that the training rows rule out; validation treats them as missing", len(unseen)))
		h.chunks, err = p.newChunks(w, held.Without(unseen), nil)
		if err != nil {
			return err
		}
	}
	h.observations = h.chunks.Rows.Observed(h.chunks.Data)
	if h.tailFrom > 0 {
		h.observations -= p.training.observations
	}
	return nil
}

// unseenRows lists the held-out rows that the pooled state rules out. A draft has no such state.
func (p *Plan) unseenRows(w *pool.Worker, held *emission.Rows) (unseen []int) {
	if p.draft {
		return nil
	}
	if p.layout.IsSymbolChain() && p.request.Accelerate {
		return held.RowsOfNewSymbols(p.training.chunks.Rows) // a new word has a floor, and is how too high an order shows
	}
	for row, logDensity := range p.training.estimator.Pooled.On(w).LogDensities(held) {
		if math.IsInf(logDensity, -1) {
			unseen = append(unseen, row)
		}
	}
	return unseen
}

// bind applies a model of the training data to the held-out rows. Whole sequences are new to it, and begin as new data does.
func (h *holdout) bind(w *pool.Worker, m *model.Model) (*inference.Inference, error) {
	if h.tailFrom > 0 || m.StationaryStart {
		return inference.Over(w, m, h.chunks, inference.Start{}), nil
	}
	training, err := h.training.bind(w, m)
	if err != nil {
		return nil, err
	}
	posterior, err := training.Marginals(w, false)
	if err != nil {
		return nil, err
	}
	return inference.Over(w, m, h.chunks, inference.BlendedStart(m, h.training.evidenceOf(posterior.Occupancy))), nil
}

// score gives the held-out log-likelihood of a model, given that of the training data.
func (h *holdout) score(w *pool.Worker, m *model.Model, training float64) (float64, error) {
	held, err := h.bind(w, m)
	if err != nil {
		return 0, err
	}
	scores, err := held.Score(w)
	if h.tailFrom > 0 {
		return floats.Sum(scores) - training, err
	}
	return floats.Sum(scores), err
}
