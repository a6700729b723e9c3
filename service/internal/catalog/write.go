package catalog

import (
	"context"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"

	"example.com/berth/registry"
	"example.com/berth/registry/topology"
	"example.com/berth/service/internal/memory"
	"example.com/berth/service/placement"
	"example.com/berth/service/preview"
)

// Terms are the conditions of a write, and its comment.
type Terms struct {
	Comment  string
	Expect   *int64   // the revision that the set must be at
	MaxMoved *float64 // the move budget, over which the error is a *preview.BudgetError
}

// Put stores a topology as a set's next version, as [registry.Registry.Put] does.
// The move budget holds even for a version that is not activated yet.
func (c *Catalog) Put(lease *memory.Lease, set string, t topology.Topology, activate bool, terms Terms) (registry.Stored, error) {
	ctx := lease.Context()
	if err := registry.CheckName(set); err != nil {
		return registry.Stored{}, err
	}
	draft, err := Compile(lease, t)
	if err != nil {
		return registry.Stored{}, err
	}
	if !activate && terms.MaxMoved != nil {
		if err := c.previewDraft(lease, set, draft, terms); err != nil {
			return registry.Stored{}, err
		}
	}
	c.drafts.Store(draft, nil)
	defer c.drafts.Delete(draft)
	stored, err := c.registry.Put(ctx, set,
		registry.Draft{Topology: draft.Topology(), Checksum: draft.Checksum(), Activate: activate},
		c.change(lease, set, terms, draft))
	return stored, c.finish(ctx, stored.Set, err)
}

// previewDraft holds a draft against the budget. It leaves a set that is missing
// or not as expected to the registry.
func (c *Catalog) previewDraft(lease *memory.Lease, name string, draft *placement.Lookup, terms Terms) error {
	set, err := c.registry.Set(lease.Context(), name)
	switch {
	case errors.Is(err, registry.ErrNoSet):
		return nil
	case err != nil:
		return err
	case terms.Expect != nil && *terms.Expect != set.Revision:
		return nil
	}
	return c.withinBudget(lease, name, set.Active, draft, *terms.MaxMoved)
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
func (c *Catalog) Activate(lease *memory.Lease, name string, version int64, terms Terms) (registry.Set, error) {
	set, err := c.registry.Activate(lease.Context(), name, version, c.change(lease, name, terms, nil))
	return set, c.finish(lease.Context(), set, err)
}

// Rollback undoes the last activation that still stands.
func (c *Catalog) Rollback(lease *memory.Lease, name string, terms Terms) (registry.Set, error) {
	set, err := c.registry.Rollback(lease.Context(), name, c.change(lease, name, terms, nil))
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
	if errors.Is(err, registry.ErrNoSet) || errors.Is(err, registry.ErrNoVersion) {
		// The set has been deleted since, which took at least the next revision.
		return c.Publish(ctx, registry.Set{Name: set.Name, Revision: set.Revision + 1, Deleted: true})
	}
	return err
}

// change guards an activation by the memory that it needs and the keys that it
// moves. The version to activate is the draft, or else a stored one.
func (c *Catalog) change(lease *memory.Lease, set string, terms Terms, draft *placement.Lookup) registry.Change {
	guard := func(_ context.Context, from int64, to registry.Summary) error {
		next := draft
		if next == nil {
			v, err := c.stored(lease, set, to.Number)
			if err != nil {
				return err
			}
			next = v.Lookup
		}
		if err := c.fits(set, next); err != nil || from == 0 || terms.MaxMoved == nil {
			return err
		}
		return c.withinBudget(lease, set, from, next, *terms.MaxMoved)
	}
	return registry.Change{Comment: terms.Comment, Expect: terms.Expect, Guard: guard}
}

// fits refuses a version that would make the active ones outgrow the cache.
func (c *Catalog) fits(set string, next *placement.Lookup) error {
	growth := SizeOf(next)
	if active := c.snapshot(set).Version; active != nil {
		growth -= active.size
	}
	if need := c.activeSize.Load() + growth; growth > 0 && need > c.cache.limit {
		return fmt.Errorf("%w: with this one, the active versions would need %s, and they can have %s; use fewer points, delete a set, or raise the server's --memory",
			memory.ErrTooLarge, humanize.IBytes(uint64(need)), humanize.IBytes(uint64(c.cache.limit)))
	}
	return nil
}

func (c *Catalog) withinBudget(lease *memory.Lease, set string, from int64, next *placement.Lookup, budget float64) error {
	active, err := c.stored(lease, set, from)
	if err != nil {
		return err
	}
	return lease.Borrow(preview.Footprint(active.Lookup, next), func() error {
		diff, err := preview.Compare(lease.Context(), active.Lookup, next, 0)
		if err != nil {
			return err
		}
		return diff.Within(budget)
	})
}
