package catalog

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize"

	"example.com/berth/registry"
)

// A follower brings a catalog the news of its registry.
type follower struct {
	*Catalog
	started chan error // takes the outcome of the first attempt to catch up
	running bool
}

func (f *follower) Changed(ctx context.Context, set registry.Set) error {
	err := f.Publish(ctx, set)
	if size := f.activeSize.Load(); err == nil && size > f.cache.limit {
		f.log.Warn("the active versions need more than their share of memory; raise --memory",
			"set", set.Name, "need", humanize.IBytes(uint64(size)), "share", humanize.IBytes(uint64(f.cache.limit)))
	}
	return err
}

func (f *follower) CaughtUp() {
	if f.stale.Swap(false) {
		f.log.Info("caught up with the store")
	}
	f.start(nil)
}

func (f *follower) CutOff(err error) {
	if f.running && !f.stale.Swap(true) {
		f.log.Warn("cut off from the store; lookups go on, marked stale", "error", err)
	}
	f.start(err)
}

func (f *follower) start(err error) {
	if !f.running {
		f.running = true
		f.started <- err
	}
}

// errReplaced is for a store that is behind what it once reported.
func errReplaced(set string) error {
	return fmt.Errorf("set %q has gone back in time, so the store was replaced without `berth restore`; restart the server", set)
}
