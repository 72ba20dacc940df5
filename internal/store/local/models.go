package local

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/hmmd/hmmd/internal/budget"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/store/boltfile"
	"github.com/hmmd/hmmd/internal/store/record"
)

// heldModel is what stays in memory of a model. It never changes.
type heldModel struct {
	job.ModelSummary
	whole              *job.Model // nil if it is in the file
	storedBytes, bytes int
}

func newHeldModel(summary job.ModelSummary, whole *job.Model, storedBytes int) *heldModel {
	m := &heldModel{ModelSummary: summary, storedBytes: storedBytes}
	m.bytes = rowBytes + budget.SizeOf(m)
	for range m.entries {
		m.bytes += rowBytes
	}
	if whole != nil {
		m.whole = whole
		m.bytes += whole.Bytes
	}
	return m
}

// toHold returns what stays in memory of a new model.
func (b *Backend) toHold(m *record.Made) *heldModel {
	if b.file == nil {
		return newHeldModel(m.Summary(), new(m.Model), len(m.Encoded))
	}
	return newHeldModel(m.Summary(), nil, len(m.Encoded))
}

// storeModels numbers some models, of which no two share a name, and stores them whatever the caps on room. The same commit
// deletes the versions that they displace, and makes the changes of alongside, which is called once the versions are set.
// Then the models become visible, and done is called, under one hold of the mutex.
func (b *Backend) storeModels(models []*record.Made, alongside func() []boltfile.Change, done func()) error {
	if slices.ContainsFunc(models, func(m *record.Made) bool { return m.Name != "" || len(m.Tags) > 0 }) {
		b.names.Lock()
		defer b.names.Unlock()
	}
	var added, displaced []*heldModel
	var changes []boltfile.Change
	for _, m := range models {
		if m.Supersedes != uuid.Nil {
			if newest := b.versions(m.Owner, m.Name, 1); len(newest) == 0 || newest[0].ID != m.Supersedes {
				return job.ErrSuperseded
			}
		}
		m.Version = b.nextVersion(m.Owner, m.Name)
		held := b.toHold(m)
		added, displaced = append(added, held), append(displaced, b.displaced(m.Owner, m.Name)...)
		changes = append(changes, boltfile.Put(modelsBucket, m.ID[:], m.Encoded), putNaming(held))
	}
	if err := b.commit(slices.Concat(changes, deletions(displaced), alongside())...); err != nil {
		return err
	}
	b.mutex.Lock()
	done()
	for i, held := range added {
		if held.whole == nil {
			b.cache.Add(held.ID, new(models[i].Model), models[i].Bytes) // it is likely to be used soon
		}
		b.count(held, 1)
		b.models.add(held.ID, held)
	}
	b.named.replace(displaced, added...)
	b.mutex.Unlock()
	b.forget(displaced)
	return nil
}

// use, like count, totalUsage and hasRoom, needs the mutex.
func (b *Backend) use(owner string, models, bytes int) {
	b.usage[owner] = job.Usage{Models: b.usage[owner].Models + models, Bytes: b.usage[owner].Bytes + bytes}
}

// count adds a model to its owner's usage if sign is 1, and takes it away if that is −1.
func (b *Backend) count(m *heldModel, sign int) {
	b.use(m.Owner, sign, sign*m.storedBytes)
	b.hold(m.Owner, held{models: sign * m.bytes})
}

func (b *Backend) totalUsage() (total job.Usage) {
	for _, each := range b.usage {
		total = job.Usage{Models: total.Models + each.Models, Bytes: total.Bytes + each.Bytes}
	}
	return total
}

// hasRoom reports whether an owner may add some models, which take some memory. It allows for the old versions of
// their names that they would take the place of.
func (b *Backend) hasRoom(owner string, more job.Usage, bytes int, names ...string) bool {
	for _, name := range names {
		for _, m := range b.displaced(owner, name) {
			more, bytes = job.Usage{Models: more.Models - 1, Bytes: more.Bytes - m.storedBytes}, bytes-m.bytes
		}
	}
	return b.config.HasRoom(b.usage[owner], b.totalUsage(), more) && b.modelFits(owner, bytes)
}

