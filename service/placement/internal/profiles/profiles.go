// Package profiles places keys exactly as other programs do, quirks included.
//
// Each profile follows the program's own rule, which docs/compatibility.md
// spells out. Most are rings or tables of slots. Whatever such a program does at
// lookup time (stepping over down servers, choosing the nearer point, not wrapping
// around) is worked out once, in the build, so that they end up as plain arcs or
// slots, and share those engines' lookups and exact diffs.
package profiles

import (
	"strings"

	"example.com/berth/registry/topology"
	"example.com/berth/service/placement/internal/engine"
)

// All lists the profiles in the order in which users see them.
var All = []*engine.Algorithm{
	nginxConsistent, nginxHash, nginxIPHash, haproxyConsistent, haproxyMap, varnish, caddy,
	twemproxyKetama, twemproxyModula, libmemcached, gomemcache, dalli, goRedis, groupcache, grpc, guava, kafka,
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

// both makes one check of two, of which the second may be nil.
func both(first, second func(topology.Topology) error) func(topology.Topology) error {
	return func(t topology.Topology) error {
		if err := first(t); err != nil || second == nil {
			return err
		}
		return second(t)
	}
}
