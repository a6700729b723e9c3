// Package admission admits work by the bytes that it will hold, so that a server
// under overload answers "try again" instead of running out of memory.
//
// A request holds a [Lease], and takes bytes on it before it allocates them.
// The first few are free, as its connection costs as much anyway. The next come
// from a pool kept for small requests, which large ones therefore cannot starve.
package admission

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
)

const (
	// Free is the size of the largest lease that never waits.
	Free = 32 << 10
	// Small is the size of the largest lease that counts as small.
	Small = 2 << 20
	// Patience is how long a request waits for its turn.
	Patience = 2 * time.Second
)

var (
	// ErrBusy means that other requests hold the memory. Trying again may work.
	ErrBusy = errors.New("the server's memory is in use by other requests; try again shortly")
	// ErrTooLarge means that the work would not fit even alone.
	ErrTooLarge = errors.New("too large for this server's memory")
)

// A Budget is the memory for requests in flight. It is safe for concurrent use.
type Budget struct {
	small, large pool
}

// NewBudget returns a Budget with pools of the given sizes.
func NewBudget(small, large int64) *Budget {
	return &Budget{small: pool{limit: max(small, Small)}, large: pool{limit: large}}
}

// Used returns the bytes that leases hold now.
func (b *Budget) Used() int64 { return b.small.inUse() + b.large.inUse() }

// Lease returns an empty lease for the request that ctx belongs to.
func (b *Budget) Lease(ctx context.Context) Lease { return Lease{ctx: ctx, budget: b} }

// Unlimited returns a lease that refuses nothing, for work that is no request's
// and has to be done.
func Unlimited(ctx context.Context) Lease { return Lease{ctx: ctx} }

// A Lease is what one request holds. It is not safe for concurrent use, and
// must not be copied once used.
type Lease struct {
	ctx      context.Context
	budget   *Budget
	total    int64
	small    int64 // of total, from each pool
	large    int64
	cleanups []func()
}

// Context returns the context of the lease's request.
func (l *Lease) Context() context.Context { return l.ctx }

// Take adds n bytes to the lease, waiting briefly if they are in use. It fails
// with [ErrBusy], [ErrTooLarge] or the context's error, and then adds nothing.
func (l *Lease) Take(n int64) error {
	switch total := l.total + n; {
	case l.budget == nil, total <= Free:
	case total <= Small:
		if err := l.budget.small.take(l.ctx, n, l.small > 0, Patience); err != nil {
			return err
		}
		l.small += n
	case l.small+l.large+n > l.budget.large.limit:
		return fmt.Errorf("%w: it needs about %s, and requests can have %s; send less at once, or raise the server's --memory",
			ErrTooLarge, humanize.IBytes(uint64(total)), humanize.IBytes(uint64(l.budget.large.limit)))
	default:
		if err := l.takeLarge(n); err != nil {
			return err
		}
	}
	l.total += n
	return nil
}

// takeLarge also moves what the lease had while it was small. It does not wait
// with that in hand if small requests are short of it.
func (l *Lease) takeLarge(n int64) error {
	small, wait := &l.budget.small, Patience
	if l.small > 0 && small.inUse() > small.limit/2 {
		wait = 0
	}
	if err := l.budget.large.take(l.ctx, l.small+n, l.large > 0, wait); err != nil {
		return err
	}
	small.give(l.small)
	l.small, l.large = 0, l.large+l.small+n
	return nil
}

// Borrow holds n more bytes just while work runs.
func (l *Lease) Borrow(n int64, work func() error) error {
	if err := l.Take(n); err != nil {
		return err
	}
	defer l.give(n)
	return work()
}

func (l *Lease) give(n int64) {
	l.total -= n
	if large := min(n, l.large); large > 0 {
		l.budget.large.give(large)
		l.large, n = l.large-large, n-large
	}
	if small := min(n, l.small); small > 0 {
		l.budget.small.give(small)
		l.small -= small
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
	l.give(l.total)
}
