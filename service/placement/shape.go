package placement

import "example.com/berth/service/placement/internal/engine"

// A Shape is what is known of a lookup over all possible keys, which lets
// package preview calculate where it would otherwise sample. At most one of
// Rendezvous, Arcs and Slots is set.
type Shape struct {
	// Weights holds the weight that each node counts for: 0 unless it is live.
	Weights []float64
	// ByAddress says that names are mere labels, so a node's address identifies it.
	ByAddress bool
	// KeyPart says which part of a key is hashed, a hash tag aside. It is "" for all of it.
	KeyPart string

	// Rendezvous says that nodes race for each key, so that Weights alone
	// decide what share each gets first.
	Rendezvous bool
	// Arcs lists the ranges into which a ring cuts the 64-bit hashes of keys.
	Arcs Arcs
	// Slots is the table that a key's hash picks its one owner from.
	Slots *Slots
}

type (
	// Arcs has three methods. Space names the key hash, and arcs in the same
	// space can be compared. Len counts the arcs. Read(first, ends, owners)
	// describes len(ends) of them: the last hash of each, and its owners.
	Arcs = engine.Arcs
	// Slots has the Owners of each slot, and names the key hash in Space. A key's
	// slot is its hash, below Range unless that is 0, modulo the number of slots;
	// with Jump, it is the key's jump hash.
	Slots = engine.Slots
)

// Shape returns the lookup's shape.
func (l *Lookup) Shape() Shape {
	s := Shape{Weights: make([]float64, len(l.topology.Nodes)), ByAddress: l.algorithm.ByAddress, Rendezvous: l.algorithm.Rendezvous}
	for i, node := range l.topology.Nodes {
		if !node.Down {
			s.Weights[i] = weight(l.algorithm, node)
		}
	}
	if l.algorithm.KeyPart != nil {
		s.KeyPart = l.algorithm.KeyPart(l.topology.Options)
	}
	switch e := l.engine.(type) {
	case engine.Arcs:
		s.Arcs = e
	case engine.Slotted:
		s.Slots = e.Slots()
	}
	return s
}

// HashTag returns the two characters that mark the part of a key to hash, or "".
func (l *Lookup) HashTag() string { return hashTag(l.algorithm, l.topology) }
