package keyio

import (
	"runtime"
	"sync"
	"weak"

	"example.com/berth/registry/topology"
	"example.com/berth/service/placement"
)

// names holds each node's name ready to append, so that it is quoted once and
// not for every key. Each string has at least stride bytes of memory after it.
type names struct {
	afterKey []string // all that lies between a key with this one owner and the next key
	rowEnds  []string // a tab, a cell and a newline
	longest  int      // of any name, in either form, with its separator
}

// The fixed parts of JSON results.
const (
	beforeKey   = `,{"key":"`
	beforeOwner = `","nodes":[`
	afterOwner  = `]}` + beforeKey
)

// NamesSize estimates the bytes that this package holds, for as long as the
// lookup lives, once it has written results from it.
func NamesSize(lookup *placement.Lookup) (size int64) {
	const fixed = 2*16 + len(beforeOwner+`""`+afterOwner+"\t\n")
	for _, node := range lookup.Topology().Nodes {
		size += int64(fixed + 2*len(node.Name))
	}
	return size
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
	n := &names{
		afterKey: spellAll(nodes, func(out []byte, name string) []byte {
			return append(AppendString(append(out, beforeOwner...), name), afterOwner...)
		}),
		rowEnds: spellAll(nodes, func(out []byte, name string) []byte {
			return append(appendCell(append(out, '\t'), name, false), '\n')
		}),
	}
	for i := range nodes {
		n.longest = max(n.longest, len(n.opened(int32(i))), len(n.rowEnds[i]))
	}
	return n
}

// spellAll lays every node's spelling end to end, with padding after the last.
func spellAll(nodes []topology.Node, spell func(out []byte, name string) []byte) []string {
	var text []byte
	ends := make([]int, len(nodes)+1)
	for i := range nodes {
		text = spell(text, nodes[i].Name)
		ends[i+1] = len(text)
	}
	padded, spelled := string(append(text, make([]byte, stride)...)), make([]string, len(nodes))
	for i := range nodes {
		spelled[i] = padded[ends[i]:ends[i+1]]
	}
	return spelled
}

// opened returns a bracket and then a name as a JSON string.
func (n *names) opened(owner int32) string {
	s := n.afterKey[owner]
	return s[len(beforeOwner)-1 : len(s)-len(afterOwner)]
}

// appendArray appends the names of owners as a JSON array.
func (n *names) appendArray(out []byte, owners []int32) []byte {
	start := len(out)
	for _, owner := range owners {
		if at := len(out); owner != placement.NoOwner {
			out = append(out, n.opened(owner)...)
			out[at] = ','
		}
	}
	return closeArray(out, start)
}

// closeArray makes a JSON array of out[start:], which has a comma before each item.
func closeArray(out []byte, start int) []byte {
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
			end := n.rowEnds[owner]
			out = append(out, end[:len(end)-1]...)
		}
	}
	return out
}
