package profiles

import (
	"github.com/cespare/xxhash/v2"

	"example.com/berth/registry/topology"
	"example.com/berth/service/placement/internal/engine"
	"example.com/berth/service/placement/internal/keyhash"
)

const redisTag = "{}"

var goRedis = &engine.Algorithm{
	Info: engine.Info{
		Name:        "go-redis-ring",
		Description: "go-redis's Ring, a rendezvous hash. A name is the shard's key in Addrs, and the hash tag {} always applies.",
		Limits:      limits(1, 1),
	},
	Build:   buildGoRedis,
	HashTag: redisTag,
}

func buildGoRedis(t topology.Topology) engine.Engine {
	live := engine.ByName(t, engine.Live(t))
	seeds := make([]uint64, len(live))
	for i, node := range live {
		seeds[i] = xxhash.Sum64String(t.Nodes[node].Name)
	}
	hasher := keyhash.XXH64.WithTag(redisTag)
	return perKey{size: 12 * int64(len(live)), owner: func(key string) int32 {
		hash, best, highest := hasher.Sum(key), 0, uint64(0)
		for i, seed := range seeds {
			x := hash ^ seed
			x ^= x >> 12
			x ^= x << 25
			x ^= x >> 27
			if x *= 2685821657736338717; x > highest {
				best, highest = i, x
			}
		}
		return live[best]
	}}
}
