package boltstore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"example.com/berth/registry/kv"
)

import bolt "go.etcd.io/bbolt"

// A commitQueue lets the commits that arrive during one sync share the next. Unlike
// bbolt's Batch, it never waits for company, and a conflict undoes no other's work.
type commitQueue struct {
	mu      sync.Mutex
	waiting []*commit // the first is being written, perhaps with some that follow it
}

type commit struct {
	kv.Txn
	err  error
	turn chan bool // true to write the queue; false once another has set err
}

// Commit implements kv.Store.
func (s *Store) Commit(ctx context.Context, txn kv.Txn) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	c := &commit{Txn: txn, turn: make(chan bool, 1)}
	s.queue.add(c)
	if <-c.turn {
		group := s.queue.snapshot()
		s.write(context.WithoutCancel(ctx), group)
		s.queue.finish(group)
	}
	return c.err
}

func (q *commitQueue) add(c *commit) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = append(q.waiting, c)
	if len(q.waiting) == 1 {
		c.turn <- true
	}
}

func (q *commitQueue) snapshot() []*commit {
	q.mu.Lock()
	defer q.mu.Unlock()
	return slices.Clone(q.waiting)
}

// finish releases a group that has been written, and gives the next commit its turn.
func (q *commitQueue) finish(group []*commit) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = slices.Delete(q.waiting, 0, len(group))
	if len(q.waiting) > 0 {
		q.waiting[0].turn <- true
	}
	for _, c := range group[1:] {
		c.turn <- false
	}
}

// write applies a group in one transaction, and sets each one's err. If that
// fails, a conflict may have been with what is now undone, so all get the failure.
func (s *Store) write(ctx context.Context, group []*commit) {
	if err := s.update(ctx, group); err != nil {
		for _, c := range group {
			c.err = err
		}
	}
}

func (s *Store) update(ctx context.Context, group []*commit) error {
	// Commits to a file without a name would succeed, and be gone at the next start.
	if now, err := os.Stat(s.path); err != nil || !os.SameFile(now, s.file) {
		return fmt.Errorf("%w: %s has been removed or replaced; run `berth backup` before this server stops", kv.ErrCannotWrite, s)
	}
	applied := false
	err := s.transact(ctx, s.db.Update, func(b *bolt.Bucket) error {
		err := applyAll(b, group)
		applied = err == nil
		return err
	})
	if !applied {
		return err
	}
	// If only the last sync failed, readers see the commits all the same.
	for _, c := range group {
		if c.err == nil {
			s.watchers.notify(c.Put)
		}
	}
	if err != nil && s.broken.Load() == nil {
		return fmt.Errorf("%w: writing %s: %w", kv.ErrCannotWrite, s, err)
	}
	return err
}

// applyAll returns ErrConflict if no commit's conditions hold, which spares the sync.
func applyAll(b *bolt.Bucket, group []*commit) error {
	outcome := kv.ErrConflict
	for _, c := range group {
		if slices.ContainsFunc(c.If, func(want kv.Entry) bool { return !bytes.Equal(b.Get([]byte(want.Key)), want.Value) }) {
			c.err = kv.ErrConflict
		} else if outcome = apply(b, c.Txn); outcome != nil {
			break
		}
	}
	return outcome
}

func apply(b *bolt.Bucket, txn kv.Txn) error {
	for _, r := range txn.Delete {
		if err := deleteRange(b, r); err != nil {
			return err
		}
	}
	for _, e := range txn.Put {
		key := []byte(e.Key)
		change := entryHash(key, e.Value)
		if old := b.Get(key); old != nil {
			change -= entryHash(key, old)
		}
		if err := errors.Join(b.Put(key, e.Value), addToChecksum(b, change)); err != nil {
			return err
		}
	}
	return nil
}

func deleteRange(b *bolt.Bucket, r kv.Range) error {
	// A cursor loses its place when keys are deleted under it.
	var keys [][]byte
	var sum uint64
	c := b.Cursor()
	for k, v := c.Seek([]byte(r.From)); k != nil && string(k) < r.To; k, v = c.Next() {
		keys, sum = append(keys, k), sum+entryHash(k, v)
	}
	for _, k := range keys {
		if err := b.Delete(k); err != nil {
			return err
		}
	}
	return addToChecksum(b, -sum)
}
