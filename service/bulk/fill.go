package bulk

import "example.com/berth/service/internal/spell"

//go:generate go run -C ../placement/internal/asmgen . -out ../../../bulk/fill_amd64.s bulk

// A glue is a little fixed text, which takes one move to copy.
type glue struct {
	text [16]byte
	size [2]int // before a piece, and before an empty place
}

func beforeOwner(text string) (g glue) {
	g.size[0] = copy(g.text[:], text)
	return g
}

func always(text string) glue {
	g := beforeOwner(text)
	g.size[1] = g.size[0]
	return g
}

// A place is one part of every result of a batch: the key, or one of its owners.
type place struct {
	before *glue
	// Every step-th of picks says which piece the next result gets.
	picks []int32
	step  int
	// from holds the pieces of two sides. A pick from the second has secondSide added.
	from *[2]spell.Pieces
}

// secondSide is above the index of any node, and of any key of a batch.
const secondSide = 1 << 16

// fillGo appends so many results. Its kernel takes a third of the time, since it has
// no branch on a length or an empty place, which the CPU could not guess.
func fillGo(out []byte, results int, places []place, end *glue) []byte {
	for i := range results {
		for j := range places {
			p := &places[j]
			pick := p.picks[i*p.step]
			out = p.before.append(out, uint32(pick)>>31)
			out = spell.AppendShort(out, p.from[(pick+1)/secondSide].At(pick%secondSide))
		}
		out = end.append(out, 0)
	}
	return out
}

func (g *glue) append(out []byte, empty uint32) []byte {
	n := len(out)
	*(*[16]byte)(out[n : n+16]) = g.text
	return out[:n+g.size[empty]]
}
