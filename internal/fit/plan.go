package fit

import (
	"sync"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/hmm"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

// Plan is a validated request, ready to run.
type Plan struct {
	*problem
	space    *hmm.Space
	warnings []fault.Warning
}

// problem is one data set made ready for fitting, with any number of states.
type problem struct {
	options      *Options
	stream       *hmm.Stream
	estimator    *emission.Estimator
	sketch       func() *sketch
	observations int
}

// NewPlan checks the options and the data, and refuses with a *fault.Error what cannot be fitted.
func NewPlan(data *series.Data, o Options) (*Plan, error) {
	if err := o.validate(); err != nil {
		return nil, err
	}
	if data.Observed() == 0 {
		return nil, fault.Errorf(fault.Unfittable, "observations: every row is missing")
	}
	layout, err := o.layout(data)
	if err != nil {
		return nil, err
	}
	p := new(Plan)
	if p.problem, err = newProblem(data, layout, &o); err != nil {
		return nil, err
	}
	p.space, p.warnings, err = hmm.NewSpace(p.estimator, o.States, o.Initial, o.Fixed)
	return p, err
}

func newProblem(data *series.Data, layout *emission.Layout, o *Options) (*problem, error) {
	stream, err := hmm.NewStream(layout, data, nil)
	if err != nil {
		return nil, err
	}
	estimator, err := emission.NewEstimator(data, stream.Rows, o.Regularization, 0)
	if err != nil {
		return nil, err
	}
	return &problem{o, stream, estimator, sync.OnceValue(func() *sketch { return newSketch(data, layout, nil, o.States) }), data.Observed()}, nil
}

// ordered reports whether the caller has given the states an order.
func (p *problem) ordered() bool {
	initial := p.options.Initial
	return initial.Start != nil || initial.Transition != nil || initial.Emission.Fields != nil
}

func (p *problem) newSearch(space *hmm.Space, progress *Progress) *search {
	s := &search{problem: p, space: space, progress: progress, restarts: p.options.Restarts}
	switch {
	case space.States() == 1, s.restarts == 0 && space.Whole():
		s.restarts = 1
	case s.restarts == 0:
		s.restarts = defaultRestarts
	}
	progress.addRestarts(0, s.restarts)
	return s
}

// Run fits the model.
func (p *Plan) Run(w *pool.Worker, progress *Progress) (*Result, error) {
	s := p.newSearch(p.space, progress)
	if err := s.find(w); err != nil {
		return nil, err
	}
	result, err := s.result(w)
	if err != nil {
		return nil, err
	}
	result.Warnings = append(p.warnings[:len(p.warnings):len(p.warnings)], result.Warnings...)
	return result, nil
}
