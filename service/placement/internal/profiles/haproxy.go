package profiles

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/berth/registry/topology"
	"example.com/berth/service/placement/internal/arcs"
	"example.com/berth/service/placement/internal/engine"
	"example.com/berth/service/placement/internal/keyhash"
)

const (
	haproxyPoints    = 16 // for each unit of weight
	haproxyMaxWeight = 256
)

var haproxy = ringProfile(engine.Algorithm{
	Info: engine.Info{
		Name:        "haproxy-consistent",
		Description: `HAProxy's "hash-type consistent". Ids decide, and a node without one is numbered by its place in the list.`,
		Options: []engine.Option{
			{
				Name: "balance", Type: engine.String, Default: "hash", Choices: []string{"hash", "uri", "hdr"},
				Description: "hash takes the whole key, and uri what comes before any ?. hdr is like hash, but the empty key has no fixed owner.",
			},
			{Name: "hash", Type: engine.String, Default: "sdbm", Choices: []string{"sdbm", "djb2", "crc32"}, Description: "The hash of keys."},
			{
				Name: "avalanche", Type: engine.Boolean, Default: true,
				DefaultFor:  func(given topology.Options) any { return given["hash"] == nil },
				Description: "Whether a key's hash is mixed once more. As in HAProxy, naming a hash turns this off unless it is given too.",
			},
		},
		Limits: limits(0, haproxyMaxWeight),
	},
	Check:     checkHAProxyIDs,
	Build:     buildHAProxy,
	ByAddress: true,
	Bunches: func(options topology.Options) bool {
		return options.Text("hash") != "crc32" && !options.Bool("avalanche")
	},
	KeyPart: func(options topology.Options) string {
		if options.Text("balance") == "uri" {
			return "the key up to its first ?"
		}
		return ""
	},
}, haproxySize, "each unit of weight takes 16, so lower the weights, here and in HAProxy (that moves keys)")

func haproxySize(t topology.Topology) float64 { return haproxyPoints * totalWeight(t) }

func checkHAProxyIDs(t topology.Topology) error {
	holders := map[int]string{}
	for i, node := range t.Nodes {
		if holder, taken := holders[node.ID]; taken && node.ID != 0 {
			return t.NodeErrorf(i, "id", "id %d belongs to node %q too; ids must be unique", node.ID, holder)
		}
		holders[node.ID] = node.Name
	}
	return nil
}

// haproxyIDs numbers the nodes. The counter also passes those that have an id of their own.
func haproxyIDs(t topology.Topology) []uint32 {
	given := map[int]bool{}
	for _, node := range t.Nodes {
		given[node.ID] = true
	}
	ids, counter := make([]uint32, len(t.Nodes)), 1
	for i, node := range t.Nodes {
		ids[i] = uint32(node.ID)
		if node.ID == 0 {
			for given[counter] {
				counter++
			}
			ids[i] = uint32(counter)
		}
		counter++
	}
	return ids
}

func buildHAProxy(ctx context.Context, t topology.Topology) engine.Engine {
	points, ids := arcs.NewPoints(ctx, int(haproxySize(t))), haproxyIDs(t)
	for _, i := range engine.Live(t) {
		for j := range haproxyPoints * uint32(t.Nodes[i].EffectiveWeight()) {
			points.Add(wide(avalanche(ids[i]*haproxyPoints*haproxyMaxWeight+j)), int(i))
		}
	}
	points.Sort()
	toMidpoints(points)
	ring := arcs.New(haproxyHasher(t.Options), points)
	if t.Options.Text("balance") == "hdr" {
		return emptyKeyRing{ring, engine.NoOwner}
	}
	return ring
}

// toMidpoints turns "the nearest point, or the earlier of two as near" into
// "the next point", by moving each one half of the way to its successor. Of
// equal points, the first keeps the keys up to the value and the last gets those above.
func toMidpoints(points *arcs.Points) {
	values, nodes := points.Values, points.Nodes
	lowest := values[0]
	for first, last := range equalRuns(values) {
		successor := lowest
		if last+1 < len(values) {
			successor = values[last+1]
		}
		gap := uint32((successor - values[first]) >> 32)
		values[last] += wide(gap / 2)
	}
	if last := len(values) - 1; values[last] < values[last-1] { // it went round past zero
		points.Values = slices.Insert(values[:last], 0, values[last])
		points.Nodes = slices.Insert(nodes[:last], 0, nodes[last])
	}
}

func haproxyHasher(options topology.Options) keyhash.Hasher {
	function, byURI, mixed := options.Text("hash"), options.Text("balance") == "uri", options["avalanche"] == true
	if function == "crc32" && !byURI && !mixed {
		return crcHasher
	}
	sum := map[string]func(string) uint32{"sdbm": sdbm, "djb2": djb2, "crc32": crc}[function]
	return keyhash.New(fmt.Sprint("haproxy ", function, " ", byURI, mixed), func(key string) uint64 {
		if byURI {
			key, _, _ = strings.Cut(key, "?")
		}
		if mixed {
			return wide(avalanche(sum(key)))
		}
		return wide(sum(key))
	})
}

func sdbm(key string) uint32 { return polynomial(0, 65599, key) }

func djb2(key string) uint32 { return polynomial(5381, 33, key) }

// polynomial does hash = hash*m + b for each byte b, four at a time so that
// the multiplications do not wait for each other.
func polynomial(hash, m uint32, key string) uint32 {
	m2 := m * m
	m3, m4 := m2*m, m2*m2
	for ; len(key) >= 4; key = key[4:] {
		hash = hash*m4 + (uint32(key[0])*m3 + uint32(key[1])*m2 + uint32(key[2])*m + uint32(key[3]))
	}
	for i := range len(key) {
		hash = hash*m + uint32(key[i])
	}
	return hash
}

// avalanche is a one-to-one mix of 32 bits.
func avalanche(a uint32) uint32 {
	a = a + 0x7ed55d16 + a<<12
	a = a ^ 0xc761c23c ^ a>>19
	a = a + 0x165667b1 + a<<5
	a = (a + 0xd3a2646c) ^ a<<9
	a = a + 0xfd7046c5 + a<<3
	a = a ^ 0xb55a4f09 ^ a>>16
	return a * 3221225473
}
