package catalog

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize"

	"example.com/berth/registry"
)

// An updater applies the registry's changes to a catalog.
type updater struct {
	*Catalog
	started chan error // takes the outcome of the first attempt to catch up
	running bool
}

func (u *updater) Changed(ctx context.Context, set registry.Set) error {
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
