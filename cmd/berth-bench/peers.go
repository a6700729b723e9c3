package main

import (
	"math"

	"github.com/buraksezer/consistent"
	"github.com/cespare/xxhash/v2"
	rendezvous "github.com/dgryski/go-rendezvous"
	"github.com/golang/groupcache/consistenthash"

	"example.com/berth/registry/topology"
)

// Every peer is built before the clock starts, and gets its keys in the type that it takes.

const ringPoints = 160

// newRendezvous uses the hash that go-redis gives it.
func newRendezvous(n int) *rendezvous.Rendezvous {
	return rendezvous.New(nodeNames(n), xxhash.Sum64String)
}

func goRendezvous(n int, keys []string) contestant {
	return oneByOne("go-rendezvous", keys, newRendezvous(n).Lookup)
}

// textbook is weighted rendezvous hashing as it is usually written, with one logarithm a node.
// Keys and names are hashed only once.
func textbook(t topology.Topology, keys []string) contestant {
	hashes, weights := make([]uint64, len(t.Nodes)), make([]float64, len(t.Nodes))
	for i, node := range t.Nodes {
		hashes[i], weights[i] = xxhash.Sum64String(node.Name), node.EffectiveWeight()
	}
	return oneByOne("textbook weighted HRW", keys, func(key string) (owner int) {
		k, best := xxhash.Sum64String(key), 0.0
		for i, hash := range hashes {
			x := (k ^ hash) * 0x9E3779B97F4A7C15
			x = (x ^ x>>32) * 0x9E3779B97F4A7C15
			if score := -weights[i] / math.Log((float64(int64(x>>11))+0.5)/(1<<53)); score > best {
				best, owner = score, i
			}
		}
		return owner
	})
}

// newGroupcache uses XXH64, as Berth's ring does. Its default, CRC32, is no faster on short keys.
func newGroupcache(n int) *consistenthash.Map {
	ring := consistenthash.New(ringPoints, func(key []byte) uint32 { return uint32(xxhash.Sum64(key)) })
	ring.Add(nodeNames(n)...)
	return ring
}

func groupcache(n int, keys []string) contestant {
	return oneByOne("groupcache", keys, newGroupcache(n).Get)
}

type member string

func (m member) String() string { return string(m) }

type xxh64 struct{}

func (xxh64) Sum64(key []byte) uint64 { return xxhash.Sum64(key) }

// buraksezer looks keys up in a table of partitions, so its points cost nothing at lookup.
func buraksezer(n int, keys []string) contestant {
	var members []consistent.Member
	for _, name := range nodeNames(n) {
		members = append(members, member(name))
	}
	table := consistent.New(members, consistent.Config{Hasher: xxh64{}, PartitionCount: 7919})
	bytes := make([][]byte, len(keys))
	for i, key := range keys {
		bytes[i] = []byte(key)
	}
	return oneByOne("buraksezer/consistent", bytes, table.LocateKey)
}
