package fit

import (
	"math"
	"sync"
)

// Snapshot is how far a fit has come.
type Snapshot struct {
	Iterations                  int // E-steps, of all starts
	RestartsDone, RestartsTotal int
	LogSpaceFallbacks           int
	BestLogLikelihood           float64 // −Inf until there is one
}

// Progress is written by a fit, and may be read while it runs.
type Progress struct {
	mu       sync.Mutex
	snapshot Snapshot
	hasBest  bool
}

// Snapshot returns the progress so far.
func (p *Progress) Snapshot() Snapshot {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := p.snapshot
	if !p.hasBest {
		s.BestLogLikelihood = math.Inf(-1)
	}
	return s
}

func (p *Progress) addPasses(passes, fallbacks int, r *run) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.snapshot.Iterations += passes
	p.snapshot.LogSpaceFallbacks += fallbacks
	if r.sound() && (!p.hasBest || r.logLikelihood > p.snapshot.BestLogLikelihood) {
		p.snapshot.BestLogLikelihood, p.hasBest = r.logLikelihood, true
	}
}

func (p *Progress) addRestarts(done, total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.snapshot.RestartsDone += done
	p.snapshot.RestartsTotal += total
}
