package profiles

import (
	"context"
	"errors"
	"strconv"

	"github.com/twmb/murmur3"

	"example.com/berth/registry/topology"
	"example.com/berth/service/placement/internal/engine"
)

var guava = &engine.Algorithm{
	Info: engine.Info{
		Name:        "guava-jump",
		Description: "Guava's Hashing.consistentHash, a jump hash. Only a node's place in the list counts.",
		Options: []engine.Option{{
			Name: "key", Type: engine.String, Default: "murmur3_128", Choices: []string{"murmur3_128", "uint64"},
			Description: "murmur3_128 hashes any key. With uint64, each key is an unsigned decimal number, used as it is.",
		}},
		Limits: withoutDown,
	},
	Build:    buildGuava,
	CheckKey: checkGuavaKey,
	Deciding: func(t topology.Topology, _ engine.Engine) []topology.Node {
		nodes := make([]topology.Node, len(t.Nodes))
		for i, node := range t.Nodes {
			nodes[i].Name = node.Name
		}
		return nodes
	},
}

func checkGuavaKey(options topology.Options, key string) error {
	if options.Text("key") != "uint64" {
		return nil
	}
	if _, err := strconv.ParseUint(key, 10, 64); err != nil {
		return errors.New("the option key is uint64, so keys must be decimal numbers from 0 to 18446744073709551615")
	}
	return nil
}

func buildGuava(_ context.Context, t topology.Topology) engine.Engine {
	nodes, key := float64(len(t.Nodes)), t.Options.Text("key")
	owner := func(key string) int32 { return jump(murmur3.StringSum64(key), nodes) }
	if key == "uint64" {
		owner = func(key string) int32 {
			number, err := strconv.ParseUint(key, 10, 64)
			if err != nil {
				return engine.NoOwner
			}
			return jump(number, nodes)
		}
	}
	return slotted{perKey{owner, 4 * int64(nodes)}, &engine.Slots{Space: "jump " + key, Owners: engine.Live(t), Jump: true}}
}

// slotted is a perKey that is a table of slots, unless that is nil.
type slotted struct {
	perKey
	slots *engine.Slots
}

func (s slotted) Slots() *engine.Slots { return s.slots }

func jump(state uint64, nodes float64) int32 {
	for bucket := int32(0); ; {
		state = state*2862933555777941757 + 1
		draw := int32(state>>33) + 1 // overflows as Guava's does, which ends the search
		candidate := float64(bucket+1) / (float64(draw) / (1 << 31))
		if draw < 0 || candidate >= nodes {
			return bucket
		}
		bucket = int32(candidate)
	}
}
