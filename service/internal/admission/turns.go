package admission

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"example.com/berth/service/internal/cpu"
)

const (
	// briefTime is how long a small request can compute and still count as brief.
	briefTime = 8 * time.Millisecond
	// turnTime is how long a turn lasts, if its work can stop then.
	turnTime = 2 * time.Millisecond
)

// Begin implements cpu.Scheduler.
func (l *Lease) Begin(ctx context.Context, long bool) (cpu.Turn, error) {
	t := &turn{lease: l, long: long}
	return t, t.Resume(ctx)
}

type turn struct {
	lease *Lease
	long  bool
	lane  *lane // nil while it is paused
	start time.Time
}

func (t *turn) Pause() {
	if t.lane != nil {
		t.lease.computed.Add(int64(time.Since(t.start)))
		t.lane.leave()
		t.lane = nil
	}
}

func (t *turn) Resume(ctx context.Context) error {
	if t.lane != nil && time.Since(t.start) < turnTime {
		return nil
	}
	t.Pause()
	l := t.lease
	lane := &l.budget.long
	if !t.long && l.total <= Small && l.computed.Load() < int64(briefTime) {
		lane = &l.budget.brief
	}
	if err := lane.enter(ctx, l); err != nil {
		return err
	}
	t.lane, t.start = lane, time.Now()
	return nil
}

// A lane is a semaphore with a turn for each core. Turns go alternately to the
// request that has computed least, so that cheap ones pass costly ones, and to
// the oldest, so that costly ones finish one by one and free their memory.
type lane struct {
	mu       sync.Mutex
	free     int
	waiting  []*waiter
	toOldest bool
}

type waiter struct {
	*Lease
	called chan struct{}
}

func (q *lane) enter(ctx context.Context, l *Lease) error {
	q.mu.Lock()
	if q.free > 0 {
		q.free--
		q.mu.Unlock()
		return nil
	}
	w := &waiter{l, make(chan struct{})}
	q.waiting = append(q.waiting, w)
	q.mu.Unlock()

	select {
	case <-w.called:
		return nil
	case <-ctx.Done():
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.remove(w) {
		return ctx.Err()
	}
	return nil // It was called meanwhile, and must leave.
}

func (q *lane) leave() {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) == 0 {
		q.free++
		return
	}
	q.toOldest = !q.toOldest
	next := slices.MinFunc(q.waiting, func(a, b *waiter) int {
		if q.toOldest {
			return cmp.Compare(a.arrival, b.arrival)
		}
		// Of a crowd that has had nothing, the newest has the best chance of being brief.
		return cmp.Or(cmp.Compare(a.computed.Load(), b.computed.Load()), cmp.Compare(b.arrival, a.arrival))
	})
	q.remove(next)
	close(next.called)
}

func (q *lane) remove(w *waiter) bool {
	i := slices.Index(q.waiting, w)
	if i >= 0 {
		q.waiting = slices.Delete(q.waiting, i, i+1)
	}
	return i >= 0
}
