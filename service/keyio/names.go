package keyio

import (
	"runtime"
	"strings"
	"sync"
	"weak"

	"example.com/berth/registry/topology"
	"example.com/berth/service/placement"
)

// names holds each node's name ready to append, so that it is quoted once and
// not for every key. Each string has at least stride bytes of memory after it.
type names struct {
	json     []string // a comma, then a JSON string
	afterKey []string // all that lies between a key with this one owner and the next key
	rowEnds  []string // a tab, a cell and a newline
	longest  int      // of json and rowEnds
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
	n := new(names)
	forms := []struct {
		list  *[]string
		spell func(out []byte, name string) []byte
	}{
		{&n.json, func(out []byte, name string) []byte { return AppendString(append(out, ','), name) }},
		{&n.afterKey, func(out []byte, name string) []byte {
			return append(AppendString(append(out, `","nodes":[`...), name), "]}"+beforeKey...)
		}},
		{&n.rowEnds, func(out []byte, name string) []byte {
			return append(appendCell(append(out, '\t'), name, false), '\n')
		}},
	}
	ends := make([]int, len(nodes)+1)
	for _, form := range forms {
		var text []byte
		for i := range nodes {
			text = form.spell(text, nodes[i].Name)
			ends[i+1] = len(text)
		}
		padded := string(text) + strings.Repeat(" ", stride)
		*form.list = make([]string, len(nodes))
		for i := range nodes {
			(*form.list)[i] = padded[ends[i]:ends[i+1]]
		}
	}
	for i := range nodes {
		n.longest = max(n.longest, len(n.json[i]), len(n.rowEnds[i]))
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
			end := n.rowEnds[owner]
			out = append(out, end[:len(end)-1]...)
		}
	}
	return out
}
