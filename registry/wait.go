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
	// Entering before the first read leaves no gap for a change to fall into.
	news := r.room.enter(name)
	defer r.room.leave(name, news)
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

// A waitingRoom is the Follower that passes news to the calls of Wait. It starts
// with the first of them.
type waitingRoom struct {
	start func()
	close func()

	mu      sync.Mutex
	waiters map[string]map[chan Set]bool
}

func newWaitingRoom(r *Registry) *waitingRoom {
	room := &waitingRoom{waiters: map[string]map[chan Set]bool{}}
	ctx, cancel := context.WithCancel(context.Background())
	var following sync.WaitGroup
	room.start = sync.OnceFunc(func() { following.Go(func() { r.Follow(ctx, room) }) })
	room.close = func() {
		cancel()
		following.Wait()
	}
	return room
}

// enter returns a channel that holds the latest news of a set.
func (w *waitingRoom) enter(name string) chan Set {
	w.start()
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.waiters[name] == nil {
		w.waiters[name] = map[chan Set]bool{}
	}
	news := make(chan Set, 1)
	w.waiters[name][news] = true
	return news
}

func (w *waitingRoom) leave(name string, news chan Set) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.waiters[name], news)
	if len(w.waiters[name]) == 0 {
		delete(w.waiters, name)
	}
}

func (w *waitingRoom) Changed(_ context.Context, set Set) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for news := range w.waiters[set.Name] {
		select {
		case <-news:
		default:
		}
		news <- set
	}
	return nil
}

// Waiters sit out an outage, and hear what they missed when it is over.
func (w *waitingRoom) CutOff(error) {}
func (w *waitingRoom) CaughtUp()    {}
