package job

import (
	"math"
	"sync"

	"github.com/hmmd/hmmd/internal/fit"
)

// Progress is written by Plan.Run, and may be read while that runs.
type Progress struct {
	whole fit.Progress // of a fit to all the data

	mutex     sync.Mutex
	running   map[*fit.Progress]float64 // the cost of each group that is being fitted; nil unless there are groups
	ended     fit.Snapshot              // the sum over those that have ended
	totalCost float64
	shareDone float64 // the most that has been reported, which rounding must not undo
}

// Snapshot returns the progress so far. That of groups is the sum over those that have begun.
func (p *Progress) Snapshot() fit.Snapshot {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.running == nil {
		return p.whole.Snapshot()
	}
	total := p.ended
	for group, cost := range p.running {
		add(&total, group.Snapshot(), cost/p.totalCost)
	}
	p.shareDone = min(max(p.shareDone, total.ShareDone), 1)
	total.ShareDone = p.shareDone
	return total
}

func add(total *fit.Snapshot, group fit.Snapshot, weight float64) {
	total.ShareDone += weight * group.ShareDone
	total.Iterations += group.Iterations
	total.RestartsDone += group.RestartsDone
	total.RestartsTotal += group.RestartsTotal
	total.ReplicatesDone += group.ReplicatesDone
	total.ReplicatesTotal += group.ReplicatesTotal
	total.LogSpaceFallbacks += group.LogSpaceFallbacks
}

// beginGroups takes the number of groups that have an error already, and the cost of the rest.
func (p *Progress) beginGroups(refused int, cost float64) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.running, p.totalCost = map[*fit.Progress]float64{}, cost
	p.ended = fit.Snapshot{Stage: fit.Searching, BestLogLikelihood: math.Inf(-1), GroupsDone: refused}
}

func (p *Progress) beginGroup(cost float64) *fit.Progress {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	group := new(fit.Progress)
	p.running[group] = cost
	return group
}

func (p *Progress) endGroup(group *fit.Progress) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	last := group.Snapshot()
	last.ShareDone = 1
	add(&p.ended, last, p.running[group]/p.totalCost)
	p.ended.GroupsDone++
	delete(p.running, group)
}
