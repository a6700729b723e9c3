package spell

import (
	"slices"

	"example.com/berth/registry/topology"
)

// Pieces are spellings that lie in one text, which has a [Stride] of capacity after
// the last. They are numbered from -1, as owners are.
type Pieces struct {
	Text  []byte
	Spans []Span
}

// A Span is where a piece lies.
type Span = struct{ Start, End uint32 }

// At returns a piece.
func (p *Pieces) At(i int32) []byte { return p.Text[p.Spans[i+1].Start:p.Spans[i+1].End] }

// Respell spells every piece anew in a buffer, and returns that.
func (p *Pieces) Respell(buffer []byte, spell func(out, piece []byte) []byte) []byte {
	buffer = buffer[:0]
	for i, s := range p.Spans {
		start := len(buffer)
		buffer = spell(buffer, p.Text[s.Start:s.End])
		p.Spans[i] = Span{uint32(start), uint32(len(buffer))}
	}
	p.Text = slices.Grow(buffer, Stride)
	return p.Text
}

// Names holds the name of each node, ready to write, and an empty one for no node.
type Names struct {
	JSON, Cells Pieces
	// Longest is the length of the longest, in either form.
	Longest int
}

// NewNames spells the names of nodes.
func NewNames(nodes []topology.Node) *Names {
	var text []byte
	spans := make([]Span, len(nodes)+1)
	for i := range nodes {
		text = append(text, nodes[i].Name...)
		spans[i+1] = Span{spans[i].End, uint32(len(text))}
	}
	spellAll := func(spell func(out, name []byte) []byte) Pieces {
		all := slices.Clone(spans)
		named := Pieces{text, all[1:]}
		return Pieces{named.Respell(make([]byte, 0, len(text)+2*len(nodes)+Stride), spell), all}
	}
	n := &Names{JSON: spellAll(appendString), Cells: spellAll(func(out, name []byte) []byte { return AppendCell(out, name, false) })}
	for _, s := range slices.Concat(n.JSON.Spans, n.Cells.Spans) {
		n.Longest = max(n.Longest, int(s.End-s.Start))
	}
	return n
}
