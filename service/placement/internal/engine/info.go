package engine

import (
	"math"

	"example.com/berth/registry/topology"
)

// Info describes an algorithm to its users.
type Info struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Options     []Option `json:"options"`
	Limits      Limits   `json:"limits"`
}

// Limits says which topologies an algorithm takes.
type Limits struct {
	MaxNodes    int `json:"max_nodes"`
	MaxReplicas int `json:"max_replicas"`
	// MaxPoints is set for rings, whose Check enforces it.
	MaxPoints int `json:"max_points,omitzero"`
	// MinWeight and MaxWeight are both 1 for an algorithm without weights.
	MinWeight    float64 `json:"min_weight"`
	MaxWeight    float64 `json:"max_weight"`
	WholeWeights bool    `json:"whole_weights"`
	// Down says whether a node can be down or excluded.
	Down bool `json:"down"`
}

// Check holds a topology against the limits.
func (l Limits) Check(t topology.Topology) error {
	switch {
	case len(t.Nodes) > l.MaxNodes:
		return topology.Errorf("nodes", "%d nodes are over %s's limit of %d", len(t.Nodes), t.Algorithm, l.MaxNodes)
	case t.Replicas > 1 && l.MaxReplicas == 1:
		return topology.Errorf("replicas", "replicas is %d, but %s gives each key one owner; set replicas to 1", t.Replicas, t.Algorithm)
	}
	for i, node := range t.Nodes {
		weight := node.EffectiveWeight()
		outside := weight < l.MinWeight || weight > l.MaxWeight
		switch {
		case outside && l.MinWeight == l.MaxWeight:
			return t.NodeErrorf(i, "weight", "weight is %v, but %s has no weights; leave it out", weight, t.Algorithm)
		case outside:
			return t.NodeErrorf(i, "weight", "weight is %v; %s takes %.15g to %.15g", weight, t.Algorithm, l.MinWeight, l.MaxWeight)
		case l.WholeWeights && weight != math.Trunc(weight):
			return t.NodeErrorf(i, "weight", "weight is %v; %s takes whole numbers only", weight, t.Algorithm)
		case node.Down && !l.Down:
			return t.NodeErrorf(i, "down", "%s has no down state; remove the node instead", t.Algorithm)
		}
	}
	return nil
}
