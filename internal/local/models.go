package local

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/hmmd/hmmd/internal/boltfile"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/hmm"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/record"
)

type model struct {
	job.Model
	bytes int // of its stored form
}

func (m model) expired(now time.Time) bool { return !m.Expires.IsZero() && !now.Before(m.Expires) }

func (m model) visibleTo(owner string) bool { return m.Owner == owner && !m.expired(time.Now()) }

// newModel gives a model its id and times, and returns the change that stores it.
func newModel(m job.Model, lifetime time.Duration) (model, boltfile.Change, error) {
	if m.ID, m.Created = job.NewID(), time.Now(); lifetime > 0 {
		m.Expires = m.Created.Add(lifetime)
	}
	encoded, err := record.EncodeModel(m)
	return model{m, len(encoded)}, boltfile.Put(modelsBucket, m.ID[:], encoded), err
}

// usage is what counts against the caps. An unfinished job counts as one model of no size,
// so that a job that was accepted always has room for its model.
type usage struct{ models, bytes int }

// use, like totalUsage and hasRoom, needs the mutex.
func (b *Backend) use(owner string, models, bytes int) {
	b.usage[owner] = usage{b.usage[owner].models + models, b.usage[owner].bytes + bytes}
}

func (b *Backend) totalUsage() (total usage) {
	for _, each := range b.usage {
		total = usage{total.models + each.models, total.bytes + each.bytes}
	}
	return total
}

// hasRoom checks the total too, which includes the models of owners whose keys are gone.
func (b *Backend) hasRoom(owner string, bytes int) bool {
	c, own, total := &b.config, b.usage[owner], b.totalUsage()
	return within(own.models+1, c.share(c.Models)) && within(own.bytes+bytes, c.share(c.ModelBytes)) &&
		within(total.models+1, c.Models) && within(total.bytes+bytes, c.ModelBytes)
}

func (b *Backend) reserve(m model) bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	fits := b.hasRoom(m.Owner, m.bytes)
	if fits {
		b.use(m.Owner, 1, m.bytes)
	}
	return fits
}

func (b *Backend) refund(owner string, bytes int) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.use(owner, -1, -bytes)
}

// AddModel implements job.Backend.
func (b *Backend) AddModel(ctx context.Context, parameters *hmm.Model, warnings []fault.Warning, lifetime time.Duration) (job.Model, error) {
	m, put, err := newModel(job.Model{Owner: job.Owner(ctx), HMM: parameters, Warnings: warnings}, lifetime)
	if err != nil {
		return job.Model{}, err
	}
	if !b.reserve(m) {
		return job.Model{}, job.ErrModelsFull
	}
	if err := b.commit(put); err != nil {
		b.refund(m.Owner, m.bytes)
		return job.Model{}, err
	}
	b.models.add(m.ID, m)
	return m.Model, nil
}

// Model implements job.Backend.
func (b *Backend) Model(ctx context.Context, id uuid.UUID) (job.Model, error) {
	m, found := b.models.get(id)
	if !found || !m.visibleTo(job.Owner(ctx)) {
		return job.Model{}, job.ErrNoModel
	}
	return m.Model, nil
}

// Models implements job.Backend.
func (b *Backend) Models(ctx context.Context, page job.Page) (models []job.Model, _ error) {
	owner := job.Owner(ctx)
	for _, m := range b.models.page(page, func(m model) bool { return m.visibleTo(owner) }) {
		models = append(models, m.Model)
	}
	return models, nil
}

// DeleteModel implements job.Backend.
func (b *Backend) DeleteModel(ctx context.Context, id uuid.UUID) error {
	if _, err := b.Model(ctx, id); err != nil {
		return err
	}
	return b.deleteModels(id)
}

func (b *Backend) deleteModels(ids ...uuid.UUID) error {
	if err := b.commit(deletions(modelsBucket, ids)...); err != nil {
		return err
	}
	for _, m := range b.models.remove(ids) {
		b.refund(m.Owner, m.bytes)
	}
	return nil
}
