package profiles

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/berth/registry/topology"
	"example.com/berth/service/placement/internal/engine"
	"example.com/berth/service/placement/internal/keyhash"
)

var twemproxy = ketamaProfile(engine.Algorithm{
	Info: engine.Info{
		Name:        "twemproxy-ketama",
		Description: `twemproxy's "distribution: ketama". A down node is one that auto_eject_hosts has ejected.`,
		Options: []engine.Option{
			{Name: "hash", Type: engine.String, Default: "fnv1a_64", Choices: []string{"fnv1a_64", "md5"}, Description: "The hash of keys."},
			engine.HashTag,
			{Name: "named", Type: engine.Boolean, Default: false, Description: "Whether names are the servers' aliases, and not their addresses."},
		},
		Limits: limits(1, math.MaxInt32),
	},
	Check:   checkTwemproxy,
	Bunches: func(options topology.Options) bool { return strings.HasPrefix(options.Text("hash"), "fnv") },
	Build:   buildTwemproxy,
})

func checkTwemproxy(t topology.Topology) error {
	label, holders := twemproxyLabel(t.Options), map[string]string{}
	for i, node := range t.Nodes {
		if holder, taken := holders[label(node.Name)]; taken {
			return t.NodeErrorf(i, "name", "twemproxy takes this for the same server as node %q; remove one", holder)
		}
		holders[label(node.Name)] = node.Name
	}
	return checkTotalWeight(t)
}

func twemproxyLabel(options topology.Options) func(name string) string {
	if options.Bool("named") {
		return func(name string) string { return name }
	}
	return func(name string) string {
		if strings.HasPrefix(name, "/") {
			return name + ":"
		}
		host, port := cutPort(name)
		if number, _ := strconv.Atoi(port); number == memcachedPort {
			return host
		}
		return name
	}
}

func buildTwemproxy(ctx context.Context, t topology.Topology) engine.Engine {
	servers := ketamaServers(t, twemproxyLabel(t.Options))
	slices.SortFunc(servers, func(a, b ketamaServer) int {
		return cmp.Or(cmp.Compare(len(a.label), len(b.label)), strings.Compare(a.label, b.label))
	})
	hasher := md5Hasher
	if t.Options.Text("hash") == "fnv1a_64" {
		hasher = twemproxyFNV
	}
	ring := ketamaRing(ctx, hasher.WithTag(t.Options.Text(engine.HashTag.Name)), servers)
	// The empty key has hash 0, which lies in the first arc.
	end, owner := make([]uint64, 1), make([]int32, 1)
	ring.Read(0, end, owner)
	return emptyKeyRing{ring, owner[0]}
}

// twemproxyFNV is the low half of 64-bit FNV-1a, over signed bytes.
var twemproxyFNV = keyhash.New("twemproxy fnv1a_64", func(key string) uint64 {
	hash := uint32(0x84222325)
	for i := range len(key) {
		hash = (hash ^ uint32(int8(key[i]))) * 0x1b3
	}
	return wide(hash)
})
