package catalog

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"example.com/berth/registry"
)

// publishGrace is how long one set may hold up the changes of others. After that
// it goes on alone, and its answers are marked stale until it is done.
const publishGrace = 100 * time.Millisecond

// An updater applies the registry's changes to a catalog.
type updater struct {
	*Catalog
	ctx     context.Context // ends when the catalog is closed
	started chan error      // takes the outcome of the first attempt to catch up
	running bool
	workers sync.WaitGroup

	mu      sync.Mutex
	pending map[string]registry.Set // the newest revision of each set that has a worker
}

func (u *updater) Changed(ctx context.Context, set registry.Set) error {
	if !u.running {
		return u.publish(ctx, set)
	}
	u.mu.Lock()
	_, hasWorker := u.pending[set.Name]
	u.pending[set.Name] = set
	u.mu.Unlock()
	if !hasWorker {
		done := make(chan struct{})
		u.workers.Go(func() {
			defer close(done)
			u.work(u.ctx, set)
		})
		select {
		case <-done:
			return nil
		case <-time.After(publishGrace):
		}
	}
	u.markBehind(set)
	return nil
}

// work publishes a set, and then each newer revision that has come meanwhile.
func (u *updater) work(ctx context.Context, set registry.Set) {
	for again := true; again && ctx.Err() == nil; {
		err := unlessDeleted(u.publish(ctx, set))
		if err != nil && ctx.Err() == nil {
			u.log.Warn("cannot load a set's new revision; its lookups go on, marked stale", "set", set.Name, "revision", set.Revision, "error", err)
			select {
			case <-time.After(time.Second):
			case <-ctx.Done():
			}
		}
		u.mu.Lock()
		newest := u.pending[set.Name]
		again, set = err != nil || newest.Revision != set.Revision, newest
		if !again {
			delete(u.pending, set.Name)
		}
		u.mu.Unlock()
	}
}

func (u *updater) publish(ctx context.Context, set registry.Set) error {
	err := u.Publish(ctx, set)
	if size := u.activeSize.Load(); err == nil && size > u.cache.limit {
		u.log.Warn("the active versions need more than their share of memory; raise --memory",
			"set", set.Name, "need", humanize.IBytes(uint64(size)), "share", humanize.IBytes(uint64(u.cache.limit)))
	}
	return err
}

func (u *updater) CaughtUp() {
	if u.stale.Swap(false) {
		u.log.Info("caught up with the store")
	}
	u.start(nil)
}

func (u *updater) CutOff(err error) {
	if u.running && !u.stale.Swap(true) {
		u.log.Warn("cut off from the store; lookups go on, marked stale", "error", err)
	}
	u.start(err)
}

func (u *updater) start(err error) {
	if !u.running {
		u.running = true
		u.started <- err
	}
}

// errReplaced is for a store that is behind what it once reported.
func errReplaced(set string) error {
	return fmt.Errorf("set %q has gone back in time, so the store was replaced without `berth restore`; restart the server", set)
}
