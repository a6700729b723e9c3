package placement

import (
	"slices"
	"strings"

	"example.com/berth/registry/topology"
)

// Same reports whether two normalized topologies are equal, or differ only in
// an order of nodes that has no effect, now or once the down nodes are up.
func Same(a, b topology.Topology) bool {
	if a.Equal(b) {
		return true
	}
	algorithm, err := find(a.Algorithm)
	if err != nil || len(a.Nodes) != len(b.Nodes) || !sortedByName(a).Equal(sortedByName(b)) {
		return false
	}
	if algorithm.Deciding == nil {
		return true
	}
	// On another program's ring, the order can matter through a single collision.
	anyDown := slices.ContainsFunc(a.Nodes, func(n topology.Node) bool { return n.Down })
	return sameChecksum(a, b) && (!anyDown || sameChecksum(allUp(a), allUp(b)))
}

func sortedByName(t topology.Topology) topology.Topology {
	t.Nodes = slices.SortedFunc(slices.Values(t.Nodes), func(a, b topology.Node) int { return strings.Compare(a.Name, b.Name) })
	return t
}

func allUp(t topology.Topology) topology.Topology {
	return t.WithDown(func(topology.Node) bool { return false })
}

func sameChecksum(a, b topology.Topology) bool {
	first, err := Compile(a)
	if err != nil {
		return false
	}
	checksum := first.Checksum() // so that only one ring is held at a time
	second, err := Compile(b)
	return err == nil && second.Checksum() == checksum
}
