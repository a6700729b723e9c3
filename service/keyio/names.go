package keyio

import (
	"runtime"
	"sync"
	"weak"

	"example.com/berth/registry/topology"
	"example.com/berth/service/placement"
)

// names holds each node's name ready to append, so that it is quoted once and
// not for every key.
type names struct {
	json    []string // a comma, then a JSON string
	cells   []string // a tab, then a cell
	longest int      // of either form
}

// knownNames maps a weak pointer to a topology's first node to its *names. An
// entry lasts as long as the nodes do.
var knownNames sync.Map

func namesOf(lookup *placement.Lookup) *names {
	nodes := lookup.Topology().Nodes
	id := weak.Make(&nodes[0])
	known, ok := knownNames.Load(id)
	if !ok {
		if known, ok = knownNames.LoadOrStore(id, quoteNames(nodes)); !ok {
			runtime.AddCleanup(&nodes[0], func(id weak.Pointer[topology.Node]) { knownNames.Delete(id) }, id)
		}
	}
	return known.(*names)
}

func quoteNames(nodes []topology.Node) *names {
	n := &names{json: make([]string, len(nodes)), cells: make([]string, len(nodes))}
	var text []byte
	for i, node := range nodes {
		text = AppendString(append(text[:0], ','), node.Name)
		split := len(text)
		text = appendCell(append(text, '\t'), node.Name, false)
		both := string(text)
		n.json[i], n.cells[i] = both[:split], both[split:]
		n.longest = max(n.longest, split, len(both)-split)
	}
	return n
}

// appendArray appends the names of owners as a JSON array.
func (n *names) appendArray(out []byte, owners []int32) []byte {
	start := len(out)
	for _, owner := range owners {
		if owner != placement.NoOwner {
			out = append(out, n.json[owner]...)
		}
	}
	if len(out) == start {
		return append(out, "[]"...)
	}
	out[start] = '['
	return append(out, ']')
}

// appendCells appends a cell for each of owners, an empty one for NoOwner.
func (n *names) appendCells(out []byte, owners []int32) []byte {
	for _, owner := range owners {
		if owner == placement.NoOwner {
			out = append(out, '\t')
		} else {
			out = append(out, n.cells[owner]...)
		}
	}
	return out
}
