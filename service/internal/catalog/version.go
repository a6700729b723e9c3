package catalog

import (
	"container/list"
	"context"
	"crypto/sha256"
	"fmt"

	"example.com/berth/registry"
	"example.com/berth/registry/topology"
	"example.com/berth/service/internal/admission"
	"example.com/berth/service/placement"
	"example.com/berth/service/scenario"
)

// A Version is a stored version compiled, or a variant of one. It never changes.
type Version struct {
	Stored registry.Summary // zero for a variant
	Lookup *placement.Lookup
	side   scenario.Side

	// The rest is the cache's, and is guarded by its lock.
	key    key
	size   int64
	parent *Version // whose tables Lookup may share
	pins   int
	idle   *list.Element
}

// Record returns a stored version as the registry has it.
func (v *Version) Record() registry.Version {
	return registry.Version{Summary: v.Stored, Topology: v.Lookup.Topology()}
}

// A key names a stored version by set and number, which no set uses twice, or a
// variant by its base and a digest of what differs.
type key struct {
	set     string
	number  int64
	base    *placement.Lookup
	variant [sha256.Size]byte
}

var noVariant [sha256.Size]byte

// Side returns a version of a set, or with number 0 the active one. Its memory
// stays accounted for until the lease is released.
func (c *Catalog) Side(lease *admission.Lease, set string, number int64) (scenario.Side, error) {
	stale := c.Stale() || c.snapshot(set).Behind()
	v, err := c.version(lease, set, number)
	if err != nil {
		return scenario.Side{}, err
	}
	side := v.side
	side.Stale = stale
	return side, nil
}

func (c *Catalog) version(lease *admission.Lease, set string, number int64) (*Version, error) {
	s := c.snapshot(set)
	if s.Version == nil {
		// Another server may have made the set a moment ago.
		var err error
		if s, err = c.refresh(lease.Context(), set); err != nil {
			return nil, err
		}
	}
	if number == 0 || number == s.Set.Active {
		return s.Version, nil
	}
	if number < s.Set.First {
		// The cache may still have it, from before the set was deleted and made again.
		return nil, fmt.Errorf("%w: set %q has no version %d; its first is %d", registry.ErrNoVersion, set, number, s.Set.First)
	}
	return c.stored(lease, set, number)
}

// stored returns a version from the cache, or else from the store.
func (c *Catalog) stored(lease *admission.Lease, set string, number int64) (*Version, error) {
	return c.cache.get(lease, key{set: set, number: number}, func(v *Version) (err error) {
		if v.Stored, err = c.registry.Summary(lease.Context(), set, number); err != nil {
			return err
		}
		return lease.Borrow(DecodeFootprint(v.Stored.Size, v.Stored.Nodes), func() error {
			version, err := c.registry.Version(lease.Context(), set, number)
			if err != nil {
				return err
			}
			if v.Lookup = c.draftOf(version.Topology); v.Lookup == nil {
				v.Lookup, err = compile(lease, version.Topology)
			}
			v.side = scenario.Stored(set, number, v.Stored.Checksum, v.Lookup)
			return err
		})
	})
}

// DecodeFootprint estimates the bytes that it takes to decode a topology of so
// many bytes of JSON and at most so many nodes.
func DecodeFootprint(size int64, nodes int) int64 {
	return min(8*size, 2*size+2048*int64(nodes))
}

// Compile compiles a topology that is not stored, at the lease's expense.
func Compile(lease *admission.Lease, t topology.Topology) (*placement.Lookup, error) {
	lookup, err := compile(lease, t)
	if err != nil {
		return nil, err
	}
	return lookup, lease.Take(lookup.Size())
}

// compile charges the lease only while it builds.
func compile(lease *admission.Lease, t topology.Topology) (*placement.Lookup, error) {
	return admission.Compute(lease, placement.Footprint(t), func(ctx context.Context) (*placement.Lookup, error) {
		return placement.CompileContext(ctx, t)
	})
}
