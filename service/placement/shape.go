package placement

import "example.com/berth/service/placement/internal/engine"

// Arcs lists the ranges into which a ring cuts the 64-bit hashes of keys.
//
// Space names the key hash, and arcs in the same space can be compared. Len
// counts the arcs. Read(first, ends, owners) describes len(ends) of them: the
// last hash of each, and its owners as Locate gives them.
type Arcs = engine.Arcs

// Arcs returns the lookup's arcs, if it is a ring.
func (l *Lookup) Arcs() (Arcs, bool) {
	arcs, ok := l.engine.(Arcs)
	return arcs, ok
}

// Rendezvous reports whether nodes race for each key, so that [Lookup.Weights]
// alone decide what share each gets first.
func (l *Lookup) Rendezvous() bool { return l.algorithm.Rendezvous }

// Weights returns the weight that each node counts for: 0 unless it is live.
func (l *Lookup) Weights() []float64 {
	weights := make([]float64, len(l.topology.Nodes))
	for i, node := range l.topology.Nodes {
		if !node.Down {
			weights[i] = weight(l.algorithm, node)
		}
	}
	return weights
}

// HashTag returns the two characters that mark the part of a key to hash, or "".
func (l *Lookup) HashTag() string { return hashTag(l.algorithm, l.topology) }
