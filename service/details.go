package service

import (
	"io"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/go-json-experiment/json"

	"example.com/berth/registry/topology"
	"example.com/berth/service/placement"
)

// namedNodes notes which nodes the results name, for details=true.
type namedNodes struct {
	nodes [2][]topology.Node // of each side
	named [2][]atomic.Bool
}

// detailsFootprint returns the most memory that details take: a little for each
// node, and the text on its way out, which is written a string at a time.
func detailsFootprint(lookups []*placement.Lookup) int64 {
	const nodeBytes, longestEscape, mostText = 24, 6, 1 << 20
	var nodes, text int64
	for _, lookup := range lookups {
		nodes, text = nodes+int64(len(lookup.Topology().Nodes)), text+longestEscape*lookup.Size()
	}
	return nodes*nodeBytes + min(text, mostText)
}

func newNamedNodes(lookups []*placement.Lookup) *namedNodes {
	n := new(namedNodes)
	for side, lookup := range lookups {
		n.nodes[side] = lookup.Topology().Nodes
		n.named[side] = make([]atomic.Bool, len(n.nodes[side]))
	}
	return n
}

func (n *namedNodes) observe(side int, owners []int32) {
	named := n.named[side]
	for _, owner := range owners {
		if owner != placement.NoOwner && !named[owner].Load() {
			named[owner].Store(true)
		}
	}
}

// write writes the field nodes, in order of name. Of a node that both sides
// name, it gives the first side's record.
func (n *namedNodes) write(w io.Writer) error {
	var records []*topology.Node
	for side, nodes := range n.nodes {
		for i := range nodes {
			if n.named[side][i].Load() {
				records = append(records, &nodes[i])
			}
		}
	}
	slices.SortStableFunc(records, func(a, b *topology.Node) int { return strings.Compare(a.Name, b.Name) })
	records = slices.CompactFunc(records, func(a, b *topology.Node) bool { return a.Name == b.Name })
	if _, err := io.WriteString(w, `,"nodes":`); err != nil {
		return err
	}
	return json.MarshalWrite(w, records, json.Deterministic(true))
}
