package local

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/uuid"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/store/boltfile"
	"github.com/hmmd/hmmd/internal/store/record"
)

// Open returns a Backend that keeps its records in a folder, and resumes the jobs that are unfinished there.
// If it fails, the file is as it was.
func Open(folder string, config Config) (*Backend, error) {
	b, path := newBackend(config), filepath.Join(folder, FileName)
	var err error
	b.file, err = boltfile.Open(path, record.Format)
	if err == nil {
		err = b.load()
		if err != nil {
			_ = b.file.Close() // nothing was written
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w", path, err)
	}
	b.sweeping.Go(b.sweepRegularly)
	return b, nil
}

func (b *Backend) load() error {
	if err := b.loadModels(); err != nil {
		return err
	}
	if err := b.file.Each(jobsBucket, b.orPassOver(b.loadJob)); err != nil {
		return err
	}
	if err := b.dropStrayInputs(); err != nil {
		return err
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	unfinished := b.jobs.all(func(t *task) bool { return !t.state.Ended() })
	b.queue.restore(unfinished)
	for _, t := range unfinished {
		b.launch(t, &work{release: func() {}})
	}
	return nil
}

func inRecord(id []byte, cause error) error { return fmt.Errorf("record %x: %w", id, cause) }

// orPassOver leaves in the file a record of which not even a summary can be read, and goes on without it.
func (b *Backend) orPassOver(load func(id, encoded []byte) error) func(id, encoded []byte) error {
	return func(id, encoded []byte) error {
		if err := load(id, encoded); err != nil && b.config.OnUnreadable != nil {
			b.config.OnUnreadable(inRecord(id, err))
		}
		return nil
	}
}

func (b *Backend) loadModels() error {
	namingOf, err := loadNamings(b.file)
	if err != nil {
		return err
	}
	return b.file.Each(modelsBucket, b.orPassOver(func(id, encoded []byte) error {
		summary, err := record.DecodeModelSummary(encoded)
		if err == nil {
			summary.Naming, summary.Version, err = namingOf(summary.ID)
		}
		if err != nil || !bytes.Equal(id, summary.ID[:]) {
			return cmp.Or(err, job.ErrUnreadable)
		}
		m := newHeldModel(summary, nil, len(encoded))
		b.models.add(m.ID, m)
		b.named.replace(nil, m)
		b.count(m, 1)
		return nil
	}))
}

func (b *Backend) loadJob(id, encoded []byte) error {
	state, err := record.DecodeJobSummary(encoded)
	if err != nil || !bytes.Equal(id, state.ID[:]) {
		return cmp.Or(err, job.ErrUnreadable)
	}
	if !state.Ended() {
		_, err = record.DecodeJob(encoded)
	}
	if err != nil {
		state.End(record.BuildHere, nil, err) // in memory only, so that the version that wrote it can still run it
	}
	t := newTask(state)
	t.stored.Store(true)
	if state.Ended() {
		close(t.done)
		b.keep(state, t.done)
	} else {
		b.index(t)
	}
	return nil
}

// dropStrayInputs removes the parts of inputs that a crash cut short.
func (b *Backend) dropStrayInputs() error {
	var ids, stray []uuid.UUID
	err := b.file.Each(inputsBucket, func(key, _ []byte) error {
		ids = slices.Compact(append(ids, uuid.UUID(key)))
		return nil
	})
	for _, id := range ids {
		if found, err := b.file.Read(jobsBucket, id[:], func([]byte) error { return nil }); err == nil && !found {
			stray = append(stray, id)
		}
	}
	if err == nil {
		_, _ = b.deleteRecords(inputsBucket, stray) // a full disk must not keep the models from being served
	}
	return err
}

// reload reads the input of a resumed job whose turn has come. It counts a try
// first, which a clean stop takes back, so only crashes add up.
func (b *Backend) reload(worker *pool.Worker, t *task, w *work) error {
	state := b.snapshot(t)
	if state.Tries >= job.MaxTries {
		return fault.Errorf(job.Crashed, "the service died each of the %d times that it resumed this job, which may need more memory than there is", state.Tries)
	}
	b.setTries(t, state.Tries+1)
	fits, err := record.ReadFits(func(number int) ([]byte, error) {
		worker.Poll()
		return b.file.ReadChunk(inputsBucket, state.ID[:], number)
	})
	if err != nil {
		return err
	}
	if b.config.Reserve != nil {
		w.release = b.config.Reserve(fits.DataBytes() + fits.Memory(b.config.Pool.Size(), false))
	}
	w.plan, err = job.NewPlan(worker, fits)
	return err
}

// setAside leaves an interrupted job to the next process, with the tries that it had before this run.
func (b *Backend) setAside(t *task, tries int) {
	if b.store(t) == nil && b.snapshot(t).Tries != tries {
		b.setTries(t, tries)
	}
}

func (b *Backend) setTries(t *task, tries int) {
	b.mutex.Lock()
	t.state.Tries = tries
	b.mutex.Unlock()
	_ = b.commit(putJob(b.snapshot(t))) // a wrong count is better than a job that does not run
}

// EachModel visits the models in a data folder that no process is serving. It changes no record, and resumes no job.
func EachModel(folder string, visit func(job.Model) error) error {
	path := filepath.Join(folder, FileName)
	if _, err := os.Stat(path); err != nil { // or else it would be made
		return err
	}
	file, err := boltfile.Open(path, record.Format)
	if err != nil {
		return fmt.Errorf("cannot open %s: %w", path, err)
	}
	defer file.Close()
	namingOf, err := loadNamings(file)
	if err != nil {
		return err
	}
	return file.Each(modelsBucket, func(id, encoded []byte) error {
		m, err := record.DecodeModel(encoded)
		if err == nil {
			m.Naming, m.Version, err = namingOf(m.ID)
		}
		if err != nil {
			return inRecord(id, err)
		}
		return visit(m)
	})
}
