package fit

import (
	"cmp"
	"math"

	"github.com/hmmd/hmmd/internal/hmm"
	"github.com/hmmd/hmmd/internal/pool"
)

// StopReason is why a run of EM ended.
type StopReason string

// The reasons.
const (
	Converged     StopReason = "converged"
	MaxIterations StopReason = "max_iterations"
	Outpaced      StopReason = "outpaced" // it could not have caught up with a better run
	Failed        StopReason = "failed"   // the arithmetic broke down; the run keeps its last good model
)

// run is EM from one start. It can be paused after any pass over the data.
type run struct {
	*search
	start         string
	current, next *hmm.Model // the model that the history ends with, and its update
	history       []float64  // the objective after each update
	logLikelihood float64
	collapsed     bool
	stop          StopReason
	impossibleAt  int // the row that the start cannot reach, if the history is empty

	memory hmm.Memory
	leap   leap
}

func (s *search) newRun(start string, m *hmm.Model) *run {
	return &run{search: s, start: start, current: s.space.New(), next: m, logLikelihood: math.Inf(-1), history: make([]float64, 0, 32)}
}

func (r *run) objective() float64 {
	if len(r.history) == 0 {
		return math.Inf(-1)
	}
	return r.history[len(r.history)-1]
}

func (r *run) iterations() int { return max(len(r.history)-1, 0) }

func (r *run) sound() bool { return len(r.history) > 0 && !r.collapsed }

// byMerit puts sound runs first, and among equals the higher objective.
func byMerit(a, b *run) int {
	return cmp.Or(trueFirst(a.sound(), b.sound()), cmp.Compare(b.objective(), a.objective()))
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// advance makes up to a number of passes.
func (r *run) advance(w *pool.Worker, passes int) (done, fallbacks int, err error) {
	pass := hmm.NewPass()
	defer pass.Release()
	for ; done < passes && r.stop == ""; done++ {
		candidate := r.next
		if r.options.Accelerate {
			candidate = r.leap.propose(r.space, r.current, r.next)
		}
		if err := pass.Expect(w, candidate, r.stream, &r.memory); err != nil {
			return done, fallbacks, err
		}
		if pass.InLogSpace {
			fallbacks++
		}
		r.consider(candidate, pass)
	}
	return done, fallbacks, nil
}

// consider moves on to the model of a pass, unless that would lower the objective.
func (r *run) consider(candidate *hmm.Model, pass *hmm.Pass) {
	objective := pass.LogLikelihood + r.space.LogPrior(candidate)
	gain, plain := objective-r.objective(), candidate == r.next
	switch {
	case !plain && !r.leap.judge(gain >= 0):
		return
	case len(r.history) == 0 && !pass.Possible():
		r.stop, r.impossibleAt = Failed, pass.ImpossibleAt()
		return
	case len(r.history) > 0 && !(gain >= -1e-9*max(1, math.Abs(objective))):
		r.stop = Failed
		return
	}
	r.history, r.logLikelihood, r.collapsed = append(r.history, objective), pass.LogLikelihood, false
	for k := 0; k < candidate.States() && !r.collapsed; k++ {
		r.collapsed = r.space.Collapsed(pass, k)
	}
	if plain {
		r.current, r.next = r.next, r.current
	} else {
		r.current, r.leap.trial = r.leap.trial, r.current
	}
	switch tolerance := r.options.Tolerance; {
	case plain && tolerance > 0 && gain < tolerance:
		r.stop = Converged
	case r.iterations() >= r.options.MaxIterations:
		r.stop = MaxIterations
	case r.space.Maximise(r.next, pass) != nil:
		r.stop = Failed
	}
}
