package catalog

import (
	"context"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"

	"example.com/berth/registry"
	"example.com/berth/registry/topology"
	"example.com/berth/service/internal/admission"
	"example.com/berth/service/placement"
	"example.com/berth/service/preview"
	"example.com/berth/service/scenario"
)

// WriteOptions are the conditions of a write, and its comment.
type WriteOptions struct {
	Comment  string
	Expect   *int64   // the revision that the set must be at
	MaxMoved *float64 // the move budget, over which the error is a *preview.BudgetError
}

// Put stores a topology as a set's next version, as [registry.Registry.Put] does,
// except that an order of nodes that has no effect is no difference. Nor is a
// version made only to replace an active one that is the same. The move budget
// holds even for a version that is not activated yet.
func (c *Catalog) Put(lease *admission.Lease, name string, t topology.Topology, activate bool, options WriteOptions) (registry.Stored, error) {
	ctx := lease.Context()
	if err := registry.CheckName(name); err != nil {
		return registry.Stored{}, err
	}
	draft, err := Compile(lease, t)
	if err != nil {
		return registry.Stored{}, err
	}
	set, err := c.registry.Set(ctx, name)
	if err != nil && !errors.Is(err, registry.ErrNoSet) {
		return registry.Stored{}, err
	}
	// A set that is missing or not as expected is left to the registry.
	if err == nil && (options.Expect == nil || *options.Expect == set.Revision) {
		if activate {
			stored, kept, err := c.keepActive(lease, set, draft, options)
			if kept || err != nil {
				return stored, err
			}
		} else if err := c.checkBudget(lease, name, set.Active, draft, options.MaxMoved); err != nil {
			return registry.Stored{}, err
		}
		latest, err := c.sameAs(lease, name, set.Latest, draft)
		if err != nil {
			return registry.Stored{}, err
		}
		if latest != nil {
			draft = latest.Lookup // which the registry knows by its bytes
		}
	}
	c.drafts.Store(draft, nil)
	defer c.drafts.Delete(draft)
	stored, err := c.registry.Put(ctx, name,
		registry.Draft{Topology: draft.Topology(), Checksum: draft.Checksum(), Activate: activate},
		c.guarded(lease, name, options, draft))
	return stored, c.finish(ctx, stored.Set, err)
}

// keepActive lets the active version stand in for a draft that is the same,
// provided that the set is still at that revision.
func (c *Catalog) keepActive(lease *admission.Lease, set registry.Set, draft *placement.Lookup, options WriteOptions) (_ registry.Stored, kept bool, _ error) {
	active, err := c.sameAs(lease, set.Name, set.Active, draft)
	if active == nil {
		return registry.Stored{}, false, err
	}
	options.Expect = &set.Revision
	now, err := c.Activate(lease, set.Name, set.Active, options)
	if errors.Is(err, registry.ErrStale) || errors.Is(err, registry.ErrNoSet) {
		return registry.Stored{}, false, nil
	}
	return registry.Stored{Version: active.Record(), Set: now}, true, err
}

// sameAs returns a stored version if it is [placement.Same] as the draft, or else nil.
func (c *Catalog) sameAs(lease *admission.Lease, set string, number int64, draft *placement.Lookup) (*Version, error) {
	summary, err := c.registry.Summary(lease.Context(), set, number)
	if err != nil || summary.Checksum != draft.Checksum() {
		return nil, unlessDeleted(err)
	}
	v, err := c.stored(lease, set, number)
	if err != nil {
		return nil, unlessDeleted(err)
	}
	if v.Lookup.Topology().Equal(draft.Topology()) {
		return v, nil
	}
	same, err := admission.Compute(lease, placement.Footprint(draft.Topology()), func(context.Context) (bool, error) {
		return placement.Same(v.Lookup.Topology(), draft.Topology()), nil
	})
	if !same {
		return nil, err
	}
	return v, nil
}

// unlessDeleted drops an error that only says that the set has been deleted meanwhile.
func unlessDeleted(err error) error {
	if errors.Is(err, registry.ErrNoSet) || errors.Is(err, registry.ErrNoVersion) {
		return nil
	}
	return err
}

// draftOf returns the lookup that a running Put has compiled for t, or nil. It
// spares a second compile when the version is published.
func (c *Catalog) draftOf(t topology.Topology) *placement.Lookup {
	for draft := range c.drafts.Range {
		if lookup := draft.(*placement.Lookup); lookup.Topology().Equal(t) {
			return lookup
		}
	}
	return nil
}

