package catalog

import (
	"context"
	"errors"
	"fmt"
	"time"

	"example.com/berth/registry"
	"example.com/berth/service/internal/admission"
	"example.com/berth/service/scenario"
)

// RolloutOf returns a rollout as questions and replies have it, or nil for none.
func RolloutOf(r registry.Rollout) *scenario.Rollout {
	if !r.Open() {
		return nil
	}
	return &scenario.Rollout{From: r.From, To: r.To, Phase: scenario.Phase(r.Phase), Progress: r.Progress}
}

// Follow returns the question of a set's owners at its current revision, which
// follows its rollout.
func (c *Catalog) Follow(lease *admission.Lease, set string, v scenario.Variant) (scenario.Locate, error) {
	s, err := c.current(lease.Context(), set)
	if err != nil {
		return scenario.Locate{}, err
	}
	get := func(number int64) (scenario.Side, error) { return c.side(lease, s, number) }
	active, err := get(s.Set.Active)
	if err != nil {
		return scenario.Locate{}, err
	}
	return scenario.FollowRollout(c.Compiler(lease), active, s.rollout, get, v)
}

// catchUpTime is how long a lookup waits for the revision that it asks for.
const catchUpTime = time.Second

// Reach returns once lookups on a set see a revision or a later one.
func (c *Catalog) Reach(ctx context.Context, name string, revision int64) error {
	if c.snapshot(name).Set.Revision >= revision {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, catchUpTime)
	defer cancel()
	for ctx.Err() == nil && !c.Stale() {
		set, err := c.registry.Wait(ctx, name, c.snapshot(name).Set.Revision, catchUpTime)
		if err == nil {
			err = c.Publish(ctx, set)
		}
		if c.snapshot(name).Set.Revision >= revision {
			return nil
		}
		if err != nil && ctx.Err() == nil && !errors.Is(err, registry.ErrNoVersion) {
			return err
		}
	}
	return &BehindError{name, c.snapshot(name).Set.Revision, revision}
}

// A BehindError says that a server has not reached a revision that was asked for.
type BehindError struct {
	Set           string
	Reached, Want int64
}

func (e *BehindError) Error() string {
	return fmt.Sprintf("this server has set %q at revision %d, not yet at %d; try again, or ask another replica", e.Set, e.Reached, e.Want)
}
