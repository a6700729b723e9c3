package placement

import (
	"context"
	"crypto/md5"
	"encoding/binary"
	"hash/crc32"
	"math/bits"

	"example.com/berth/registry/topology"
	"example.com/berth/service/placement/internal/engine"
	"example.com/berth/service/placement/internal/keyhash"
)

var modulo = &engine.Algorithm{
	Info: engine.Info{
		Name:        "modulo",
		Description: "The key's hash modulo the number of live nodes: the baseline to migrate from. Any change moves most keys.",
		Options: []engine.Option{
			{Name: "hash", Type: engine.String, Default: "xxh64", Choices: []string{"xxh64", "md5-int64", "md5-uint128", "crc32"}, Description: "The hash of keys."},
			engine.HashTag,
		},
		Limits: engine.Limits{MaxNodes: topology.MaxNodes, MaxReplicas: 1, MaxWeight: topology.MaxWeight, Down: true},
	},
	Check: checkModulo,
	Build: buildModulo,
	Deciding: func(t topology.Topology, _ engine.Engine) (nodes []topology.Node) {
		for _, i := range engine.Live(t) {
			nodes = append(nodes, topology.Node{Name: t.Nodes[i].Name})
		}
		return nodes
	},
}

func checkModulo(t topology.Topology) error {
	live := engine.Live(t)
	first := t.Nodes[live[0]]
	for _, i := range live {
		if weight := t.Nodes[i].EffectiveWeight(); weight != first.EffectiveWeight() {
			return t.NodeErrorf(int(i), "weight", "weight is %v, while node %q has %v; modulo needs equal weights, so make them equal or use hrw",
				weight, first.Name, first.EffectiveWeight())
		}
	}
	return nil
}

// remainders gives each key to the live node that its hash's remainder numbers.
type remainders struct {
	hasher keyhash.Hasher // its sums leave the same remainder as the algorithm's hash
	live   []int32
	space  string
}

func buildModulo(_ context.Context, t topology.Topology) engine.Engine {
	live := engine.Live(t)
	n := uint64(len(live))
	hasher := keyhash.XXH64
	switch name := t.Options.Text("hash"); name {
	case "crc32":
		hasher = keyhash.New(name, func(key string) uint64 { return uint64(crc32.ChecksumIEEE(keyhash.Bytes(key))) })
	case "md5-int64":
		hasher = keyhash.New("signed remainder", func(key string) uint64 { return uint64(int64(md5Int64.Sum(key))%int64(n) + int64(n)) })
	case "md5-uint128":
		hasher = keyhash.New("wide remainder", func(key string) uint64 {
			digest := md5.Sum(keyhash.Bytes(key))
			return bits.Rem64(binary.BigEndian.Uint64(digest[:8]), binary.BigEndian.Uint64(digest[8:]), n)
		})
	}
	tag := t.Options.Text(engine.HashTag.Name)
	return &remainders{hasher.WithTag(tag), live, "modulo " + t.Options.Text("hash") + " " + tag}
}

func (r *remainders) Slots() *engine.Slots { return &engine.Slots{Space: r.space, Owners: r.live} }

func (r *remainders) Locate(owners []int32, keys []string) {
	var buffer [128]uint64
	for len(keys) > 0 {
		hashes := buffer[:min(len(buffer), len(keys))]
		r.hasher.SumAll(hashes, keys[:len(hashes)])
		for i, hash := range hashes {
			owners[i] = r.live[hash%uint64(len(r.live))]
		}
		owners, keys = owners[len(hashes):], keys[len(hashes):]
	}
}

func (r *remainders) Owner(key string) int32 { return r.live[r.hasher.Sum(key)%uint64(len(r.live))] }

func (r *remainders) Size() int64 { return 4 * int64(cap(r.live)) }
