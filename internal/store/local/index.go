package local

import (
	"encoding/binary"
	"sync"

	"github.com/google/uuid"

	"github.com/hmmd/hmmd/internal/job"
)

// modelIndex finds models by name and by tag. It is safe for concurrent use.
type modelIndex struct {
	mutex  sync.RWMutex
	tables map[indexKey]*table[*heldModel] // none is empty
}

// indexKey has either a name or a tag.
type indexKey struct{ owner, name, tag string }

// versionKey takes the place of an id in a name's table, which is so in the order of the versions.
func versionKey(version int) (key uuid.UUID) {
	binary.BigEndian.PutUint64(key[:], uint64(version))
	return key
}

// entries visits the tables that a model belongs in, with its key in each.
func (m *heldModel) entries(yield func(indexKey, uuid.UUID) bool) {
	more := m.Name == "" || yield(indexKey{owner: m.Owner, name: m.Name}, versionKey(m.Version))
	for _, tag := range m.Tags {
		more = more && yield(indexKey{owner: m.Owner, tag: tag}, m.ID)
	}
}

// replace removes some models and adds others, in one step for any reader.
func (x *modelIndex) replace(removed []*heldModel, added ...*heldModel) {
	leaving := map[indexKey][]uuid.UUID{}
	for _, m := range removed {
		for key, row := range m.entries {
			leaving[key] = append(leaving[key], row)
		}
	}
	x.mutex.Lock()
	defer x.mutex.Unlock()
	for key, rows := range leaving {
		x.tables[key].remove(rows)
		if x.tables[key].len() == 0 {
			delete(x.tables, key)
		}
	}
	for _, m := range added {
		for key, row := range m.entries {
			if x.tables[key] == nil {
				x.tables[key] = new(table[*heldModel])
			}
			x.tables[key].add(row, m)
		}
	}
}

// page lists the wanted models of a page's name or else of its tag, from the newest.
func (x *modelIndex) page(owner string, page job.Page, wanted func(*heldModel) bool) []*heldModel {
	key := indexKey{owner: owner, tag: page.Tag}
	if page.Name != "" {
		key, page.Before = indexKey{owner: owner, name: page.Name}, versionKey(page.BeforeVersion)
	}
	x.mutex.RLock()
	defer x.mutex.RUnlock()
	if x.tables[key] == nil {
		return nil
	}
	return x.tables[key].page(page, wanted)
}
