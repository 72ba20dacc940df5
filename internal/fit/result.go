package fit

import (
	"fmt"
	"slices"

	"github.com/hmmd/hmmd/internal/diagnose"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
	"github.com/hmmd/hmmd/internal/uncertainty"
)

// Result is the best model that a fit found, and how it was found.
type Result struct {
	Model *model.Model `cbor:"Model"`
	Criteria
	Observations int `cbor:"Observations"` // rows that are not wholly missing

	// Of the winning restart.
	Iterations int        `cbor:"Iterations"`
	Converged  bool       `cbor:"Converged"`
	StopReason StopReason `cbor:"StopReason"`
	History    []float64  `cbor:"History"` // the objective after each update, from none

	Restarts    []Restart        `cbor:"Restarts"` // best first
	Agreeing    int              `cbor:"Agreeing"` // how many of them reached the best optimum
	Selection   *Selection       `cbor:"Selection"`
	Validation  *Validation      `cbor:"Validation"`  // nil if nothing was held out
	Diagnostics *diagnose.Report `cbor:"Diagnostics"` // of the model on the data that it was fitted to
	Warnings    []fault.Warning  `cbor:"Warnings"`

	Path *Path `cbor:"Path,omitzero"` // nil unless it was asked for

	Alignment   *Alignment           `cbor:"Alignment,omitzero"`   // likewise
	Bootstrap   *Bootstrap           `cbor:"Bootstrap,omitzero"`   // likewise
	Test        *LikelihoodRatioTest `cbor:"Test,omitzero"`        // likewise
	Conditions  *Conditions          `cbor:"Conditions,omitzero"`  // nil in a record that did not keep them
	Uncertainty *uncertainty.Report  `cbor:"Uncertainty,omitzero"` // nil unless it was asked for
}

// Restart is how one run of EM ended.
type Restart struct {
	Start         string     `cbor:"Start"`         // the kind
	LogLikelihood float64    `cbor:"LogLikelihood"` // with labels, of them and the data together
	Objective     float64    `cbor:"Objective"`     // the same, plus the log of any priors
	Iterations    int        `cbor:"Iterations"`
	StopReason    StopReason `cbor:"StopReason"`
	Collapsed     bool       `cbor:"Collapsed"`
}

func (s *search) result(w *pool.Worker) (*Result, error) {
	best := s.ended[0]
	r := &Result{
		Model: s.model, Criteria: s.criteria(s.logLikelihood), Observations: s.observations,
		Iterations: best.iterations(), Converged: best.stop == Converged, StopReason: best.stop, History: best.history, Agreeing: s.agreeing,
	}
	for _, run := range s.ended {
		lostByPenalty := !run.sound() && run.objective() > best.objective()+sameOptimum
		r.Restarts = append(r.Restarts, Restart{
			Start: run.start, LogLikelihood: run.logLikelihood, Objective: run.objective(),
			Iterations: run.iterations(), StopReason: run.stop, Collapsed: run.degeneracy.Collapsed || lostByPenalty,
		})
	}
	if s.restarts > 1 && !s.repeated {
		shortfall := ""
		if len(s.ended) > 1 && len(s.ended[1].history) > 0 {
			shortfall = fmt.Sprintf(", and the next ended %.2f lower", best.merit()-s.ended[1].merit())
		}
		r.Warnings = append(r.Warnings, fault.Warnf("optimum_found_once",
			"only one restart reached the best optimum%s, so there may be a better one; try more restarts (n_restarts=%d)", shortfall, 2*s.restarts))
	}
	if !r.Converged && s.request.Tolerance > 0 {
		r.Warnings = append(r.Warnings, fault.Warnf("not_converged",
			"the best restart stopped after %s (%s) without converging", fault.Count(r.Iterations, "iteration"), r.StopReason))
	}
	if best.degeneracy.Collapsed {
		description, err := s.describeDegeneracy(w)
		if err != nil {
			return nil, err
		}
		r.Warnings = append(r.Warnings, fault.Warnf("collapsed_state", "the best fit has too few rows in a state to estimate its spread: %s", description))
	}
	var err error
	s.separated, err = s.findSeparations(w)
	if err != nil {
		return nil, err
	}
	r.Warnings = slices.Concat(r.Warnings, s.warnOfSeparatedMoves(), s.warnOfSeparatedEmissions())
	r.Diagnostics, err = s.diagnose(w)
	if err != nil {
		return nil, err
	}
	var rows []float64
	for _, state := range r.Diagnostics.States {
		rows = append(rows, state.Occupancy*float64(s.observations))
	}
	r.Model.Evidence = s.evidenceOf(rows)
	r.Model.Evidence.Checksum = s.chunks.Data.Checksum()
	r.Warnings = append(r.Warnings, r.Diagnostics.Warnings...)
	r.Conditions = s.request.conditions()
	if err := s.checkNames(rows); err != nil || !s.request.KeepUncertainty {
		return r, err
	}
	return r, s.addUncertainty(w, r)
}

// diagnose checks the model of a search on the data that it was fitted to.
func (s *search) diagnose(w *pool.Worker) (*diagnose.Report, error) {
	bound, err := s.bind(w, s.model)
	if err != nil {
		return nil, err
	}
	return diagnose.Run(w, bound, diagnose.Options{
		Parameters: s.space.Free, Fitted: true, Brief: true, Seed: s.request.Seed, Search: s.describe(),
	})
}

// describe lists the constraints of the search, so that no warning advises against them.
func (s *search) describe() diagnose.Search {
	r := &s.request
	return diagnose.Search{
		Labelled:         s.fullyLabelled(),
		NoFewerStates:    s.fullyLabelled() || !slices.Contains(s.anchors(s.space.States()), series.Unlabelled),
		ComparedCounts:   r.StateRange != nil,
		SingleRestart:    s.restarts == 1,
		FixedTransitions: slices.Contains(r.Fixed, "transition"),
		GivenCovariance:  r.Emission.Covariance != "",
		GivenEmission:    r.Initial.Emission.Fields != nil,
		NoDwell:          r.Topology != Ergodic || r.StartType == StationaryStart || r.Pseudocounts.Transition+r.Stickiness > 0 || r.fixesTransitions(),
	}
}

// evidenceOf takes the rows of the problem's data in each state, and leaves out the checksum.
func (p *problem) evidenceOf(rows []float64) *model.Evidence {
	return &model.Evidence{
		FixedStart: p.request.fixesStart(),
		Rows:       rows,
		Sequences:  float64(len(p.chunks.Data.Ends)),
	}
}
