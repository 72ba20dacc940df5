package fit

import (
	"slices"
	"strings"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

// Plan is a resolved request whose data is ready for passes.
type Plan struct {
	*Resolved
	training *problem
	holdout  *holdout     // nil without validation
	all      *problem     // nil without a refit
	previous *model.Model // nil without AlignTo
	warnings []fault.Warning

	draft bool // its pooled states have not been fitted, so it serves only to check the request
	final pool.Lazy[func() (*Plan, error)]
}

// NewPlan checks the data, and refuses with a *fault.Error what cannot be fitted. It takes time in proportion to the
// request's size. Where a fit of one state would take far longer, that and what it may refuse are left to Run.
func NewPlan(w *pool.Worker, r *Resolved) (*Plan, error) {
	draft := r.poolingIsSlow()
	p, err := prepare(w, r, draft)
	if err == nil && draft {
		p = &Plan{Resolved: r, draft: true} // without the memory of its problems
	}
	return p, err
}

// finalise returns the plan to run in place of p, which may be a draft.
func (p *Plan) finalise(w *pool.Worker) (*Plan, error) {
	if !p.draft {
		return p, nil
	}
	return p.final.Get(w, func() func() (*Plan, error) {
		final, err := prepare(w, p.Resolved, false)
		return func() (*Plan, error) { return final, err }
	})()
}

func prepare(w *pool.Worker, r *Resolved, draft bool) (_ *Plan, err error) {
	p, request := &Plan{Resolved: r, draft: draft}, &r.request
	p.previous, err = r.buildPrevious(w)
	if err != nil {
		return nil, err
	}
	if request.validates() {
		err = p.holdOut(w)
	} else {
		p.training, err = p.newProblem(w, &request.Dataset)
	}
	if err != nil {
		return nil, err
	}
	if columns := p.training.estimator.Collinear(); columns != nil {
		p.warnings = append(p.warnings, collinearWarning(columns, request.Recipe))
	}
	counts := r.counts
	// Only the caller's own values can be fixed, not those that a topology fills in.
	if _, _, err := model.NewSpace(w, p.training.estimator, counts[0], request.initial(), request.Fixed); err != nil {
		return nil, err
	}
	if err := p.checkUncertainty(w); err != nil {
		return nil, err
	}
	_, warnings, err := p.training.newSpace(w, counts[0])
	p.warnings = append(p.warnings, warnings...)
	if r.maxCount()-counts[0] >= len(counts) {
		p.warnings = append(p.warnings, fault.Warnf("range_has_gaps",
			`state_range is the list %v, and the counts between were not tried; for a span, send {"min", "max"}`, counts))
	}
	return p, err
}

func collinearWarning(columns []int, recipe series.Recipe) fault.Warning {
	named := make([]string, len(columns))
	for i, d := range columns {
		named[i] = recipe.Name(d)
	}
	return fault.Warnf("collinear_columns", "columns %s determine each other, or nearly, so the likelihood rests on the floor of their variance; "+
		"leave out any that repeats the others", strings.Join(named, ", "))
}

// Run fits the model. The result depends on the plan alone.
func (p *Plan) Run(w *pool.Worker, progress *Progress) (*Result, error) {
	return p.RunWith(w, progress, nil)
}

// RunWith is Run that hands its heavier work to a delegate, and gives the same result.
func (p *Plan) RunWith(w *pool.Worker, progress *Progress, delegate Delegate) (*Result, error) {
	progress.enter(Searching)
	p, err := p.finalise(w)
	if err != nil {
		return nil, err
	}
	if p.all != nil { // to hold its place in the progress, until the count is known
		if _, err := p.all.newSearch(w, p.maxCount(), progress, delegate); err != nil {
			return nil, err
		}
	}
	for stage, count := range p.request.replicateCounts() {
		progress.expectReplicates(stage, count, float64(replicatePasses(stage, p.restarts))*p.training.passCost(p.maxCount()))
	}
	selector := selector{plan: p, progress: progress, delegate: delegate}
	winner, err := selector.choose(w)
	if err != nil {
		return nil, err
	}
	selection, selectionWarnings := selector.report(winner)
	if p.holdout != nil {
		progress.enter(Validating)
	}
	validation, validationWarnings, err := selector.validate(w, winner)
	if err != nil {
		return nil, err
	}
	final := winner.search
	if p.all != nil {
		progress.enter(Refitting)
		final, err = p.all.newSearch(w, winner.summary.States, progress, delegate)
		if err != nil {
			return nil, err
		}
		final.hint = winner.search.model
		if err := final.find(w); err != nil {
			return nil, err
		}
	}
	progress.enter(Diagnosing)
	alignment, alignmentWarnings, err := final.alignToPrevious(w)
	if err != nil {
		return nil, err
	}
	result, err := final.result(w)
	if err != nil {
		return nil, err
	}
	result.Selection, result.Validation, result.Alignment = selection, validation, alignment
	result.Warnings = slices.Concat(p.request.Warnings, p.warnings, selectionWarnings, validationWarnings, alignmentWarnings, result.Warnings)
	if err := final.resample(w, result, progress); err != nil {
		return nil, err
	}
	if p.request.KeepsPath() {
		result.Path, err = p.findPath(w, result.Model)
		if err != nil {
			return nil, err
		}
	}
	return result, nil
}
