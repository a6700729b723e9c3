// Package admission shares a server's memory and processors among its requests,
// so that none starves another and overload ends in "try again".
//
// A request holds a [Lease]. It takes bytes on the lease before it allocates
// them, and computes in turns, which the lease's context hands out to package
// cpu. One rule governs both: less goes before more.
//
//   - There is one pool of memory. The larger a lease, the more of the pool it
//     must leave free, so no flood of requests shuts out smaller ones.
//   - Brief work has the processors' turns to itself. All other work has its
//     own, which go first to whoever has had the least.
package admission

import (
	"context"
	"errors"
	"fmt"
	"math/bits"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"

	"example.com/berth/service/internal/cpu"
)

const (
	// Free is the size of the largest lease that never waits.
	Free = 32 << 10
	// Small is the size of the largest lease that counts as small.
	Small = 4 << 20
	// Patience is how long a request waits for memory.
	Patience = 2 * time.Second
	// writePatience outlasts the stalled clients that may hold the memory.
	writePatience = 15 * time.Second
)

var (
	// ErrBusy means that other requests hold the memory. Trying again may work.
	ErrBusy = errors.New("the server is busy with other requests; try again shortly")
	// ErrTooLarge means that the work would not fit even alone.
	ErrTooLarge = errors.New("too large for this server's memory")
)

// A Priority says how a lease fares when memory is short.
type Priority int

const (
	// Read is the priority of a new lease.
	Read Priority = iota
	// Write leaves half as much of the pool free, waits longer, and while it
	// waits no large read grows.
	Write
	// Required is Write for work that has been agreed to. It is never refused.
	Required
)

// A Lease is what one request holds. Only its context is safe for concurrent
// use, and it must not be copied once used.
type Lease struct {
	Priority Priority

	budget   *Budget
	ctx      context.Context
	total    int64
	pooled   int64 // of total, what is counted in the budget
	cleanups []func()

	kept    int64 // for its later parts, until keeping fires; under the budget's lock
	keeping *time.Timer

	scheduled context.Context
	arrival   int64        // its place among those that have computed
	computed  atomic.Int64 // nanoseconds, in all its turns
}

// Lease returns an empty lease for the request that ctx belongs to.
func (b *Budget) Lease(ctx context.Context) Lease { return Lease{ctx: ctx, budget: b} }

// Context returns the request's context, in which work takes turns.
func (l *Lease) Context() context.Context {
	if l.scheduled == nil {
		l.scheduled = cpu.WithScheduler(l.ctx, l)
		l.arrival = l.budget.arrivals.Add(1)
	}
	return l.scheduled
}

// Take adds n bytes to the lease, waiting briefly if they are in use. It fails
// with [ErrBusy], [ErrTooLarge] or the context's error, and then adds nothing.
func (l *Lease) Take(n int64) error { return l.TakePart(n, 0) }

// TakePart is Take for a request that will need more later, as its body arrives.
// It gets n only while the rest is free too, so that it can finish. The rest is
// kept from other large reads just for as long as the bytes come fast.
func (l *Lease) TakePart(n, later int64) error {
	total := l.total + n
	reserve := l.reserve(total + later)
	// One more share is for the connections.
	most := l.budget.limit - reserve - l.budget.share()
	if total+later > most && l.Priority != Required {
		return fmt.Errorf("%w: it needs about %s, and a request can have %s; send less at once, or raise the server's --memory",
			ErrTooLarge, humanize.IBytes(uint64(total+later)), humanize.IBytes(uint64(most)))
	}
	if total > Free {
		c := claim{lease: l, bytes: total - l.pooled, later: later, reserve: reserve, large: total+later > Small}
		err := l.budget.take(l.ctx, c, l.patience(reserve))
		if errors.Is(err, ErrBusy) && l.Priority == Required {
			l.budget.add(c.bytes)
		} else if err != nil {
			return err
		}
		l.pooled = total
	}
	l.total = total
	return nil
}

// reserve returns how much of the pool a lease of some size must leave free: a
// share for each doubling beyond Free, and ten, a fifth of the pool, once it is large.
func (l *Lease) reserve(size int64) int64 {
	shares := int64(10)
	if size <= Small {
		shares = int64(bits.Len64(uint64(max(size-1, 0) / Free)))
	}
	if l.Priority != Read {
		return shares * l.budget.share() / 2
	}
	return shares * l.budget.share()
}

func (l *Lease) patience(reserve int64) time.Duration {
	switch {
	case l.Priority == Write:
		return writePatience
	case l.Priority == Read && l.pooled > 0 && l.budget.free() < reserve-l.budget.share():
		return 0 // It would wait with memory in hand that smaller requests are short of.
	}
	return Patience
}

// BriefCost is the most that brief work can cost, in the units of placement's Lookup.Cost.
const BriefCost = 1 << 24

// Expect announces work of a known cost. Long work makes the lease large, however
// little memory it needs. The pool then limits how much is in progress, and the
// rest is refused before it starts.
func (l *Lease) Expect(cost int64) error {
	if cost <= BriefCost || l.total > Small {
		return nil
	}
	return l.Take(Small + 1 - l.total)
}

// Borrow holds n more bytes just while work runs.
func (l *Lease) Borrow(n int64, work func() error) error {
	if err := l.Take(n); err != nil {
		return err
	}
	defer l.give(n)
	return work()
}

// Compute is Borrow for work that only computes, which it runs in turns.
func Compute[T any](l *Lease, n int64, work func(context.Context) (T, error)) (result T, err error) {
	err = l.Borrow(n, func() (err error) {
		result, err = cpu.Get(l.Context(), work)
		return err
	})
	return result, err
}

func (l *Lease) give(n int64) {
	l.total -= n
	if l.pooled > l.total {
		l.budget.add(l.total - l.pooled)
		l.pooled = l.total
	}
}

// OnRelease has Release call cleanup.
func (l *Lease) OnRelease(cleanup func()) { l.cleanups = append(l.cleanups, cleanup) }

// Release gives everything back, and leaves the lease empty.
func (l *Lease) Release() {
	for _, cleanup := range l.cleanups {
		cleanup()
	}
	l.cleanups = nil
	if l.keeping != nil && l.keeping.Stop() {
		l.budget.stopKeeping(l)
	}
	l.give(l.total)
}
