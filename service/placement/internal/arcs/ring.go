// Package arcs is the engine of every ring. A key belongs to the first point at
// or above its hash, wrapping around.
//
// The simple version is a binary search in sorted values. Here an index on the
// hash leads to within a few points of the answer, and each point shares a word
// with its node, so that a lookup reads two cache lines and takes no branch
// that depends on the key.
package arcs

import (
	"math"
	"math/bits"
	"sort"

	"example.com/berth/service/placement/internal/keyhash"
)

const (
	window   = 4         // points compared at once
	nodeMask = 1<<16 - 1 // the bits of a word that hold its node
	batch    = 128       // keys hashed at once
)

// A Ring gives each key one owner. It is an [engine.Engine] and [engine.Arcs].
type Ring struct {
	hasher keyhash.Hasher
	n      int
	// words holds each point's high 48 bits, then its node plus one. A window's
	// worth of end marks follows, each with the first point's node.
	words []uint64
	low   []uint16 // the rest of each value
	index []uint32 // for each equal slice of the hashes, its first point; then n
}

// Footprint returns the most bytes held at once while a ring of n points is
// listed, sorted and built.
func Footprint(n int) int64 { return 22 * int64(n) }

// New makes a ring of at least one point, and takes over the points' memory.
// They must be sorted; of equal ones, the first gets the keys.
func New(hasher keyhash.Hasher, points *Points) *Ring {
	n := len(points.Values)
	for range window {
		points.Add(math.MaxUint64, int(points.Nodes[0]))
	}
	// Just over two points a slice keep the index under two bytes a point.
	r := &Ring{hasher: hasher, n: n, words: points.Values, low: points.Nodes, index: make([]uint32, n*7/16+2)}
	for _, value := range points.Values[:n] {
		r.index[r.slice(value)+1]++
	}
	for i := 1; i < len(r.index); i++ {
		r.index[i] += r.index[i-1]
	}
	for i, value := range points.Values {
		r.words[i], r.low[i] = value&^nodeMask|uint64(points.Nodes[i]+1), uint16(value)
	}
	return r
}

func (r *Ring) slice(hash uint64) uint64 { return hash >> 32 * uint64(len(r.index)-1) >> 32 }

func (r *Ring) value(point int) uint64 { return r.words[point]&^nodeMask | uint64(r.low[point]) }

func (r *Ring) node(point int) int32 { return int32(r.words[point]&nodeMask) - 1 }

// find replaces each hash with the number of its point, which is n past the
// last one. The index is read in a pass of its own so that cache misses overlap.
func (r *Ring) find(hashes []uint64) {
	var starts [batch]uint32
	for i, hash := range hashes {
		starts[i] = r.index[r.slice(hash)]
	}
	words := r.words
	for i, hash := range hashes {
		start := uint64(starts[i])
		point := start + below((*[window]uint64)(words[start:]), hash&^nodeMask)
		if words[point] <= hash|nodeMask {
			point = r.search(hash)
		}
		hashes[i] = point
	}
}

// findOne is find for a single hash.
func (r *Ring) findOne(hash uint64) int {
	start := uint64(r.index[r.slice(hash)])
	point := start + below((*[window]uint64)(r.words[start:]), hash&^nodeMask)
	if r.words[point] <= hash|nodeMask {
		point = r.search(hash)
	}
	return int(point)
}

// below counts the words under a limit.
func below(words *[window]uint64, limit uint64) uint64 {
	_, a := bits.Sub64(words[0], limit, 0)
	_, b := bits.Sub64(words[1], limit, 0)
	_, c := bits.Sub64(words[2], limit, 0)
	_, d := bits.Sub64(words[3], limit, 0)
	return a + b + c + d
}

// search decides when the point lies past the window, or 48 bits are too few.
func (r *Ring) search(hash uint64) uint64 {
	slice := r.slice(hash)
	start, end := int(r.index[slice]), int(r.index[slice+1])
	return uint64(start + sort.Search(end-start, func(i int) bool { return r.value(start+i) >= hash }))
}

// Locate writes each key's owner.
func (r *Ring) Locate(owners []int32, keys []string) {
	if len(keys) == 1 {
		owners[0] = r.Owner(keys[0])
		return
	}
	var buffer [batch]uint64
	for len(keys) > 0 {
		points := r.findKeys(&buffer, keys)
		for i, point := range points {
			owners[i] = r.node(int(point))
		}
		owners, keys = owners[len(points):], keys[len(points):]
	}
}

// findKeys returns the points of as many keys as the buffer holds.
func (r *Ring) findKeys(buffer *[batch]uint64, keys []string) []uint64 {
	points := buffer[:min(batch, len(keys))]
	r.hasher.SumAll(points, keys[:len(points)])
	r.find(points)
	return points
}

// Owner returns one key's owner.
func (r *Ring) Owner(key string) int32 { return r.node(r.findOne(r.hasher.Sum(key))) }

// Size returns the bytes that the ring holds.
func (r *Ring) Size() int64 { return int64(8*cap(r.words) + 2*cap(r.low) + 4*cap(r.index)) }

// Space names the key hash.
func (r *Ring) Space() string { return r.hasher.Space() }

// Len returns the number of arcs: one up to each point, and one past the last.
func (r *Ring) Len() int { return r.n + 1 }

// Read describes arcs from number first on.
func (r *Ring) Read(first int, ends []uint64, owners []int32) {
	for i := range ends {
		ends[i], owners[i] = r.value(first+i), r.node(first+i)
	}
}
