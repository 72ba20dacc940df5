package fit

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/pool"
)

// StopReason is why a run of EM ended.
type StopReason string

const (
	Converged     StopReason = "converged"
	MaxIterations StopReason = "max_iterations"
	Outpaced      StopReason = "outpaced" // it could not have caught up with a better run
	Failed        StopReason = "failed"   // the arithmetic broke down; the run keeps its last good model
)

// run is the Baum-Welch algorithm (Baum, Petrie, Soules and Weiss, 1970) from one start: EM whose
// E-step is a forward-backward pass over the data. It can be paused after any pass.
type run struct {
	search        *search
	start         string       // the kind of start, as the result names it
	current, next *model.Model // the model that the history ends with, and its update
	history       []float64    // the objective after each update
	logLikelihood float64
	degeneracy    emission.Degeneracy
	penalty       float64 // for the degeneracy
	resumed       bool    // the history is of an earlier run, and the first pass is no update
	rival         float64 // the best merit when the round began; the run pauses once it cannot reach that
	halvings      int     // of the update that next holds; see backtrack
	stop          StopReason
	impossibleAt  int // the row that the start cannot reach, if the history is empty

	burnIn  inference.BurnIn // what earlier passes learned of how fast the chain mixes
	squarem squarem
}

func (s *search) newRun(w *pool.Worker, start string, m *model.Model) *run {
	s.space.RaiseUnseen(w, m, s.chunks.Data.Len())
	return &run{search: s, start: start, current: s.space.New(), next: m, logLikelihood: math.Inf(-1), rival: math.Inf(-1), history: make([]float64, 0, 32)}
}

// objective is what EM maximises: the log-likelihood plus the log of any priors.
func (r *run) objective() float64 {
	if len(r.history) == 0 {
		return math.Inf(-1)
	}
	return r.history[len(r.history)-1]
}

func (r *run) iterations() int { return max(len(r.history)-1, 0) }

// merit is what runs are compared by: the objective, less the penalty for degenerate states.
func (r *run) merit() float64 { return r.objective() - r.penalty }

// sound reports whether the run has a likelihood, and no state has shrunk onto one value or a few rows.
func (r *run) sound() bool { return len(r.history) > 0 && !r.degeneracy.Spiked() }

// byMerit puts the best run first.
func byMerit(a, b *run) int { return cmp.Compare(b.merit(), a.merit()) }

// advance makes up to a number of passes. It counts those made, and those that fell back to log space.
func (r *run) advance(w *pool.Worker, passes int) (done, fallbacks int, err error) {
	pass := inference.NewPass()
	defer pass.Release()
	for ; done < passes && r.stop == "" && !r.outpacedBy(r.rival, pausingHorizon); done++ {
		candidate := r.next
		if r.search.request.Accelerate {
			candidate = r.squarem.propose(w, r.search.space, r.current, r.next)
		}
		if err := pass.Expect(w, candidate, r.search.chunks, &r.burnIn); err != nil {
			return done, fallbacks, err
		}
		if pass.InLogSpace {
			fallbacks++
		}
		r.consider(w, candidate, pass)
	}
	if r.stop != "" && r.stop != Outpaced { // it will never go on, and this is most of its memory
		r.squarem = squarem{}
	}
	return done, fallbacks, nil
}

// consider takes the E-step of a candidate. Unless the objective fell, it accepts the candidate, and
// then stops the run or makes the M-step.
func (r *run) consider(w *pool.Worker, candidate *model.Model, pass *inference.Pass) {
	const relativeRounding = 1e-9 // a smaller fall of the objective is rounding, and no failure
	objective := pass.LogLikelihood + r.search.space.LogPrior(candidate)
	gain, plain := objective-r.objective(), candidate == r.next
	switch {
	case !plain && !r.squarem.adapt(gain >= 0):
		return
	case len(r.history) == 0 && !pass.Possible():
		r.stop, r.impossibleAt = Failed, pass.ImpossibleAt()
		return
	case len(r.history) > 0 && !(gain >= -relativeRounding*max(1, math.Abs(objective))):
		if r.backtrack(w) {
			return
		}
		r.stop = Failed
		if gain > -r.roundingError() {
			r.stop = Converged
		}
		return
	}
	r.halvings = 0
	r.history, r.logLikelihood = append(r.history, objective), pass.LogLikelihood
	r.degeneracy = r.search.space.Degeneracy(w, pass.Expectation())
	r.penalty = r.search.penalty(w, r.logLikelihood, r.degeneracy)
	r.squarem.departures = r.squarem.departures[:0]
	for k := range candidate.States() {
		r.squarem.departures = append(r.squarem.departures, pass.Expectation().Departures(k))
	}
	if r.resumed {
		gain, r.resumed = math.Inf(1), false
	}
	if plain {
		r.current, r.next = r.next, r.current
	} else {
		r.current, r.squarem.trial = r.squarem.trial, r.current
	}
	switch tolerance := r.search.request.Tolerance; {
	case plain && tolerance > 0 && gain < tolerance:
		r.stop = Converged
	case r.iterations() >= r.search.request.MaxIterations:
		r.stop = MaxIterations
	case r.search.space.Maximise(w, r.next, pass.Expectation()) != nil:
		r.stop = Failed
	}
}

// backtrack halves an update that lowered the objective, and reports whether it did. A Newton step can overshoot, but it points
// uphill, so a short enough part of it gains. That makes this generalised EM, with no need to keep each row's posterior for a line search.
func (r *run) backtrack(w *pool.Worker) bool {
	const maxHalvings = 20 // after which the fall is not the step's fault
	space := r.search.space
	if !space.TakesNewtonSteps() || r.halvings == maxHalvings {
		return false
	}
	from, to := make([]float64, space.Dimension()), make([]float64, space.Dimension())
	space.Encode(w, r.current, from)
	space.Encode(w, r.next, to)
	floats.Add(to, from)
	floats.Scale(0.5, to)
	r.halvings++
	r.squarem.phase = 0 // a part of an update says nothing of where updates lead
	return space.Decode(w, r.next, to, r.current, r.squarem.departures) == nil
}

// sameOptimum is the difference in the objective within which two runs agree.
const sameOptimum = 0.01

func (r *run) beats(other *run) bool {
	return r.merit() > other.merit()+sameOptimum
}
