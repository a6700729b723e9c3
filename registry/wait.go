package registry

import (
	"context"
	"errors"
	"sync"
	"time"
)

// Wait returns a set as soon as its revision differs from after, or as it is
// when the time is up. A set that does not exist has revision 0, so Wait can
// await its making; otherwise it gives ErrNoSet. However many calls wait, they
// share one watch of the store.
func (r *Registry) Wait(ctx context.Context, name string, after int64, limit time.Duration) (Set, error) {
	// Registering before the first read leaves no gap for a change to fall into.
	news := r.waiters.add(name)
	defer r.waiters.remove(name, news)
	set, err := r.Set(ctx, name)
	if set.Revision != after || err != nil && !errors.Is(err, ErrNoSet) {
		return set, err
	}
	timeUp := time.After(limit)
	for {
		select {
		case <-ctx.Done():
			return Set{}, ctx.Err()
		case <-timeUp:
			return r.Set(ctx, name)
		case changed := <-news:
			if changed.Revision <= after {
				continue
			}
			if after != 0 && !changed.Deleted {
				return changed, nil
			}
			// The news may be older than the first read, which had no revision to tell by.
			if set, err := r.Set(ctx, name); after != 0 || !errors.Is(err, ErrNoSet) {
				return set, err
			}
		}
	}
}

// waiters is the Watcher that passes news to the calls of Wait. It starts
// with the first of them.
type waiters struct {
	start func()
	close func()

	mu    sync.Mutex
	bySet map[string]map[chan Set]bool
}

func newWaiters(r *Registry) *waiters {
	w := &waiters{bySet: map[string]map[chan Set]bool{}}
	ctx, cancel := context.WithCancel(context.Background())
	var watching sync.WaitGroup
	w.start = sync.OnceFunc(func() { watching.Go(func() { r.Watch(ctx, w) }) })
	w.close = func() {
		cancel()
		watching.Wait()
	}
	return w
}

// add returns a channel that holds the latest news of a set.
func (w *waiters) add(name string) chan Set {
	w.start()
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.bySet[name] == nil {
		w.bySet[name] = map[chan Set]bool{}
	}
	news := make(chan Set, 1)
	w.bySet[name][news] = true
	return news
}

func (w *waiters) remove(name string, news chan Set) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.bySet[name], news)
	if len(w.bySet[name]) == 0 {
		delete(w.bySet, name)
	}
}

func (w *waiters) Changed(_ context.Context, set Set) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for news := range w.bySet[set.Name] {
		select {
		case <-news:
		default:
		}
		news <- set
	}
	return nil
}

// Waiters sit out an outage, and hear what they missed when it is over.
func (w *waiters) CutOff(error) {}
func (w *waiters) CaughtUp()    {}
