package spell

import "example.com/berth/registry/topology"

// Stride is how much capacity each of Names has at least, so that a writer can
// copy that many bytes whatever a name's length.
const Stride = 64

// Names holds the name of each node ready to append.
type Names struct {
	JSON, Cells [][]byte
	// Longest is the length of the longest, in either form.
	Longest int
}

// NewNames spells the names of nodes.
func NewNames(nodes []topology.Node) *Names {
	n := &Names{
		JSON:  spellAll(nodes, AppendString),
		Cells: spellAll(nodes, func(out []byte, name string) []byte { return AppendCell(out, name, false) }),
	}
	for i := range nodes {
		n.Longest = max(n.Longest, len(n.JSON[i]), len(n.Cells[i]))
	}
	return n
}

// spellAll lays the spellings end to end, with padding after the last.
func spellAll(nodes []topology.Node, spell func(out []byte, name string) []byte) [][]byte {
	var text []byte
	ends := make([]int, len(nodes)+1)
	for i := range nodes {
		text = spell(text, nodes[i].Name)
		ends[i+1] = len(text)
	}
	padded, spelled := make([]byte, len(text)+Stride), make([][]byte, len(nodes))
	copy(padded, text)
	for i := range nodes {
		spelled[i] = padded[ends[i]:ends[i+1]]
	}
	return spelled
}
