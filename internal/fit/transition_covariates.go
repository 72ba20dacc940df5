package fit

import (
	"slices"

	"github.com/hmmd/hmmd/internal/covariate"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
	"github.com/hmmd/hmmd/internal/transition"
)

// initial gives the initial parameters, with the formula of the transitions. Any that they came with
// takes the place of the data's, since it says at which covariates their matrix holds.
func (s *Spec) initial() model.Params {
	initial := s.Initial
	if s.TransitionCovariates == nil || initial.Logit != nil && initial.Logit.Formula != nil {
		return initial
	}
	initial.Logit = &model.LogitParams{Formula: s.TransitionCovariates}
	if s.Initial.Logit != nil {
		initial.Logit.Slopes = s.Initial.Logit.Slopes
	}
	return initial
}

// resolveLogit gives the design of the transitions, or nil, for up to so many states.
func (s *Spec) resolveLogit(states int) (*covariate.Design, error) {
	logit := s.initial().Logit
	switch {
	case logit == nil:
		return nil, nil
	case s.TransitionCovariates == nil || !slices.Equal(logit.Formula.Terms, s.TransitionCovariates.Terms):
		return nil, fault.Errorf(fault.InvalidField, "initial_params has %s, so the fit must ask for the same terms in %[1]s", covariate.OfTransitions)
	case s.Dwell == NegativeBinomial:
		return nil, fault.Errorf(fault.InvalidField, "dwell negative_binomial cannot go with %s", covariate.OfTransitions)
	}
	design, err := covariate.NewDesign(covariate.OfTransitions, logit.Formula)
	if err != nil {
		return nil, err
	}
	return design, transition.CheckLogitSize(states, design.Len())
}

// newChunks readies some data for passes of the fit's models.
func (r *Resolved) newChunks(w *pool.Worker, data *series.Data, labels []int32) (*inference.Chunks, error) {
	chunks, err := inference.NewChunks(w, r.layout, data, labels)
	if err != nil {
		return nil, err
	}
	return chunks, chunks.BindTransitions(w, r.logit)
}

// checkLogitRank refuses terms that are collinear over the rows that are moved into.
func (p *problem) checkLogitRank(w *pool.Worker) error {
	if p.logit == nil {
		return nil
	}
	return p.logit.CheckRank(w, p.chunks.Features, func(row int) bool {
		_, begins := slices.BinarySearch(p.chunks.Data.Ends, row)
		return row > 0 && !begins
	})
}
