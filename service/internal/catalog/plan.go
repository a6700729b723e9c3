package catalog

import (
	"context"
	"errors"

	"example.com/berth/registry"
	"example.com/berth/registry/topology"
	"example.com/berth/service/internal/admission"
	"example.com/berth/service/placement"
)

// Plan is [placement.Plan] at the lease's expense.
func Plan(lease *admission.Lease, previous, next topology.Topology, rebalance bool) (topology.Topology, error) {
	if !rebalance && !placement.NeedsPlan(next) {
		return next, nil
	}
	return admission.Compute(lease, placement.PlanFootprint(previous, next), func(ctx context.Context) (topology.Topology, error) {
		return placement.Plan(ctx, previous, next, rebalance)
	})
}

// putPlanned is Put for a topology whose table follows from the active version's.
// It writes only at the revision that it planned from, and otherwise plans again.
func (c *Catalog) putPlanned(lease *admission.Lease, name string, t topology.Topology, activate bool, options WriteOptions) (registry.Stored, error) {
	for {
		stored, err := c.planAndPut(lease, name, t, activate, options)
		lostRace := errors.Is(err, registry.ErrNoVersion) || errors.Is(err, registry.ErrStale) && options.Expect == nil
		if !lostRace {
			return stored, err
		}
	}
}

func (c *Catalog) planAndPut(lease *admission.Lease, name string, t topology.Topology, activate bool, options WriteOptions) (registry.Stored, error) {
	var previous topology.Topology
	set, err := c.registry.Set(lease.Context(), name)
	if err == nil {
		var active *Version
		if active, err = c.stored(lease, name, set.Active); err == nil {
			previous = active.Lookup.Topology()
		}
	}
	if errors.Is(err, registry.ErrNoSet) {
		set.Revision = 0
	} else if err != nil {
		return registry.Stored{}, err
	}
	if t, err = Plan(lease, previous, t, options.Rebalance); err != nil {
		return registry.Stored{}, err
	}
	options.Rebalance = false
	if options.Expect == nil {
		options.Expect = &set.Revision
	}
	return c.Put(lease, name, t, activate, options)
}
