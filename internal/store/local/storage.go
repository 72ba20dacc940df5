package local

import (
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/store/boltfile"
	"github.com/hmmd/hmmd/internal/store/record"
)

// FileName is the name of the file in a data folder.
const FileName = "hmmd.db"

// Each is keyed by id.
const (
	modelsBucket boltfile.Bucket = "models"
	namesBucket  boltfile.Bucket = "names" // of the models that have a name or tags
	jobsBucket   boltfile.Bucket = "jobs"
	inputsBucket boltfile.Bucket = "inputs" // of unfinished jobs
)

func (b *Backend) commit(changes ...boltfile.Change) error {
	if b.file == nil || len(changes) == 0 {
		return nil
	}
	return b.storageError(b.file.Commit(changes...))
}

func (b *Backend) storageError(cause error) error {
	if cause == nil {
		return nil
	}
	if b.config.OnStorageError != nil {
		b.config.OnStorageError(cause)
	}
	return fmt.Errorf("%w: %w", job.ErrStorage, cause)
}

func putJob(state record.Job) boltfile.Change {
	encoded, err := record.EncodeJob(state)
	if err != nil {
		return boltfile.Fail(err)
	}
	return boltfile.Put(jobsBucket, state.ID[:], encoded)
}

const deletionsPerCommit = 64 // which bounds the pages that one commit holds

// deleteRecords returns the ids that it did delete, which are all of them unless there is an error.
func (b *Backend) deleteRecords(bucket boltfile.Bucket, ids []uuid.UUID) (deleted []uuid.UUID, _ error) {
	for batch := range slices.Chunk(ids, deletionsPerCommit) {
		var changes []boltfile.Change
		for _, id := range batch {
			changes = append(changes, boltfile.Delete(bucket, id[:]))
		}
		if err := b.commit(changes...); err != nil {
			return deleted, err
		}
		deleted = append(deleted, batch...)
	}
	return deleted, nil
}

// store makes sure that a job is in the file, before its id is given out. Only now is the input of an
// unfinished one written. If that fails the job is lost: nobody has its id, so nobody is waiting for its model.
func (b *Backend) store(t *task) error {
	if b.file == nil || t.stored.Load() {
		return nil
	}
	t.writing.Lock()
	defer t.writing.Unlock()
	switch {
	case t.stored.Load():
		return nil
	case t.lost.Load():
		return job.ErrStorage
	}
	state := b.snapshot(t)
	input := b.file.NewWriter(inputsBucket, state.ID[:])
	err := record.WriteFits(input, t.input)
	if err == nil {
		err = input.Commit(putJob(state))
	}
	if err != nil {
		t.lost.Store(true)
		t.cancel()
		_ = b.file.Commit(boltfile.Delete(inputsBucket, state.ID[:])) // or else the next Open does it
	}
	t.stored.Store(err == nil)
	return b.storageError(err)
}
