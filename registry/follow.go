package registry

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// A Follower keeps up with every set. Its methods are called one at a time.
type Follower interface {
	// Changed reports a set that is new to the follower, has a new revision, or
	// is Deleted. Revisions that follow each other quickly may be skipped, and
	// a deletion may be reported again.
	//
	// An error counts as being cut off, and the set is reported again. The
	// exceptions are ErrNoSet and ErrNoVersion: a set has been deleted under
	// the call, which the next call reports.
	Changed(ctx context.Context, set Set) error
	// CaughtUp reports that every set has been reported, and that changes now
	// arrive as they happen.
	CaughtUp()
	// CutOff reports that changes may be going unreported, until the next
	// CaughtUp. It is repeated for each failed attempt to catch up.
	CutOff(err error)
}

// Follow keeps f up to date until ctx ends. It outlasts any outage of the store.
func (r *Registry) Follow(ctx context.Context, f Follower) {
	pause := backoff.NewExponentialBackOff()
	pause.InitialInterval, pause.MaxInterval = 50*time.Millisecond, time.Second
	feed := feed{store: r.store, follower: f, told: map[string]int64{}}
	for {
		err := r.store.Watch(ctx, func(keys []string) error {
			if len(keys) > 0 && !slices.Contains(keys, rootKey) && !slices.Contains(keys, formatKey) {
				return feed.some(ctx, keys)
			}
			if err := feed.all(ctx); err != nil {
				return err
			}
			if len(keys) == 0 {
				pause.Reset()
				f.CaughtUp()
			}
			return nil
		})
		if ctx.Err() != nil {
			return
		}
		f.CutOff(err)
		select {
		case <-time.After(pause.NextBackOff()):
		case <-ctx.Done():
			return
		}
	}
}

// A feed tells a follower what it has not been told yet.
type feed struct {
	store    Store
	follower Follower
	told     map[string]int64 // the revisions of the sets that the follower takes to exist
}

// all reads every head.
func (f feed) all(ctx context.Context) error {
	v, heads, err := readHeads(ctx, f.store, Prefix(headPrefix))
	if err != nil {
		return err
	}
	lost := maps.Clone(f.told)
	for _, h := range heads {
		delete(lost, h.Name)
		if err := f.tell(ctx, h.Set); err != nil {
			return err
		}
	}
	// A set that has left no head behind is newer than the backup that was
	// restored, which raised the floor, or else the store has been wiped.
	for name := range lost {
		if err := f.tell(ctx, Set{Name: name, Revision: v.root.Floor, Updated: now(), Deleted: true}); err != nil {
			return err
		}
	}
	return nil
}

// some reads the heads among keys.
func (f feed) some(ctx context.Context, keys []string) error {
	for _, key := range slices.Compact(slices.Sorted(slices.Values(keys))) {
		name, isHead := strings.CutPrefix(key, headPrefix)
		if !isHead {
			continue
		}
		v, _, err := lookAt(ctx, f.store, name)
		if err != nil {
			return err
		}
		if err := f.tell(ctx, v.head.Set); err != nil {
			return err
		}
	}
	return nil
}

func (f feed) tell(ctx context.Context, set Set) error {
	switch told := f.told[set.Name]; {
	case set.Revision < told:
		return Damaged(f.store, "it has lost revision %d of set %q", told, set.Name)
	case set.Revision == told:
		return nil
	}
	switch err := f.follower.Changed(ctx, set); {
	case errors.Is(err, ErrNoSet), errors.Is(err, ErrNoVersion):
	case err != nil:
		return err
	case set.Deleted:
		delete(f.told, set.Name)
	default:
		f.told[set.Name] = set.Revision
	}
	return nil
}
