package profiles

import (
	"context"
	"hash/crc32"
	"slices"
	"strconv"

	"example.com/berth/registry/topology"
	"example.com/berth/service/placement/internal/engine"
	"example.com/berth/service/placement/internal/keyhash"
)

var nginxHash = &engine.Algorithm{
	Info: engine.Info{
		Name:        "nginx-hash",
		Description: `nginx's "hash KEY" without "consistent". Order and weights decide, and almost any change moves most keys.`,
		Limits:      limits(1, topology.MaxWeight),
	},
	Build:     buildNginxHash,
	Footprint: func(t topology.Topology) int64 { return 4 * int64(nginxSlotCount(t)) },
	Deciding: func(t topology.Topology, _ engine.Engine) []topology.Node {
		nodes := make([]topology.Node, len(t.Nodes))
		for i, node := range t.Nodes {
			nodes[i] = topology.Node{Weight: node.Weight, Down: node.Down}
			if !node.Down {
				nodes[i].Name = node.Name
			}
		}
		return nodes
	},
}

const nginxHashMask = 1<<15 - 1

// nginxSlotCount is the total weight, or as many slots as all tries together can reach.
func nginxSlotCount(t topology.Topology) int {
	return int(min(totalWeight(t), nginxTries*nginxHashMask+1))
}

// nginxRetrySeeds holds the CRC of the number that each retry puts before the key.
var nginxRetrySeeds = func() (seeds [nginxTries - 1]uint32) {
	for i := range seeds {
		seeds[i] = crc(strconv.Itoa(i + 1))
	}
	return seeds
}()

// nginxSlots holds a node for each unit of weight, or NoOwner if the node is down.
type nginxSlots []int32

func buildNginxHash(_ context.Context, t topology.Topology) engine.Engine {
	count := nginxSlotCount(t)
	slots := make(nginxSlots, 0, count)
	for i, node := range t.Nodes {
		owner := int32(i)
		if node.Down {
			owner = engine.NoOwner
		}
		share := min(node.EffectiveWeight(), float64(count-len(slots)))
		for range int(share) {
			slots = append(slots, owner)
		}
	}
	e := slotted{perKey: perKey{slots.owner, 4 * int64(count)}}
	if !slices.Contains(slots, engine.NoOwner) {
		e.slots = &engine.Slots{Space: "nginx-hash", Owners: slots, Range: nginxHashMask + 1}
	}
	return e
}

func (s nginxSlots) owner(key string) int32 {
	if key == "" {
		return engine.NoOwner
	}
	sum := crc(key) >> 16 & nginxHashMask
	owner := s[sum%uint32(len(s))]
	for try := 0; owner == engine.NoOwner && try < len(nginxRetrySeeds); try++ {
		sum += crc32.Update(nginxRetrySeeds[try], crc32.IEEETable, keyhash.Bytes(key)) >> 16 & nginxHashMask
		owner = s[sum%uint32(len(s))]
	}
	return owner
}
