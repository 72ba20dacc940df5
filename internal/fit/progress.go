package fit

import (
	"math"
	"slices"
	"sync"
)

// Stage is what a fit is doing.
type Stage string

// The stages, in their order.
const (
	SearchingSample Stage = "searching_sample"
	Searching       Stage = "searching"
	Improving       Stage = "improving"
	DwellSizes      Stage = "dwell_sizes"
	Validating      Stage = "validating"
	Refitting       Stage = "refitting"
	Diagnosing      Stage = "diagnosing"
	Bootstrapping   Stage = "bootstrapping"
	Testing         Stage = "testing"
)

// Snapshot is how far a fit has come.
type Snapshot struct {
	Stage             Stage   `cbor:"Stage"`      // empty until the fit begins
	Counts            []int   `cbor:"Counts"`     // the numbers of states that are being tried, ascending
	ShareDone         float64 `cbor:"ShareDone"`  // an estimate, which never falls
	Iterations        int     `cbor:"Iterations"` // E-steps, of all starts
	RestartsDone      int     `cbor:"RestartsDone"`
	RestartsTotal     int     `cbor:"RestartsTotal"`
	LogSpaceFallbacks int     `cbor:"LogSpaceFallbacks"`
	BestLogLikelihood float64 `cbor:"BestLogLikelihood"` // of all the training data; −Inf until there is one

	// Of the bootstrap and the test together.
	ReplicatesDone  int `cbor:"ReplicatesDone,omitzero"`
	ReplicatesTotal int `cbor:"ReplicatesTotal,omitzero"`

	GroupsDone int `cbor:"GroupsDone,omitzero"` // in the sum over a job's groups
}

// Progress is written by a fit, and may be read while it runs.
type Progress struct {
	mu        sync.Mutex
	snapshot  Snapshot
	hasBest   bool
	bestMerit float64 // the best log-likelihood, less its penalty
	searches  []*searchProgress

	workPerReplicate      map[Stage]float64 // in the units of passCost
	resampled, toResample float64           // the work of the replicates that are done, and of all of them
}

// searchProgress is the part of one search in the progress of a fit.
type searchProgress struct {
	fit                    *Progress
	states                 int
	refit                  bool
	stage                  Stage // empty before and after the search
	restarts, restartsDone int
	work, expectedWork     float64 // in the units of passCost
}

// Snapshot returns the progress so far.
func (p *Progress) Snapshot() Snapshot {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := p.snapshot
	if !p.hasBest {
		s.BestLogLikelihood = math.Inf(-1)
	}
	done, total := p.resampled, p.toResample
	for _, search := range p.searches {
		s.RestartsDone += search.restartsDone
		s.RestartsTotal += search.restarts
		done += search.expectedWork * search.shareDone()
		total += search.expectedWork
		if search.stage == "" {
			continue
		}
		s.Counts = append(s.Counts, search.states)
		if !search.refit && search.states == slices.Max(s.Counts) {
			s.Stage = search.stage
		}
	}
	slices.Sort(s.Counts)
	if total > 0 {
		const searchShare = 0.98 // the rest is for validation and diagnostics
		s.ShareDone = max(s.ShareDone, searchShare*done/total)
		p.snapshot.ShareDone = s.ShareDone
	}
	return s
}

// shareDone approaches 1 without reaching it, since a search goes on for as long as its runs disagree.
func (s *searchProgress) shareDone() float64 {
	if s.restartsDone == s.restarts {
		return 1
	}
	return s.work / (s.work + s.expectedWork)
}

// add announces a search that is still to begin. A refit replaces the one announced before, whose count was a guess.
func (p *Progress) add(s *searchProgress) *searchProgress {
	p.mu.Lock()
	defer p.mu.Unlock()
	s.fit = p
	p.searches = append(slices.DeleteFunc(p.searches, func(old *searchProgress) bool { return old.refit && s.refit }), s)
	return s
}

// expectReplicates announces those of a stage, and the work of each.
func (p *Progress) expectReplicates(stage Stage, count int, work float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.workPerReplicate == nil {
		p.workPerReplicate = map[Stage]float64{}
	}
	p.workPerReplicate[stage] = work
	p.snapshot.ReplicatesTotal += count
	p.toResample += float64(count) * work
}

func (p *Progress) addReplicates(stage Stage, count int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.snapshot.ReplicatesDone += count
	p.resampled += float64(count) * p.workPerReplicate[stage]
}

// enter sets the stage of a fit outside the search of its training data.
func (p *Progress) enter(stage Stage) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.snapshot.Stage = stage
}

func (s *searchProgress) enter(stage Stage) {
	s.fit.mu.Lock()
	defer s.fit.mu.Unlock()
	s.stage = stage
}

// addPasses records the passes that a run has just made.
func (s *searchProgress) addPasses(passes, fallbacks int, r *run) {
	p := s.fit
	p.mu.Lock()
	defer p.mu.Unlock()
	p.snapshot.Iterations += passes
	p.snapshot.LogSpaceFallbacks += fallbacks
	s.work += float64(passes) * r.search.passCost(s.states)
	if r.search.subsampleRows > 0 {
		return
	}
	if r.stop != "" { // the last restart is done only when no further attempt is needed
		s.restartsDone = min(s.restartsDone+1, s.restarts-1)
	}
	if merit := r.logLikelihood - r.penalty; len(r.history) > 0 && !s.refit && (!p.hasBest || merit >= p.bestMerit) {
		p.snapshot.BestLogLikelihood, p.bestMerit, p.hasBest = r.logLikelihood, merit, true
	}
}

func (s *searchProgress) finish() {
	s.fit.mu.Lock()
	defer s.fit.mu.Unlock()
	s.stage, s.restartsDone = "", s.restarts
}
