package admission

import (
	"context"
	"sync"
	"time"
)

// A pool is a weighted semaphore that lets its holders finish. A request learns
// what it needs in steps: first its body, then what the body asks for. Were
// newcomers let in to the brim, or served first as in a fair queue, every holder
// would wait for the others until all had timed out.
type pool struct {
	limit int64

	mu    sync.Mutex
	used  int64
	freed chan struct{} // closed by the next give; nil while nobody waits
}

// take waits for n bytes, which are at most the limit.
func (p *pool) take(ctx context.Context, n int64, holder bool, wait time.Duration) error {
	freed := p.try(n, holder)
	if freed == nil {
		return nil
	}
	for timeUp := time.After(wait); freed != nil; freed = p.try(n, holder) {
		select {
		case <-freed:
		case <-timeUp:
			return ErrBusy
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// try takes n bytes and returns nil, or returns a channel that says when to try again.
func (p *pool) try(n int64, holder bool) <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	ceiling := p.limit
	if !holder && p.used > 0 {
		ceiling -= p.limit / 4
	}
	if p.used+n <= ceiling {
		p.used += n
		return nil
	}
	if p.freed == nil {
		p.freed = make(chan struct{})
	}
	return p.freed
}

func (p *pool) give(n int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.used -= n
	if p.freed != nil {
		close(p.freed)
		p.freed = nil
	}
}

func (p *pool) inUse() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.used
}
