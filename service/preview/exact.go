package preview

import (
	"context"
	"math"

	"example.com/berth/service/placement"
)

// sweep goes round two rings together. Between one arc's end and the next, on
// either ring, all keys have the same owners on both.
func sweep(ctx context.Context, p *pair, before, after placement.Arcs) (*tally, error) {
	t := newTally(p, Exact)
	a, b := newCursor(before, p.before.Width(), p.batch()), newCursor(after, p.after.Width(), p.batch())
	for start := uint64(0); start < math.MaxUint64; {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		a.refill()
		b.refill()
		i, j := a.at, b.at
		for i < len(a.ends) && j < len(b.ends) {
			end := min(a.ends[i], b.ends[j])
			if end > start {
				t.add(a.owners[i*a.width:][:a.width], b.owners[j*b.width:][:b.width], float64(end-start), 0)
			}
			if a.ends[i] == end {
				i++
			}
			if b.ends[j] == end {
				j++
			}
			start = end
		}
		a.at, b.at = i, j
	}
	return t, nil
}

// A cursor reads a ring's arcs a batch at a time.
type cursor struct {
	arcs   placement.Arcs
	width  int
	read   int // arcs, so far
	ends   []uint64
	owners []int32
	at     int // the current arc's place in ends
}

func newCursor(arcs placement.Arcs, width, batch int) *cursor {
	return &cursor{arcs: arcs, width: width, ends: make([]uint64, 0, batch), owners: make([]int32, batch*width)}
}

func (c *cursor) refill() {
	if c.at < len(c.ends) {
		return
	}
	c.ends = c.ends[:min(cap(c.ends), c.arcs.Len()-c.read)]
	c.arcs.Read(c.read, c.ends, c.owners[:len(c.ends)*c.width])
	c.read, c.at = c.read+len(c.ends), 0
}
