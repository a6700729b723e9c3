package follow

import (
	"context"
	"errors"
	"fmt"
	"time"

	"example.com/berth/api"
)

const (
	// waitSeconds is below the idle timeout of common load balancers.
	waitSeconds = 15
	// replyTime is how long a server may be silent past that, before it counts as lost.
	replyTime = 10 * time.Second
	// downloadTime is for a topology, which may be of many megabytes.
	downloadTime = time.Minute
)

// catchUp reads the set, and makes it current if that is news.
func (f *Follower) catchUp(ctx context.Context) error {
	held := f.Current()
	set, err := f.readSet(ctx, held)
	if err != nil {
		return err
	}
	switch {
	case held == nil || supersedes(set, held):
		next, err := newSnapshot(set, held, func(number int64) (*api.Version, error) { return f.readVersion(ctx, set, number) })
		if err != nil {
			return err
		}
		f.gate.use(next)
	case set.Revision < held.Revision:
		return fmt.Errorf("%w: it is at revision %d, and %d has been seen", ErrBehind, set.Revision, held.Revision)
	}
	if set.Stale {
		return fmt.Errorf("%w: it is cut off from its store", ErrBehind)
	}
	return nil
}

// supersedes reports whether a set's state came after a snapshot's. Revisions
// only rise, also across a delete or a restore, so a lower one is from a replica
// that lags, unless it is also later: then the server started over with no data.
func supersedes(set *api.Set, held *Snapshot) bool {
	return set.Revision > held.Revision || !set.Stale && (held.fromFile || set.Updated.After(held.set.Updated))
}

// readSet waits for a change. After a failure it does not, so that Err clears promptly.
func (f *Follower) readSet(ctx context.Context, held *Snapshot) (*api.Set, error) {
	var params api.GetSetParams
	limit := replyTime
	if held != nil {
		params = api.GetSetParams{After: new(held.Revision), Wait: new(0)}
		if f.failure.Load() == nil {
			params.Wait = new(waitSeconds)
			limit += waitSeconds * time.Second
		}
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	reply, err := f.client.GetSetWithResponse(ctx, f.config.Set, &params)
	if err != nil {
		return nil, err
	}
	return reply.JSON200, nil
}

// readVersion reads a version that a set names. A replica has its own active
// version at hand even without its store, but that may be another, as each
// request may reach another replica. So the number is the second resort.
func (f *Follower) readVersion(ctx context.Context, set *api.Set, number int64) (*api.Version, error) {
	ctx, cancel := context.WithTimeout(ctx, downloadTime)
	defer cancel()
	if number == set.Active {
		if reply, err := f.client.GetActiveVersionWithResponse(ctx, set.Set, &api.GetActiveVersionParams{Table: new(true)}); err == nil && reply.JSON200.Version == number {
			return reply.JSON200, nil
		}
	}
	reply, err := f.client.GetVersionWithResponse(ctx, set.Set, number, &api.GetVersionParams{Table: new(true)})
	if errors.Is(err, api.NotFound) { // It has been pruned. If the set has gone too, the next attempt tells.
		return nil, fmt.Errorf("%w: the set has moved on from revision %d", ErrBehind, set.Revision)
	}
	if err != nil {
		return nil, err
	}
	return reply.JSON200, nil
}
