package rendezvous

import (
	"example.com/berth/registry/topology"
	"example.com/berth/service/placement/internal/keyhash"
)

// Cost returns what one node costs for a key. Nodes rank by rising cost, then by name.
func Cost(key string, node topology.Node) float64 {
	name := keyhash.XXH64.Sum(node.Name)
	return draw(score(uint32(keyhash.XXH64.Sum(key)>>32), uint32(name), uint32(name>>32)|1)) / node.EffectiveWeight()
}
