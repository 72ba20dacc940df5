package local

import (
	"context"
	"math"

	"github.com/google/uuid"

	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/store/boltfile"
	"github.com/hmmd/hmmd/internal/store/record"
)

// versions lists up to a number of a name's versions that have not expired, from the newest.
func (b *Backend) versions(owner, name string, limit int) []*heldModel {
	return b.named.page(owner, job.Page{Name: name, Limit: limit}, func(m *heldModel) bool { return m.VisibleTo(owner) })
}

// nextVersion needs the lock on names. A version that has expired keeps its number until it is swept.
func (b *Backend) nextVersion(owner, name string) int {
	if name == "" {
		return 0
	}
	highest := b.named.page(owner, job.Page{Name: name, Limit: 1}, func(*heldModel) bool { return true })
	if len(highest) == 0 {
		return 1
	}
	return highest[0].Version + 1
}

// displaced lists the versions that one more would put beyond the cap.
func (b *Backend) displaced(owner, name string) []*heldModel {
	if name == "" || b.config.Versions == 0 {
		return nil
	}
	versions := b.versions(owner, name, math.MaxInt)
	return versions[min(len(versions), b.config.Versions-1):]
}

func putNaming(m *heldModel) boltfile.Change {
	if m.Name == "" && len(m.Tags) == 0 {
		return boltfile.Delete(namesBucket, m.ID[:])
	}
	encoded, err := record.EncodeNaming(m.Naming, m.Version)
	if err != nil {
		return boltfile.Fail(err)
	}
	return boltfile.Put(namesBucket, m.ID[:], encoded)
}

// loadNamings returns a function that gives the name, tags and version of any model in a file.
func loadNamings(file *boltfile.File) (find func(uuid.UUID) (job.Naming, int, error), _ error) {
	type decoded struct {
		naming  job.Naming
		version int
		err     error
	}
	all := map[uuid.UUID]decoded{}
	err := file.Each(namesBucket, func(id, encoded []byte) error {
		naming, version, err := record.DecodeNaming(encoded)
		all[uuid.UUID(id)] = decoded{naming, version, err}
		return nil
	})
	return func(id uuid.UUID) (job.Naming, int, error) { return all[id].naming, all[id].version, all[id].err }, err
}

func (b *Backend) RenameModel(ctx context.Context, id uuid.UUID, change job.Renaming) (job.ModelSummary, error) {
	b.names.Lock()
	defer b.names.Unlock()
	old, err := b.findModel(ctx, id)
	if err != nil {
		return job.ModelSummary{}, err
	}
	summary := old.ModelSummary
	summary.Naming = change.Apply(old.Naming)
	var displaced []*heldModel
	if summary.Name != old.Name {
		summary.Version, displaced = b.nextVersion(old.Owner, summary.Name), b.displaced(old.Owner, summary.Name)
	}
	m := newHeldModel(summary, old.whole, old.storedBytes)
	b.mutex.Lock()
	fits := m.bytes <= old.bytes || b.modelFits(m.Owner, m.bytes-old.bytes)
	b.mutex.Unlock()
	if !fits {
		return job.ModelSummary{}, job.ErrModelsFull
	}
	if err := b.commit(append(deletions(displaced), putNaming(m))...); err != nil {
		return job.ModelSummary{}, err
	}
	b.mutex.Lock()
	b.count(old, -1)
	b.count(m, 1)
	b.mutex.Unlock()
	b.models.add(id, m)
	b.named.replace(append(displaced, old), m)
	b.forget(displaced)
	return summary, nil
}

func (b *Backend) DeleteVersions(ctx context.Context, name string) error {
	b.names.Lock()
	defer b.names.Unlock()
	versions := b.versions(job.Owner(ctx), name, math.MaxInt)
	if len(versions) == 0 {
		return job.ErrNoName
	}
	return b.deleteModels(versions) // in one commit, so that the name never falls back to an old version
}