// Activate makes a stored version the active one.
func (c *Catalog) Activate(lease *admission.Lease, name string, version int64, options WriteOptions) (registry.Set, error) {
	set, err := c.registry.Activate(lease.Context(), name, version, c.guarded(lease, name, options, nil))
	return set, c.finish(lease.Context(), set, err)
}

// Rollback undoes the last activation that still stands.
func (c *Catalog) Rollback(lease *admission.Lease, name string, options WriteOptions) (registry.Set, error) {
	set, err := c.registry.Rollback(lease.Context(), name, c.guarded(lease, name, options, nil))
	return set, c.finish(lease.Context(), set, err)
}

// Delete removes a set that is at the expected revision.
func (c *Catalog) Delete(ctx context.Context, name string, expect int64) error {
	set, err := c.registry.Delete(ctx, name, expect)
	return c.finish(ctx, set, err)
}

// finish publishes a write that succeeded, even if its caller has left.
func (c *Catalog) finish(ctx context.Context, set registry.Set, err error) error {
	if err != nil {
		return err
	}
	err = c.Publish(context.WithoutCancel(ctx), set)
	if err != nil && unlessDeleted(err) == nil {
		// The set has been deleted since, which took at least the next revision.
		return c.Publish(ctx, registry.Set{Name: set.Name, Revision: set.Revision + 1, Deleted: true})
	}
	return err
}

// maxPreviews is how often a write checks its move budget, if the set keeps changing under it.
const maxPreviews = 5

// guarded checks an activation by the memory that it needs and the keys that it
// moves. The version to activate is the draft, or else a stored one.
func (c *Catalog) guarded(lease *admission.Lease, set string, options WriteOptions, draft *placement.Lookup) registry.WriteOptions {
	previews := 0
	guard := func(_ context.Context, from int64, to registry.Summary) error {
		if previews++; options.MaxMoved != nil && previews > maxPreviews {
			return fmt.Errorf("%w: set %q changed %d times while the move budget was being checked; try again once it has settled", registry.ErrStale, set, maxPreviews)
		}
		next := draft
		if next == nil {
			v, err := c.stored(lease, set, to.Number)
			if err != nil {
				return err
			}
			next = v.Lookup
		}
		if err := c.reserve(lease, set, next.Size()); err != nil || from == 0 {
			return err
		}
		return c.checkBudget(lease, set, from, next, options.MaxMoved)
	}
	return registry.WriteOptions{Comment: options.Comment, Expect: options.Expect, Guard: guard}
}

// A promise is room in the cache for a version that is about to become active.
type promise struct {
	set  string
	size int64
}

// reserve refuses a version that would make the active ones outgrow the cache,
// and otherwise keeps its room from other writes until the lease is released.
func (c *Catalog) reserve(lease *admission.Lease, set string, size int64) error {
	c.publishing.Lock()
	defer c.publishing.Unlock()
	mine := &promise{set, size}
	need := c.activeSize.Load() + c.growth(mine)
	if c.growth(mine) > 0 && need > c.cache.limit {
		return fmt.Errorf("%w: with this one, the active versions would need %s, and they can have %s; use fewer points, delete a set, or raise the server's --memory",
			admission.ErrTooLarge, humanize.IBytes(uint64(need)), humanize.IBytes(uint64(c.cache.limit)))
	}
	for other := range c.promised {
		if other.set != set {
			need += c.growth(other)
		}
	}
	if c.growth(mine) > 0 && need > c.cache.limit {
		return admission.ErrBusy // The others may yet be refused.
	}
	c.promised[mine] = struct{}{}
	lease.OnRelease(func() {
		c.publishing.Lock()
		defer c.publishing.Unlock()
		delete(c.promised, mine)
	})
	return nil
}

// growth returns what a promise adds to the set as it is now.
func (c *Catalog) growth(p *promise) int64 {
	if active := c.snapshot(p.set).Version; active != nil {
		return max(0, p.size-active.size)
	}
	return p.size
}

// checkBudget refuses a change from a stored version that moves more than the budget, if there is one.
func (c *Catalog) checkBudget(lease *admission.Lease, set string, from int64, next *placement.Lookup, budget *float64) error {
	if budget == nil {
		return nil
	}
	active, err := c.stored(lease, set, from)
	if err != nil {
		return err
	}
	return lease.Borrow(preview.Footprint(active.Lookup, next), func() error {
		diff, err := scenario.Change{Before: active.side, After: scenario.Side{Lookup: next}}.Diff(lease.Context(), 0)
		if err != nil {
			return err
		}
		return diff.Within(*budget)
	})
}