func (b *Backend) reserve(m *heldModel) bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	fits := b.hasRoom(m.Owner, job.Usage{Models: 1, Bytes: m.storedBytes}, m.bytes, m.Name)
	if fits {
		b.count(m, 1)
	}
	return fits
}

func (b *Backend) refund(m *heldModel) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.count(m, -1)
}

func (b *Backend) AddModel(ctx context.Context, given job.Model, lifetime time.Duration) (job.Model, error) {
	given.Owner = job.Owner(ctx)
	made, encoded, err := record.NewModel(record.BuildOn(ctx, b.config.Pool), given, lifetime)
	if err != nil {
		return job.Model{}, err
	}
	m := &record.Made{Model: made, Encoded: encoded}
	reserved := b.toHold(m)
	if !b.reserve(reserved) {
		return job.Model{}, job.ErrModelsFull
	}
	if err := b.storeModels([]*record.Made{m}, func() []boltfile.Change { return nil }, func() { b.count(reserved, -1) }); err != nil {
		b.refund(reserved)
		return job.Model{}, err
	}
	return m.Model, nil
}

func (b *Backend) findModel(ctx context.Context, id uuid.UUID) (*heldModel, error) {
	m, found := b.models.get(id)
	if !found || !m.VisibleTo(job.Owner(ctx)) {
		return nil, job.ErrNoModel
	}
	return m, nil
}

func (b *Backend) Model(ctx context.Context, id uuid.UUID) (m job.Model, _ error) {
	held, err := b.findModel(ctx, id)
	if err != nil {
		return m, err
	}
	if held.whole != nil {
		m = *held.whole
	} else {
		m, err = b.readModel(ctx, id)
	}
	if errors.Is(err, job.ErrNoModel) {
		b.awaitNames() // it has left the file, and must not be listed once this call says so
	}
	m.Naming, m.Version = held.Naming, held.Version
	return m, err
}

// awaitNames returns once any deletion that is under way is visible.
func (b *Backend) awaitNames() {
	b.names.Lock()
	defer b.names.Unlock()
}

func (b *Backend) Models(ctx context.Context, page job.Page) (models []job.ModelSummary, _ error) {
	owner := job.Owner(ctx)
	wanted := func(m *heldModel) bool {
		return m.VisibleTo(owner) && (page.Tag == "" || slices.Contains(m.Tags, page.Tag))
	}
	var found []*heldModel
	if page.Name == "" && page.Tag == "" {
		found = b.models.page(page, wanted)
	} else {
		found = b.named.page(owner, page, wanted)
	}
	for _, m := range found {
		models = append(models, m.ModelSummary)
	}
	return models, nil
}

func (b *Backend) DeleteModel(ctx context.Context, id uuid.UUID) error {
	b.names.Lock()
	defer b.names.Unlock()
	m, err := b.findModel(ctx, id)
	if err != nil {
		return err
	}
	return b.deleteModels([]*heldModel{m})
}

// deleteModels needs the lock on names, under which the models were found.
func (b *Backend) deleteModels(models []*heldModel) error {
	if err := b.commit(deletions(models)...); err != nil {
		return err
	}
	b.named.replace(models)
	b.forget(models)
	return nil
}

func deletions(models []*heldModel) (changes []boltfile.Change) {
	for _, m := range models {
		changes = append(changes, boltfile.Delete(modelsBucket, m.ID[:]), boltfile.Delete(namesBucket, m.ID[:]))
	}
	return changes
}

// forget drops from memory some models that have left the file and the index.
func (b *Backend) forget(models []*heldModel) {
	var ids []uuid.UUID
	for _, m := range models {
		ids = append(ids, m.ID)
	}
	for _, m := range b.models.remove(ids) {
		b.cache.Remove(m.ID)
		b.refund(m)
		b.chargeResult(m)
	}
}
