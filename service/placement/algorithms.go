package placement

import (
	"slices"
	"strings"

	"example.com/berth/registry/topology"
	"example.com/berth/service/placement/internal/engine"
	"example.com/berth/service/placement/internal/profiles"
	"example.com/berth/service/placement/internal/rendezvous"
)

type (
	// An Algorithm has a Name, a Description, Options and Limits.
	Algorithm = engine.Info
	// An Option has a Name, a Type and a Description, and may have a Default,
	// Choices and a Maximum.
	Option = engine.Option
	// Limits says which numbers of nodes, replicas and points, and which
	// weights, an algorithm takes, and whether its nodes can be down.
	Limits = engine.Limits
)

// DefaultAlgorithm places keys when a topology names none.
const DefaultAlgorithm = "hrw"

var table = append([]*engine.Algorithm{hrw, ring, modulo}, profiles.All...)

var hrw = &engine.Algorithm{
	Info: engine.Info{
		Name:        DefaultAlgorithm,
		Description: "Weighted rendezvous hashing. Shares follow weights exactly, and a change moves the fewest keys.",
		Options:     []engine.Option{engine.HashTag},
		Limits:      engine.Limits{MaxNodes: topology.MaxNodes, MaxReplicas: topology.MaxNodes, MaxWeight: topology.MaxWeight, Down: true},
	},
	Build:      rendezvous.New,
	Rendezvous: true,
}

// Algorithms describes every algorithm, the default first.
func Algorithms() []Algorithm {
	infos := make([]Algorithm, len(table))
	for i, algorithm := range table {
		infos[i] = algorithm.Info
		infos[i].Options = append([]Option{}, algorithm.Options...)
	}
	return infos
}

func find(name string) (*engine.Algorithm, error) {
	if i := slices.IndexFunc(table, func(a *engine.Algorithm) bool { return a.Name == name }); i >= 0 {
		return table[i], nil
	}
	var names []string
	for _, algorithm := range table {
		names = append(names, algorithm.Name)
	}
	return nil, topology.Errorf("algorithm", "there is no algorithm %.80q; use one of %s", name, strings.Join(names, ", "))
}
