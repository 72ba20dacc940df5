package local

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/hmmd/hmmd/internal/budget"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/store/boltfile"
	"github.com/hmmd/hmmd/internal/store/record"
)

// What cannot be read back stays in memory: the summaries of records, and the whole of them if there is no file.
// It takes up to half of the budget. A new model beyond its part is refused, and old jobs give way within theirs.
const (
	modelEighths = 3
	jobEighths   = 1

	rowBytes = 192 // for a record's place in its table and among the keys, and a job's channel
)

// held is the memory that one owner's records take.
type held struct{ models, jobs int }

// hold needs the mutex, as does modelFits.
func (b *Backend) hold(owner string, change held) {
	b.held[owner] = held{b.held[owner].models + change.models, b.held[owner].jobs + change.jobs}
	b.heldBytes.Add(int64(change.models + change.jobs))
}

func (b *Backend) modelFits(owner string, bytes int) bool {
	room, total := b.config.Memory.Total()/8*modelEighths, 0
	for _, each := range b.held {
		total += each.models
	}
	return b.held[owner].models+bytes <= b.config.Share(room) && total+bytes <= room
}

// jobRoom is the memory for each owner's ended jobs.
func (b *Backend) jobRoom() int { return b.config.Share(b.config.Memory.Total() / 8 * jobEighths) }

// trimJobs makes an owner's old jobs give way, without waiting for the next sweep.
func (b *Backend) trimJobs(owner string) {
	b.mutex.Lock()
	full := b.held[owner].jobs > b.jobRoom()
	b.mutex.Unlock()
	if full {
		b.sweepJobs(time.Now())
	}
}

// chargeResult counts the result of a deleted model's job, if that is in memory. Until now it counted as part of the model.
func (b *Backend) chargeResult(m *heldModel) {
	t, found := b.jobs.get(m.JobID)
	if m.whole == nil || !found {
		return
	}
	bytes := budget.SizeOf(m.whole.Result) - budget.SizeOf(m.whole.Result.Path)
	b.mutex.Lock()
	if kept, _ := b.jobs.get(m.JobID); kept == t && t.state.Result != nil {
		t.bytes += bytes
		b.hold(t.owner, held{jobs: bytes})
	}
	b.mutex.Unlock()
	b.trimJobs(t.owner)
}

// readModel returns a model from the cache, or else from the file. Callers who ask at once share one reading.
func (b *Backend) readModel(ctx context.Context, id uuid.UUID) (job.Model, error) {
	if m, found := b.cache.Get(id); found {
		return *m, nil
	}
	read, err, _ := b.reading.Do(string(id[:]), func() (any, error) {
		m, err := readRecord(ctx, b, modelsBucket, id, record.DecodeModelWithin, job.ErrNoModel)
		if err == nil {
			b.cache.Add(id, &m, m.Bytes)
		}
		return m, err
	})
	if (errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)) && ctx.Err() == nil {
		return b.readModel(ctx, id) // the caller who was reading has left
	}
	return read.(job.Model), err
}

// withResult returns a job as it stands. Once it has ended, its results may be only in the file.
func (b *Backend) withResult(ctx context.Context, t *task) (job.Job, error) {
	state := b.snapshot(t)
	if !state.HasResults() || state.Result != nil || state.Groups != nil {
		return state.Job, nil
	}
	state, err := readRecord(ctx, b, jobsBucket, state.ID, record.DecodeJobWithin, job.ErrNoJob)
	return state.Job, err
}

// readRecord decodes a record within the budget. It may have been removed since it was looked up.
func readRecord[T any](ctx context.Context, b *Backend, bucket boltfile.Bucket, id uuid.UUID, decode func([]byte, *budget.Reservation) (record.Unbuilt[T], error), missing error) (T, error) {
	// Nothing waits or builds inside the transaction, which would hold up writers.
	return record.Read(ctx, b.reader, func(maxBytes int, memory *budget.Reservation) (unbuilt record.Unbuilt[T], _ error) {
		found, err := b.file.Read(bucket, id[:], func(encoded []byte) (err error) {
			if len(encoded) > maxBytes {
				return record.ErrLarge
			}
			unbuilt, err = decode(encoded, memory)
			return err
		})
		if err == nil && !found {
			err = missing
		}
		return unbuilt, err
	})
}
