// Package profiles places keys exactly as other programs do, quirks included.
//
// Each profile follows the program's own rule, which docs/compatibility.md
// spells out. Seven are rings. Whatever such a program does at lookup time
// (stepping over down servers, choosing the nearer point, not wrapping around)
// is worked out once, when the ring is built, so that all of them end up as
// plain arcs and share one lookup and one exact diff.
package profiles

import (
	"hash/crc32"
	"strings"

	"example.com/berth/registry/topology"
	"example.com/berth/service/placement/internal/engine"
	"example.com/berth/service/placement/internal/keyhash"
)

// All lists the profiles in the order in which users see them.
var All = []*engine.Algorithm{
	nginxConsistent, nginxHash, haproxy, varnish, twemproxy, libmemcached, goRedis, groupcache, grpc, guava,
}

// limits returns those of a program that takes whole weights in the given range, and down nodes.
func limits(minWeight, maxWeight float64) engine.Limits {
	return engine.Limits{
		MaxNodes: topology.MaxNodes, MaxReplicas: 1,
		MinWeight: minWeight, MaxWeight: maxWeight, WholeWeights: true, Down: true,
	}
}

// withoutDown is the limits of a program that has neither weights nor a down state.
var withoutDown = engine.Limits{MaxNodes: topology.MaxNodes, MaxReplicas: 1, MinWeight: 1, MaxWeight: 1, WholeWeights: true}

// atLeastOne is the weight of a node in a program that counts any lower one as 1.
func atLeastOne(node topology.Node) float64 { return max(node.EffectiveWeight(), 1) }

func totalWeight(t topology.Topology) (total float64) {
	for _, node := range t.Nodes {
		total += node.EffectiveWeight()
	}
	return total
}

// checkTotalWeight is for programs that add weights up in 32 bits.
func checkTotalWeight(t topology.Topology) error {
	const most = 1<<32 - 1
	if total := totalWeight(t); total > most {
		return topology.Errorf("nodes", "the weights add up to %.15g, and %s overflows above %d; lower them", total, t.Algorithm, uint32(most))
	}
	return nil
}

// cutPort splits a name at its last colon, if only digits follow it.
func cutPort(name string) (host, port string) {
	if host, found := strings.CutSuffix(strings.TrimRight(name, "0123456789"), ":"); found {
		return host, name[len(host)+1:]
	}
	return name, ""
}

// wide puts a 32-bit hash where a ring expects it.
func wide(hash uint32) uint64 { return uint64(hash) << 32 }

func crc(key string) uint32 { return crc32.ChecksumIEEE(keyhash.Bytes(key)) }

var crcHasher = keyhash.New("crc32 ring", func(key string) uint64 { return wide(crc(key)) })

// perKey is the engine of a profile that gains nothing from batches.
type perKey struct {
	owner func(key string) int32
	size  int64
}

func (p perKey) Locate(owners []int32, keys []string) {
	for i, key := range keys {
		owners[i] = p.owner(key)
	}
}

func (p perKey) Owner(key string) int32 { return p.owner(key) }

func (p perKey) Size() int64 { return p.size }
