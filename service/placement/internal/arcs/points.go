package arcs

import (
	"context"
	"math/bits"

	"example.com/berth/service/placement/internal/engine"
)

// Nobody is the node of a point whose keys have no fixed owner.
const Nobody = 1<<16 - 1

// Points is the raw material of a ring. A 32-bit hash takes the high half of
// a value, in points and keys alike.
type Points struct {
	Values []uint64
	Nodes  []uint16 // indexes into the topology's nodes, or Nobody

	ctx context.Context // of the build
}

// yieldPoints is how many points are listed or sorted between calls of [engine.Yield].
const yieldPoints = 1 << 12

// NewPoints returns an empty list with room for n points.
func NewPoints(ctx context.Context, n int) *Points {
	return &Points{make([]uint64, 0, n+window), make([]uint16, 0, n+window), ctx}
}

// Clone returns a copy.
func (p *Points) Clone() *Points {
	c := NewPoints(p.ctx, len(p.Values))
	c.Values, c.Nodes = append(c.Values, p.Values...), append(c.Nodes, p.Nodes...)
	return c
}

// Add appends a point.
func (p *Points) Add(value uint64, node int) {
	p.Values = append(p.Values, value)
	p.Nodes = append(p.Nodes, uint16(node))
	if len(p.Values)%yieldPoints == 0 {
		engine.Yield(p.ctx)
	}
}

// Sort orders the points by value. Equal ones stay in the order added.
func (p *Points) Sort() {
	n := len(p.Values)
	p.sortBelow(64, Points{Values: make([]uint64, n), Nodes: make([]uint16, n)})
}

const (
	radixBits = 11
	fewPoints = 24 // are quicker to sort by insertion
)

// sortBelow is a radix sort of points whose values differ only in their low
// bits. It deals them into piles by the highest of those, then sorts each pile.
func (p Points) sortBelow(lowBits int, spare Points) {
	n := len(p.Values)
	if n <= fewPoints || lowBits == 0 {
		p.insertionSort()
		return
	}
	if n >= yieldPoints/4 {
		engine.Yield(p.ctx)
	}
	width := min(radixBits, bits.Len(uint(n)), lowBits)
	shift, mask := lowBits-width, uint64(1)<<width-1
	var next [1<<radixBits + 1]int32 // where each pile's next point goes
	for _, value := range p.Values {
		next[value>>shift&mask+1]++
	}
	largest := int32(0)
	for pile := range mask + 1 {
		largest = max(largest, next[pile+1])
		next[pile+1] += next[pile]
	}
	copy(spare.Values, p.Values)
	copy(spare.Nodes, p.Nodes)
	for i, value := range spare.Values[:n] {
		place := &next[value>>shift&mask]
		p.Values[*place], p.Nodes[*place] = value, spare.Nodes[i]
		*place++
	}
	if largest <= fewPoints {
		p.insertionSort()
		return
	}
	start := int32(0)
	for _, end := range next[:mask+1] {
		Points{p.Values[start:end], p.Nodes[start:end], p.ctx}.sortBelow(shift, spare)
		start = end
	}
}

func (p Points) insertionSort() {
	for i := 1; i < len(p.Values); i++ {
		value, node, j := p.Values[i], p.Nodes[i], i
		for ; j > 0 && p.Values[j-1] > value; j-- {
			p.Values[j], p.Nodes[j] = p.Values[j-1], p.Nodes[j-1]
		}
		p.Values[j], p.Nodes[j] = value, node
	}
}
