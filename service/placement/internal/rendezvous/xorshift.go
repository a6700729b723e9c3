package rendezvous

import (
	"math/bits"

	"example.com/berth/registry/topology"
	"example.com/berth/service/placement/internal/engine"
	"example.com/berth/service/placement/internal/keyhash"
)

// The multiplier of xorshift64*, and its inverse modulo 2^64.
const (
	star        = 2685821657736338717
	starInverse = 0x59071d96d81ecd35
)

// xorshiftTable scores a node as xorshift(XXH64(key) XOR XXH64(name)) * star.
//
// The xorshift distributes over XOR, so keys and names go through it apart, leaving one XOR and
// one multiply a node. Both can be undone, so the loop need not note who has the highest score.
type xorshiftTable struct {
	hasher keyhash.Hasher
	words  []uint64 // one for each live node; the last is repeated to fill a group of four
	slots  []slot   // a hash table from word to node, at most a quarter full
}

type slot struct {
	word uint64
	node int32
	used bool
}

// NewXorshift returns the unweighted engine of go-redis's ring, for a checked topology and a hash
// tag. Names with the same hash tie on every key, and the smaller one wins.
func NewXorshift(t topology.Topology, tag string) engine.Engine {
	live := engine.ByName(t, engine.Live(t))
	e := &xorshiftTable{hasher: keyhash.XXH64.WithTag(tag), slots: make([]slot, 4<<bits.Len(uint(len(live)-1)))}
	for _, node := range live {
		word := xorshift(keyhash.XXH64.Sum(t.Nodes[node].Name))
		if s := e.slot(word); !s.used {
			*s = slot{word, node, true}
			e.words = append(e.words, word)
		}
	}
	for len(e.words)%4 != 0 {
		e.words = append(e.words, e.words[len(e.words)-1])
	}
	return e
}

func xorshift(x uint64) uint64 {
	x ^= x >> 12
	x ^= x << 25
	return x ^ x>>27
}

// slot returns the slot that holds a word, or else the free one where it belongs.
func (e *xorshiftTable) slot(word uint64) *slot {
	for i := word; ; i++ {
		if s := &e.slots[i&uint64(len(e.slots)-1)]; s.word == word || !s.used {
			return s
		}
	}
}

func (e *xorshiftTable) owner(hash uint64) int32 {
	key := xorshift(hash)
	return e.slot(highest(e.words, key)*starInverse ^ key).node
}

// highest returns the highest score. Inlined, its result would feed a load, and the compiler
// would then prefer branches to conditional moves.
//
//go:noinline
func highest(words []uint64, key uint64) uint64 {
	var a, b, c, d uint64
	for i := 0; i < len(words)-3; i += 4 {
		a = max(a, (words[i]^key)*star)
		b = max(b, (words[i+1]^key)*star)
		c = max(c, (words[i+2]^key)*star)
		d = max(d, (words[i+3]^key)*star)
	}
	return max(a, b, c, d)
}

// Locate writes each key's owner.
func (e *xorshiftTable) Locate(owners []int32, keys []string) {
	if len(keys) == 1 {
		owners[0] = e.Owner(keys[0])
		return
	}
	var hashes [batch]uint64
	for len(keys) > 0 {
		n := min(len(keys), batch)
		e.hasher.SumAll(hashes[:n], keys[:n])
		for i, hash := range hashes[:n] {
			owners[i] = e.owner(hash)
		}
		owners, keys = owners[n:], keys[n:]
	}
}

// Owner returns one key's owner.
func (e *xorshiftTable) Owner(key string) int32 { return e.owner(e.hasher.Sum(key)) }

// Size returns the bytes that the engine holds.
func (e *xorshiftTable) Size() int64 { return int64(8*cap(e.words) + 16*len(e.slots)) }
