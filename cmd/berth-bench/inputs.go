package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"

	"example.com/berth/registry/topology"
	"example.com/berth/service/placement"
)

// keyCount is too many keys for a branch predictor to learn, and a multiple of every batch size.
const keyCount = 100_000

// shortKeys are cache keys of 10 to 31 bytes, in no order of length.
var shortKeys = sync.OnceValue(func() []string {
	kinds := []string{"user", "session", "cart:items", "feed", "profile:v2"}
	return makeKeys(func(r *rand.Rand) string {
		return fmt.Sprintf("%s:%d", kinds[r.IntN(len(kinds))], 10_000+r.Uint64()>>r.IntN(48))
	})
})

// longKeys are URLs of 64 to 207 bytes.
var longKeys = sync.OnceValue(func() []string {
	return makeKeys(func(r *rand.Rand) string {
		return fmt.Sprintf("https://cdn.example.test/%s%x/image-%d.webp?width=%d",
			strings.Repeat("albums/", r.IntN(20)), r.Uint64(), r.Uint32()>>r.IntN(24), r.IntN(4000))
	})
})

// addresses are keys for the algorithms that take no others.
var addresses = sync.OnceValue(func() []string {
	return makeKeys(func(r *rand.Rand) string {
		return fmt.Sprintf("%d.%d.%d.%d", r.IntN(224), r.IntN(256), r.IntN(256), r.IntN(256))
	})
})

// makeKeys lays keys end to end, as they are in a request.
func makeKeys(key func(*rand.Rand) string) []string {
	r, keys := rand.New(rand.NewPCG(1, 2)), make([]string, keyCount)
	for i := range keys {
		keys[i] = key(r)
	}
	return strings.Split(strings.Join(keys, "\n"), "\n")
}

// nodeCounts returns the sizes of topology to cover.
func (b *bench) nodeCounts() []int {
	if b.quick {
		return []int{10}
	}
	return []int{10, 100, 1000, 10_000}
}

// sized returns n, or a hundredth of it in a quick run.
func (b *bench) sized(n int) int {
	if b.quick {
		return max(10, n/100)
	}
	return n
}

func nodeNames(n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprintf("cache-%d.test:11211", i)
	}
	return names
}

// cluster returns n equal nodes, after any changes.
func cluster(algorithm string, n int, changes ...func(*topology.Topology)) topology.Topology {
	t := topology.Topology{Algorithm: algorithm}
	for _, name := range nodeNames(n) {
		t.Nodes = append(t.Nodes, topology.Node{Name: name})
	}
	if algorithm == "ring" {
		t.Options = topology.Options{"points": float64(ringPoints)}
	}
	for _, change := range changes {
		change(&t)
	}
	if placement.NeedsPlan(t) {
		return must(placement.Plan(context.Background(), topology.Topology{}, t, false))
	}
	return t
}

func differentWeights(t *topology.Topology) {
	r := rand.New(rand.NewPCG(3, 4))
	for i := range t.Nodes {
		t.Nodes[i].Weight = new(1 + 3*r.Float64())
	}
}

func threeWeights(t *topology.Topology) {
	for i := range t.Nodes {
		t.Nodes[i].Weight = new([]float64{1, 2, 4}[i%3])
	}
}

// threeReplicas spreads them over zones, or over none if that is 0.
func threeReplicas(zones int) func(*topology.Topology) {
	return func(t *topology.Topology) {
		t.Replicas = 3
		for i := 0; i < len(t.Nodes) && zones > 0; i++ {
			t.Nodes[i].Zone = fmt.Sprint("zone-", i%zones)
		}
	}
}

func compile(t topology.Topology) *placement.Lookup { return must(placement.Compile(t)) }

// windows returns a function that gives the next size keys at each call, round and round.
func windows[K any](keys []K, size int) func() []K {
	at := 0
	return func() []K {
		at += size
		if at+size > len(keys) {
			at = 0
		}
		return keys[at : at+size]
	}
}

// locating is Berth, given keys in batches. A batch of 1 with one owner goes to Lookup.Owner.
func locating(lookup *placement.Lookup, keys []string, batch int) contestant {
	if batch == 1 && lookup.Width() == 1 {
		return oneByOne("Berth", keys, lookup.Owner)
	}
	next, owners := windows(keys, batch), make([]int32, batch*lookup.Width())
	return contestant{"Berth", func() int {
		lookup.Locate(owners, next())
		return batch
	}}
}

// oneByOne is a contestant that takes one key a call, in whichever form it likes best.
func oneByOne[K, R any](name string, keys []K, locate func(K) R) contestant {
	const size = 50
	next, results := windows(keys, size), make([]R, size)
	return contestant{name, func() int {
		for i, key := range next() {
			results[i] = locate(key)
		}
		return size
	}}
}

// once is a contestant whose unit is one call.
func once(name string, call func()) contestant {
	return contestant{name, func() int {
		call()
		return 1
	}}
}
