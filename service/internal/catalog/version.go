package catalog

import (
	"container/list"
	"crypto/sha256"
	"fmt"
	"slices"

	"example.com/berth/registry"
	"example.com/berth/registry/topology"
	"example.com/berth/service/internal/memory"
	"example.com/berth/service/keyio"
	"example.com/berth/service/placement"
)

// A Version is a stored version compiled, or a variant of one. It never changes.
type Version struct {
	Stored registry.Summary // of a variant, that of the version that it varies
	Lookup *placement.Lookup

	// The cache's books.
	key    key
	size   int64
	parent *Version // whose tables Lookup may share
	pins   int
	idle   *list.Element
}

// A key names a version or a variant. No set uses a number twice, so it never
// comes to name another.
type key struct {
	set    string
	number int64
	// variant is a digest, since a list of nodes to exclude can be long.
	variant [sha256.Size]byte
}

func (k key) with(variant ...any) key {
	k.variant = sha256.Sum256(fmt.Appendf(k.variant[:], "%#v", variant))
	return k
}

// Get returns a version of a set, or with number 0 the active one. Its memory
// stays accounted for until the lease is released.
func (c *Catalog) Get(lease *memory.Lease, set string, number int64) (*Version, error) {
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
func (c *Catalog) stored(lease *memory.Lease, set string, number int64) (*Version, error) {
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
			return err
		})
	})
}

// SizeOf returns the bytes that a lookup holds once it has answered a request.
func SizeOf(lookup *placement.Lookup) int64 { return lookup.Size() + keyio.NamesSize(lookup) }

// DecodeFootprint estimates the bytes that it takes to decode a topology of so
// many bytes of JSON and at most so many nodes.
func DecodeFootprint(size int64, nodes int) int64 {
	return min(8*size, 2*size+2048*int64(nodes))
}

// Compile compiles a topology that is not stored, at the lease's expense.
func Compile(lease *memory.Lease, t topology.Topology) (*placement.Lookup, error) {
	lookup, err := compile(lease, t)
	if err != nil {
		return nil, err
	}
	return lookup, lease.Take(SizeOf(lookup))
}

// compile charges the lease only while it builds.
func compile(lease *memory.Lease, t topology.Topology) (lookup *placement.Lookup, err error) {
	err = lease.Borrow(placement.Footprint(t), func() (err error) {
		lookup, err = placement.Compile(t)
		return err
	})
	return lookup, err
}

// A Variant asks a version another question than its topology does. Each field's
// zero value changes nothing.
type Variant struct {
	Algorithm string
	Replicas  int
	Exclude   []string
}

// Vary returns a variant of a version, on the terms of [Catalog.Get].
func (c *Catalog) Vary(lease *memory.Lease, v *Version, variant Variant) (_ *Version, err error) {
	if variant.Algorithm != "" && variant.Algorithm != v.Lookup.Topology().Algorithm {
		if v, err = c.switched(lease, v, variant.Algorithm, variant.Replicas); err != nil {
			return nil, err
		}
	}
	replicas := variant.Replicas
	if replicas == v.Lookup.Topology().Replicas {
		replicas = 0
	}
	if replicas == 0 && len(variant.Exclude) == 0 {
		return v, nil
	}
	return c.viewed(lease, v, replicas, variant.Exclude)
}

// switched takes replicas too, as the other algorithm may refuse the version's own.
func (c *Catalog) switched(lease *memory.Lease, from *Version, algorithm string, replicas int) (*Version, error) {
	return c.cache.get(lease, from.key.with(algorithm, replicas), func(v *Version) error {
		t, err := placement.Switch(from.Lookup.Topology(), algorithm)
		if err != nil {
			return err
		}
		if replicas != 0 {
			t.Replicas = replicas
		}
		v.Stored = from.Stored
		v.Lookup, err = compile(lease, t)
		return err
	})
}

func (c *Catalog) viewed(lease *memory.Lease, from *Version, replicas int, exclude []string) (*Version, error) {
	exclude = slices.Compact(slices.Sorted(slices.Values(exclude)))
	return c.cache.get(lease, from.key.with(replicas, exclude), func(v *Version) error {
		v.Stored, v.parent = from.Stored, from
		return lease.Borrow(from.Lookup.WithFootprint(replicas, exclude), func() (err error) {
			v.Lookup, err = from.Lookup.With(replicas, exclude)
			return err
		})
	})
}
