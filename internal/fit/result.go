package fit

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/hmm"
	"github.com/hmmd/hmmd/internal/pool"
)

// Result is the best model that a fit found, and how it was found.
type Result struct {
	Model *hmm.Model
	Criteria
	Observations int // rows that are not wholly missing

	// Of the winning restart.
	Iterations int
	Converged  bool
	StopReason StopReason
	History    []float64 // the objective after each update, from none

	Restarts []Restart // best first
	Warnings []fault.Warning
}

// Criteria weighs a likelihood against the number of free parameters.
type Criteria struct {
	States, Parameters int
	LogLikelihood      float64
	AIC, BIC           float64
	AICc               float64 // NaN where there are too few observations
}

// Restart is how one run of EM ended.
type Restart struct {
	Start         string // the kind
	LogLikelihood float64
	Iterations    int
	StopReason    StopReason
	Collapsed     bool
}

func newCriteria(states, parameters, observations int, logLikelihood float64) Criteria {
	p, n := float64(parameters), float64(observations)
	c := Criteria{states, parameters, logLikelihood, 2*p - 2*logLikelihood, p*math.Log(n) - 2*logLikelihood, math.NaN()}
	if n > p+1 {
		c.AICc = c.AIC + 2*p*(p+1)/(n-p-1)
	}
	return c
}

func (s *search) result(w *pool.Worker) (*Result, error) {
	if len(s.ended) == 0 {
		return nil, fault.Errorf(fault.Unfittable, "observations: the data is too degenerate for %d states", s.space.States())
	}
	best := s.ended[0]
	if len(best.history) == 0 {
		return nil, fault.Errorf(fault.Impossible,
			"initial_params: its zeros give probability zero to the data at %s", s.stream.Data.Row(max(best.impossibleAt, 0)))
	}
	model, err := best.current.Reordered(s.order(best.current))
	if err != nil {
		return nil, err
	}
	r := &Result{
		Model: model, Criteria: newCriteria(model.States(), s.space.Free, s.observations, best.logLikelihood), Observations: s.observations,
		Iterations: best.iterations(), Converged: best.stop == Converged, StopReason: best.stop, History: best.history,
	}
	for _, run := range s.ended[:min(s.restarts, len(s.ended))] {
		r.Restarts = append(r.Restarts, Restart{run.start, run.logLikelihood, run.iterations(), run.stop, run.collapsed})
	}
	if !r.Converged && s.options.Tolerance > 0 {
		r.Warnings = append(r.Warnings, fault.Warnf("not_converged",
			"the best restart stopped after %d iterations (%s) without converging", r.Iterations, r.StopReason))
	}
	if best.collapsed {
		description, err := s.describeCollapse(w, model)
		if err != nil {
			return nil, err
		}
		r.Warnings = append(r.Warnings, fault.Warnf("collapsed_state", "every restart collapsed: %s", description))
	}
	return r, nil
}

// order is the canonical order of states, unless the caller gave them one.
func (s *search) order(m *hmm.Model) []int {
	order := m.Emission.CanonicalOrder()
	if !s.ordered() {
		return order
	}
	kept := make([]int, len(order))
	for k := range kept {
		kept[k] = k
	}
	// A run from elsewhere has numbered its states by chance; if nothing ties them down, match them by rank.
	if s.ended[0].start != "initial_params" && s.space.Whole() && !s.space.Constrained() {
		for rank, k := range s.space.New().Emission.CanonicalOrder() {
			kept[k] = order[rank]
		}
	}
	return kept
}

// describeCollapse names the rows that each collapsed state rests on.
func (s *search) describeCollapse(w *pool.Worker, m *hmm.Model) (string, error) {
	const mostNamed = 8
	pass := hmm.NewPass()
	defer pass.Release()
	if err := pass.Expect(w, m, s.stream, new(hmm.Memory)); err != nil {
		return "", err
	}
	decoded, err := (&hmm.Inference{Model: m, Stream: s.stream}).Posterior(w, false)
	if err != nil {
		return "", err
	}
	var clauses []string
	for k := range m.States() {
		if !s.space.Collapsed(pass, k) {
			continue
		}
		var rows []string
		count := 0
		for row, state := range decoded.States {
			if int(state) == k && !s.stream.Data.Missing(row) {
				if count++; count <= mostNamed {
					rows = append(rows, s.stream.Data.Row(row))
				}
			}
		}
		clause := fmt.Sprintf("state %d rests on %s", k, cmp.Or(strings.Join(rows, "; "), "no row"))
		if count > mostNamed {
			clause += fmt.Sprintf(" and %d more", count-mostNamed)
		}
		clauses = append(clauses, clause)
	}
	return strings.Join(clauses, ". "), nil
}
