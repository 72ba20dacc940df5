package local

import (
	"math"
	"slices"
	"time"

	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/series"
)

// queue decides when jobs start. The pool shares its time fairly among started jobs, but each holds working
// memory, so only a few of each size class start at once. A job therefore waits only for jobs of about its own size.
type queue struct {
	slots, room      int
	started, waiting []*task
}

// sizeClass groups jobs whose work on the counts that they ask for is, at most, within a factor of 32.
func sizeClass(data *series.Data, o fit.Options) int {
	counts := append([]int{o.States}, o.StateRange...)
	slices.Sort(counts)
	pass := 0.0
	for _, states := range slices.Compact(counts) {
		pass += float64(data.Len()) * float64(states) * float64(states+len(data.Columns))
	}
	passes := float64(max(o.Restarts, 10)) * float64(max(o.MaxIterations, 1))
	return int(math.Log2(pass*passes) / 5)
}

// add starts t, or queues it, or reports that there is no room.
func (q *queue) add(t *task) bool {
	peers := 0
	for _, other := range q.started {
		if other.class == t.class {
			peers++
		}
	}
	switch {
	case peers < q.slots:
		q.start(t)
	case len(q.waiting) < q.room:
		q.waiting = append(q.waiting, t)
	default:
		return false
	}
	return true
}

// remove forgets t. Its slot, if it had one, goes to the job of its class that has waited longest.
func (q *queue) remove(t *task) {
	if at := slices.Index(q.waiting, t); at >= 0 {
		q.waiting = slices.Delete(q.waiting, at, at+1)
		return
	}
	q.started = slices.DeleteFunc(q.started, func(other *task) bool { return other == t })
	if at := slices.IndexFunc(q.waiting, func(other *task) bool { return other.class == t.class }); at >= 0 {
		q.start(q.waiting[at])
		q.waiting = slices.Delete(q.waiting, at, at+1)
	}
}

func (q *queue) start(t *task) {
	q.started = append(q.started, t)
	t.record.Status, t.record.Started = job.Running, time.Now()
	close(t.started)
}
