package rendezvous

import (
	"math/rand/v2"
	"testing"

	"github.com/cespare/xxhash/v2"

	"example.com/berth/registry/topology"
)

func plainXorshift(nodes []topology.Node, key string) (owner int32) {
	var best uint64
	for i, node := range nodes {
		x := xxhash.Sum64String(key) ^ xxhash.Sum64String(node.Name)
		x ^= x >> 12
		x ^= x << 25
		x ^= x >> 27
		if score := x * 2685821657736338717; node.Live() && score >= best {
			best, owner = score, int32(i)
		}
	}
	return owner
}

func TestXorshiftFollowsThePlainRule(t *testing.T) {
	r := rand.New(rand.NewPCG(11, 11))
	for n := 1; n < 1000; n += 1 + n/8 {
		top := cluster(r, n, 1, equal, noZones)
		for i := 1; i < n; i++ {
			top.Nodes[i].Down = r.IntN(10) == 0
		}
		// A key that is a node's name scores 0 there.
		keys := append(randomKeys(r, r.IntN(300)), top.Nodes[0].Name)
		e, owners := NewXorshift(top, "{}"), make([]int32, len(keys))
		e.Locate(owners, keys)
		for i, key := range keys {
			if want, tagged := plainXorshift(top.Nodes, key), e.Owner("a{"+key+"}b"); owners[i] != want || tagged != want {
				t.Fatalf("%d nodes, key %q: got %d, and %d as a tag; want %d", n, key, owners[i], tagged, want)
			}
		}
	}
}
