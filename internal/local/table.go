package local

import (
	"bytes"
	"slices"
	"sync"

	"github.com/google/uuid"

	"github.com/hmmd/hmmd/internal/job"
)

// table holds records in the order of their ids, which is that of their age. It is safe for concurrent use.
type table[T any] struct {
	mutex sync.RWMutex
	rows  []row[T]
}

type row[T any] struct {
	id     uuid.UUID
	record T
}

func (t *table[T]) search(id uuid.UUID) (int, bool) {
	return slices.BinarySearchFunc(t.rows, id, func(r row[T], id uuid.UUID) int { return bytes.Compare(r.id[:], id[:]) })
}

func (t *table[T]) add(id uuid.UUID, record T) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	at, _ := t.search(id)
	t.rows = slices.Insert(t.rows, at, row[T]{id, record})
}

func (t *table[T]) remove(id uuid.UUID) bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	at, found := t.search(id)
	if found {
		t.rows = slices.Delete(t.rows, at, at+1)
	}
	return found
}

func (t *table[T]) get(id uuid.UUID) (record T, found bool) {
	t.mutex.RLock()
	defer t.mutex.RUnlock()
	at, found := t.search(id)
	if found {
		record = t.rows[at].record
	}
	return record, found
}

func (t *table[T]) page(page job.Page) []T {
	t.mutex.RLock()
	defer t.mutex.RUnlock()
	end := len(t.rows)
	if page.Before != uuid.Nil {
		end, _ = t.search(page.Before)
	}
	records := make([]T, min(end, page.Limit))
	for i := range records {
		records[i] = t.rows[end-1-i].record
	}
	return records
}

func (t *table[T]) len() int {
	t.mutex.RLock()
	defer t.mutex.RUnlock()
	return len(t.rows)
}
