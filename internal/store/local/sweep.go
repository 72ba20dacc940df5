package local

import (
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/store/record"
)

const sweepInterval = 5 * time.Second

func (b *Backend) sweepRegularly() {
	for {
		select {
		case <-b.life.Done():
			return
		case now := <-time.After(sweepInterval):
			b.sweep(now)
		}
	}
}

// sweep removes what has expired. What it cannot remove now is left to the next sweep.
func (b *Backend) sweep(now time.Time) {
	for batch := range slices.Chunk(b.models.all(func(m *heldModel) bool { return m.Expired(now) }), deletionsPerCommit) {
		if b.deleteExpired(batch) != nil {
			break
		}
	}
	b.sweepJobs(now)
}

// deleteExpired looks the models up again, since they may have been renamed or deleted after they were listed.
func (b *Backend) deleteExpired(listed []*heldModel) error {
	b.names.Lock()
	defer b.names.Unlock()
	var current []*heldModel
	for _, m := range listed {
		if m, found := b.models.get(m.ID); found {
			current = append(current, m)
		}
	}
	return b.deleteModels(current)
}

func (b *Backend) sweepJobs(now time.Time) {
	old, _ := b.deleteRecords(jobsBucket, b.oldJobs(now))
	b.mutex.Lock()
	defer b.mutex.Unlock()
	for _, t := range b.jobs.remove(old) {
		b.hold(t.owner, held{jobs: -t.bytes})
		if b.keys[t.key()] == t {
			delete(b.keys, t.key())
		}
	}
}

// oldJobs lists the jobs that ended too long ago, or before others of their owner that are too many or too large.
// An owner's last job is never too large.
func (b *Backend) oldJobs(now time.Time) (old []uuid.UUID) {
	type endedJob struct {
		*record.Job // which no longer changes
		bytes       int
	}
	var ended []endedJob
	b.mutex.Lock()
	for _, t := range b.jobs.all(func(t *task) bool { return t.state.Ended() || t.lost.Load() }) {
		if t.state.Ended() {
			ended = append(ended, endedJob{&t.state, t.bytes})
		} else if now.Sub(t.state.Created) > sweepInterval { // its submitter has had time to read it
			old = append(old, t.state.ID)
		}
	}
	b.mutex.Unlock()
	slices.SortFunc(ended, func(x, y endedJob) int { return y.Finished.Compare(x.Finished) })
	room := b.jobRoom() - b.jobRoom()/16 // so that the next job to end need not sweep again
	counts, bytes := map[string]int{}, map[string]int{}
	for _, j := range ended {
		counts[j.Owner]++
		bytes[j.Owner] += j.bytes
		tooMany, tooLarge := !job.Within(counts[j.Owner], b.config.Share(b.config.Kept)), counts[j.Owner] > 1 && bytes[j.Owner] > room
		if tooMany || tooLarge || b.config.KeptFor > 0 && now.Sub(j.Finished) >= b.config.KeptFor {
			old = append(old, j.ID)
		}
	}
	return old
}
