package job

import (
	"cmp"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/pool"
)

// Plan is a job's fits, once they have been checked.
type Plan struct {
	fits Fits
	// Whole is the plan of a fit to all the data, or nil. A group is planned only when its turn comes, to save memory.
	Whole *fit.Plan
}

// Outcome is how one of a job's fits ended.
type Outcome struct {
	Group  *Group      // as in Fit
	Result *fit.Result // nil if the group has an error
}

// NewPlan refuses with a *fault.Error a request that cannot be fitted. A group's own fault is no reason to.
// A fault in the fields is taken to be the request's, unless some group can be fitted with them.
func NewPlan(w *pool.Worker, fits Fits) (*Plan, error) {
	if fits.Groups() == 0 {
		whole, err := fit.NewPlan(w, fits[0].Resolved)
		return &Plan{fits, whole}, err
	}
	var inFields error
	for _, f := range fits {
		refusal := f.Group.Err
		if refusal == nil {
			_, err := fit.NewPlan(w, f.Resolved)
			if !errors.As(err, &refusal) {
				return &Plan{fits: fits}, err
			}
		}
		if inFields == nil && (refusal.Code == fault.InvalidField || refusal.Code == fault.InvalidModel) {
			inFields = refusal
		}
	}
	return &Plan{fits: fits}, inFields
}

// Run gives an outcome for each fit. A fit to all the data hands its heavier work to the delegate, unless that is nil.
// Groups are fitted here, as many at once as there are workers.
func (p *Plan) Run(w *pool.Worker, workers int, progress *Progress, delegate fit.Delegate) ([]Outcome, error) {
	if p.Whole != nil {
		result, err := p.Whole.RunWith(w, &progress.whole, delegate)
		return []Outcome{{Result: result}}, err
	}
	outcomes, costs := make([]Outcome, len(p.fits)), make([]float64, len(p.fits))
	var pending []int
	for i, f := range p.fits {
		outcomes[i].Group = f.Group
		if f.Resolved != nil {
			pending, costs[i] = append(pending, i), f.Resolved.Cost()
		}
	}
	// The largest go first, so that the workers end together.
	slices.SortStableFunc(pending, func(a, b int) int { return cmp.Compare(costs[b], costs[a]) })
	progress.beginGroups(len(p.fits)-len(pending), sum(p.fits, (*fit.Resolved).Cost))
	var taken atomic.Int64
	return outcomes, w.Together(min(workers, len(pending)), func(w *pool.Worker, _ int) (err error) {
		defer taken.Store(int64(len(pending))) // which stops the others, if this one has failed
		for next := int(taken.Add(1)) - 1; next < len(pending) && err == nil; next = int(taken.Add(1)) - 1 {
			i := pending[next]
			own := progress.beginGroup(costs[i])
			outcomes[i], err = fitGroup(w, p.fits[i], own)
			if err == nil {
				progress.endGroup(own)
			}
		}
		return err
	})
}

// fitGroup returns only the errors that are not the group's own.
func fitGroup(w *pool.Worker, f Fit, progress *fit.Progress) (Outcome, error) {
	outcome := Outcome{Group: new(*f.Group)}
	plan, err := fit.NewPlan(w, f.Resolved)
	if err == nil {
		outcome.Result, err = plan.Run(w, progress)
	}
	if err == nil || errors.As(err, &outcome.Group.Err) {
		return outcome, w.Yield()
	}
	return outcome, err
}
