package admission

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"example.com/berth/service/internal/cpu"
)

// An upload is fast while each part arrives within fastStart and its time at fastRate.
const (
	fastStart = 100 * time.Millisecond
	fastRate  = 32 << 20 // bytes a second
)

// A Budget is a server's memory for connections and requests, and its
// processors. It is safe for concurrent use.
type Budget struct {
	limit       int64
	connections atomic.Int64
	arrivals    atomic.Int64
	brief, long lane

	mu      sync.Mutex
	used    int64 // by leases
	peak    int64
	waiting []*claim // the oldest first
	wanted  int64    // by the writes among those, and kept for fast uploads
}

// NewBudget returns a Budget of so many bytes.
func NewBudget(limit int64) *Budget {
	return &Budget{limit: limit, brief: lane{free: cpu.Cores}, long: lane{free: cpu.Cores}}
}

// Used returns the bytes that leases hold now.
func (b *Budget) Used() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.used
}

// Peak returns the most that leases have held since the last call.
func (b *Budget) Peak() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	peak := max(b.peak, b.used)
	b.peak = b.used
	return peak
}

// share is the unit in which memory is kept for smaller leases.
func (b *Budget) share() int64 { return b.limit / 50 }

// room returns the bytes that leases can have in all.
func (b *Budget) room() int64 { return b.limit - b.connections.Load()*connectionBytes }

func (b *Budget) free() int64 { return b.room() - b.Used() }

// A claim asks for bytes, on condition that later and reserve more stay free.
type claim struct {
	lease                 *Lease
	bytes, later, reserve int64
	large                 bool
	granted               chan struct{}
}

func (b *Budget) take(ctx context.Context, c claim, patience time.Duration) error {
	b.mu.Lock()
	if b.grant(&c) {
		b.mu.Unlock()
		return nil
	}
	waiter := new(c)
	waiter.granted = make(chan struct{})
	b.waiting = append(b.waiting, waiter)
	b.wanted += c.wants()
	b.mu.Unlock()

	err := ErrBusy
	select {
	case <-waiter.granted:
		return nil
	case <-time.After(patience):
	case <-ctx.Done():
		err = ctx.Err()
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	i := slices.Index(b.waiting, waiter)
	if i < 0 { // It was granted meanwhile.
		return nil
	}
	b.waiting = slices.Delete(b.waiting, i, i+1)
	b.wanted -= c.wants()
	b.grantWaiting()
	return err
}

// wants returns what large reads must leave to the claim while it waits.
func (c *claim) wants() int64 {
	if c.lease.Priority == Read {
		return 0
	}
	return c.bytes + c.later + c.reserve
}

func (b *Budget) stopKeeping(l *Lease) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.keep(l, 0)
	b.grantWaiting()
}

// add counts n more bytes as used, or with a negative n fewer.
func (b *Budget) add(n int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.peak = max(b.peak, b.used)
	b.used += n
	b.grantWaiting()
}

// The rest is called with the lock held.

func (b *Budget) grant(c *claim) bool {
	l, need := c.lease, c.bytes+c.later+c.reserve
	if c.large && l.Priority == Read {
		need += b.wanted - l.kept
	}
	if b.used+need > b.room() {
		return false
	}
	b.used += c.bytes
	if l.keeping != nil {
		l.keeping.Stop()
	}
	b.keep(l, 0)
	if c.large && c.later > 0 {
		b.keep(l, c.later)
		l.keeping = time.AfterFunc(fastStart+time.Duration(c.bytes)*time.Second/fastRate, func() { b.stopKeeping(l) })
	}
	return true
}

func (b *Budget) keep(l *Lease, bytes int64) {
	b.wanted += bytes - l.kept
	l.kept = bytes
}

func (b *Budget) grantWaiting() {
	b.waiting = slices.DeleteFunc(b.waiting, func(c *claim) bool {
		if !b.grant(c) {
			return false
		}
		b.wanted -= c.wants()
		close(c.granted)
		return true
	})
}
