// Package boltfile keeps checksummed values in one bbolt file, and opens no file for writing that it cannot trust.
package boltfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"runtime/debug"
	"sync"

	"go.etcd.io/bbolt"
)

// Bucket names a set of keys.
type Bucket string

// File is an open file. It is safe for concurrent use.
type File struct {
	db   *bbolt.DB
	turn chan struct{} // held by whoever is committing

	mutex   sync.Mutex
	waiting []*commit
}

// Change is one step of a commit.
type Change func(*bbolt.Tx) error

type commit struct {
	changes []Change
	outcome chan error
}

// Put stores a value.
func Put(bucket Bucket, key, value []byte) Change {
	sealed := binary.BigEndian.AppendUint32(append(make([]byte, 0, len(value)+crc32.Size), value...), checksum(key, value))
	return func(tx *bbolt.Tx) error {
		b, err := tx.CreateBucketIfNotExists([]byte(bucket))
		if err == nil && b.Get(key) == nil {
			err = b.SetSequence(b.Sequence() + 1) // the sequence counts the keys, so that a lost one is noticed
		}
		if err != nil {
			return err
		}
		return b.Put(key, sealed)
	}
}

// Delete removes every key that begins with a prefix.
func Delete(bucket Bucket, prefix []byte) Change {
	return func(tx *bbolt.Tx) error {
		b := tx.Bucket([]byte(bucket))
		if b == nil {
			return nil
		}
		var keys [][]byte
		cursor := b.Cursor()
		for key, _ := cursor.Seek(prefix); key != nil && bytes.HasPrefix(key, prefix); key, _ = cursor.Next() {
			keys = append(keys, key)
		}
		for _, key := range keys {
			if err := errors.Join(b.Delete(key), b.SetSequence(b.Sequence()-1)); err != nil {
				return err
			}
		}
		return nil
	}
}

// Fail makes the commit that it is part of fail.
func Fail(err error) Change { return func(*bbolt.Tx) error { return err } }

// Commit makes all of the changes or none, and returns once they are on disk. Commits that arrive during
// another share the next sync; unlike with bbolt's Batch, a lone one does not wait for company.
func (f *File) Commit(changes ...Change) error {
	mine := &commit{changes, make(chan error, 1)}
	f.mutex.Lock()
	f.waiting = append(f.waiting, mine)
	f.mutex.Unlock()
	select {
	case err := <-mine.outcome:
		return err
	case f.turn <- struct{}{}:
	}
	f.mutex.Lock()
	group := f.waiting
	f.waiting = nil
	f.mutex.Unlock()
	if len(group) > 0 {
		f.write(group)
	}
	<-f.turn
	return <-mine.outcome
}

func (f *File) write(group []*commit) {
	err := guarded(func() error {
		return f.db.Update(func(tx *bbolt.Tx) error {
			for _, each := range group {
				for _, change := range each.changes {
					if err := change(tx); err != nil {
						return err
					}
				}
			}
			return nil
		})
	})
	for i, each := range group {
		if err != nil && len(group) > 1 {
			f.write(group[i : i+1]) // a small one may fit where a large one did not
		} else {
			each.outcome <- err
		}
	}
}

// Each visits a bucket in the order of its keys. Neither argument of visit outlasts the call.
func (f *File) Each(bucket Bucket, visit func(key, value []byte) error) error {
	return f.view(bucket, func(b *bbolt.Bucket) error { return eachValue(b, visit) })
}

// Close waits for a commit that is under way.
func (f *File) Close() error { return f.db.Close() }

func (f *File) view(bucket Bucket, read func(*bbolt.Bucket) error) error {
	return guarded(func() error {
		return f.db.View(func(tx *bbolt.Tx) error {
			if b := tx.Bucket([]byte(bucket)); b != nil {
				return read(b)
			}
			return nil
		})
	})
}

func eachValue(b *bbolt.Bucket, visit func(key, value []byte) error) error {
	return b.ForEach(func(key, sealed []byte) error {
		value, err := unseal(key, sealed)
		if err != nil {
			return err
		}
		return visit(key, value)
	})
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(key, value []byte) uint32 {
	return crc32.Update(crc32.Checksum(key, castagnoli), castagnoli, value)
}

func unseal(key, sealed []byte) ([]byte, error) {
	end := len(sealed) - crc32.Size
	if end < 0 || binary.BigEndian.Uint32(sealed[end:]) != checksum(key, sealed[:end]) {
		return nil, fmt.Errorf("%w: the record %.20x fails its checksum", ErrDamaged, key)
	}
	return sealed[:end], nil
}

// guarded turns into errors the panics and memory faults with which bbolt meets damage.
func guarded(use func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", ErrDamaged, cause)
		}
	}()
	return use()
}
