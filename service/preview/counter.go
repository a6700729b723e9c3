package preview

import (
	"slices"
	"sync"

	"example.com/berth/service/placement"
)

// A Counter compares two lookups over the keys that it is given, in memory that
// does not grow with them. It is safe for concurrent use, and most of its work
// runs in parallel.
type Counter struct {
	*pair

	mu     sync.Mutex
	tally  *tally
	totals KeyTotals
}

// NewCounter returns a Counter that has seen no key.
func NewCounter(before, after *placement.Lookup) *Counter {
	return newCounter(newPair(before, after), Counted)
}

func newCounter(p *pair, method Method) *Counter {
	return &Counter{pair: p, tally: newTally(p, method)}
}

var scratch = sync.Pool{New: func() any { return new(located) }}

// located holds a batch's owners on both sides, and which of its keys differ.
type located struct {
	from, to  []int32
	differing []int

	// With a range, the keys in it, their sizes and their places among all.
	keys   []string
	sizes  []int64
	places []int
}

// Add counts keys. Sizes is nil, or holds each key's bytes, none negative.
//
// Unless nil, moved is called in order for each key whose owners differ, with
// its place in keys and its owners in each lookup, which it must not keep.
func (c *Counter) Add(keys []string, sizes []int64, moved func(i int, from, to []int32)) {
	l := scratch.Get().(*located)
	defer scratch.Put(l)
	if c.only != Everything {
		defer func() { clear(l.keys) }()
		keys, sizes = c.filter(l, keys, sizes)
		if all := moved; all != nil {
			moved = func(i int, from, to []int32) { all(l.places[i], from, to) }
		}
	}
	m, n := c.before.Width(), c.after.Width()
	l.from, l.to = slices.Grow(l.from[:0], c.batch()*m)[:c.batch()*m], slices.Grow(l.to[:0], c.batch()*n)[:c.batch()*n]
	for start := 0; start < len(keys); start += c.batch() {
		end := min(start+c.batch(), len(keys))
		c.before.Locate(l.from, keys[start:end])
		if c.after.Lookup == c.before.Lookup {
			copy(l.to, l.from)
		} else {
			c.after.Locate(l.to, keys[start:end])
		}
		c.record(l, end-start, sizes[min(start, len(sizes)):])
		if moved != nil {
			for _, i := range l.differing {
				moved(start+i, l.from[i*m:][:m], l.to[i*n:][:n])
			}
		}
	}
}

func (c *Counter) filter(l *located, keys []string, sizes []int64) ([]string, []int64) {
	l.keys, l.sizes, l.places = l.keys[:0], l.sizes[:0], l.places[:0]
	for i, key := range keys {
		if c.only.Contains(c.positions.Position(key)) {
			l.keys, l.places = append(l.keys, key), append(l.places, i)
			if len(sizes) > 0 {
				l.sizes = append(l.sizes, sizes[i])
			}
		}
	}
	return l.keys, l.sizes
}

func (c *Counter) record(l *located, keys int, sizes []int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	m, n := c.before.Width(), c.after.Width()
	l.differing = l.differing[:0]
	for i := range keys {
		var size int64
		if len(sizes) > 0 {
			size = sizes[i]
			c.totals.BytesTotal = addBytes(c.totals.BytesTotal, size)
		}
		if c.tally.add(l.from[i*m:][:m], l.to[i*n:][:n], 1, size) {
			l.differing = append(l.differing, i)
		}
	}
	c.totals.Total += int64(keys)
	c.totals.Moved += int64(len(l.differing))
}

// Diff reports on the keys so far, listing at most flowLimit flows.
func (c *Counter) Diff(flowLimit int) Diff {
	c.mu.Lock()
	defer c.mu.Unlock()
	d, totals := c.tally.diff(flowLimit), c.totals
	for _, node := range d.Nodes {
		totals.BytesCopied = addBytes(totals.BytesCopied, node.BytesGained)
	}
	d.Keys = &totals
	return d
}
