package postgres

import (
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/hmmd/hmmd/internal/budget"
	"github.com/hmmd/hmmd/internal/job"
)

// maxStaleness is the longest that the cache serves a model after its deletion or renaming, whatever happens to the connection.
const maxStaleness = 900 * time.Millisecond

// cache holds the models that were used last. It serves them only while notifications of deletions are known to arrive.
type cache struct {
	mutex   sync.Mutex
	models  *budget.Cache[uuid.UUID, job.Model]
	changes int       // counts invalidations, so that a read that overlaps one is not cached
	last    time.Time // when the last heartbeat that came back was sent; zero if it is not listening
}

func newCache(memory *budget.Budget) *cache {
	return &cache{models: budget.NewCache[uuid.UUID, job.Model](memory)}
}

// get returns a model from memory, or else reads and keeps it.
func (c *cache) get(id uuid.UUID, read func() (job.Model, error)) (job.Model, error) {
	c.mutex.Lock()
	m, found := c.models.Get(id)
	current, changes := time.Since(c.last) < maxStaleness, c.changes
	c.mutex.Unlock()
	if found && current {
		return m, nil
	}
	m, err := read()
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if err == nil && current && changes == c.changes {
		c.models.Add(id, m, m.Bytes)
	}
	return m, err
}

func (c *cache) remove(id uuid.UUID) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.models.Remove(id)
	c.changes++
}

// trust records that the notification of every deletion up to some time has arrived.
func (c *cache) trust(until time.Time) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.last = until
}

// distrust empties the cache, since notifications of deletions may now be lost.
func (c *cache) distrust() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.models.Clear()
	c.last = time.Time{}
	c.changes++
}
