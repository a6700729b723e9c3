// Package scenario says what a question means: which topologies it is about,
// how its parameters vary them, and what the answer says of where it came from.
// The server and the commands both ask through it, so they cannot disagree.
//
// A [Side] is one topology. [Locate] asks one or two for owners, and a [Change]
// compares two. The package is pure.
package scenario

import (
	"context"
	"fmt"
	"slices"

	"example.com/berth/registry/topology"
	"example.com/berth/service/placement"
	"example.com/berth/service/preview"
)

// A Side is a compiled topology and where it came from.
type Side struct {
	*placement.Lookup
	// Label names it in reports: cache@3, a path, or "proposal".
	Label string

	// Set, Version and StoredChecksum are those of the stored version that it is
	// or varies, and otherwise zero. Revision is the set's, where that is known.
	Set               string
	Version, Revision int64
	StoredChecksum    string
	// Stale means that the server was cut off from its store.
	Stale bool
	// WhatIf means that it has been varied, and so is no stored version.
	WhatIf bool
}

// Stored returns the side of a stored version.
func Stored(set string, version int64, checksum string, lookup *placement.Lookup) Side {
	return Side{Lookup: lookup, Label: fmt.Sprintf("%s@%d", set, version), Set: set, Version: version, StoredChecksum: checksum}
}

// number returns the stored version that the side is, or 0.
func (s Side) number() int64 {
	if s.WhatIf {
		return 0
	}
	return s.Version
}

// A Variant asks what would be if a topology were otherwise. A zero field changes nothing.
type Variant struct {
	Algorithm string
	Options   topology.Options
	Replicas  int
	// Exclude names nodes to treat as down.
	Exclude []string
}

// Recompiles reports whether the variant needs new tables. Any other shares its base's.
func (v Variant) Recompiles() bool { return v.Algorithm != "" || len(v.Options) > 0 }

// Over returns t under the variant's algorithm, options and replicas.
func (v Variant) Over(t topology.Topology) (topology.Topology, error) {
	return placement.Settings{Algorithm: v.Algorithm, Replicas: v.Replicas, Options: v.Options}.Over(t)
}

// A Compiler builds variants. A server's keeps them, and accounts for their memory.
type Compiler interface {
	// Vary gets a variant that changes something, in the same form whenever it
	// means the same.
	Vary(base Side, v Variant) (*placement.Lookup, error)
}

// Direct is the Compiler that keeps nothing.
var Direct Compiler = direct{}

type direct struct{}

func (direct) Vary(base Side, v Variant) (*placement.Lookup, error) {
	lookup := base.Lookup
	if v.Recompiles() {
		t, err := v.Over(lookup.Topology())
		if err != nil {
			return nil, err
		}
		if lookup, err = placement.Compile(t); err != nil {
			return nil, err
		}
	}
	return lookup.With(v.Replicas, v.Exclude)
}

// Vary returns a variant of the side, or the side itself if v changes nothing.
func (s Side) Vary(c Compiler, v Variant) (_ Side, err error) {
	if v.Algorithm == s.Topology().Algorithm {
		v.Algorithm = ""
	}
	if v.Replicas == s.Topology().Replicas {
		v.Replicas = 0
	}
	if !v.Recompiles() && v.Replicas == 0 && len(v.Exclude) == 0 {
		return s, nil
	}
	v.Exclude = slices.Compact(slices.Sorted(slices.Values(v.Exclude)))
	s.Lookup, err = c.Vary(s, v)
	s.WhatIf = true
	return s, err
}

// A Balance is the reply to a question of how evenly a side spreads keys.
type Balance struct {
	Set string `json:"set,omitzero"`
	// Version is 0 unless the side is a stored version.
	Version int64 `json:"version,omitzero"`
	Stale   bool  `json:"stale,omitzero"`
	preview.Balance
}

// Balance says what share of all possible keys each node and zone holds.
func (s Side) Balance(ctx context.Context) (Balance, error) {
	balance, err := preview.Measure(ctx, s.Lookup)
	return Balance{s.Set, s.number(), s.Stale, balance}, err
}
