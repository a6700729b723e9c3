package placement

import (
	"example.com/berth/registry/topology"
	"example.com/berth/service/internal/roster"
	"example.com/berth/service/placement/internal/engine"
)

// Estimates of what Go holds beside the text itself.
const (
	nodeBytes    = 96  // a topology.Node and its weight
	tableBytes   = 160 // an engine's words for one node
	labelsBytes  = 272 // an empty map
	labelBytes   = 64
	minimalBytes = 1024
)

// Footprint estimates the most bytes that [Compile] holds at once, without
// taking them. It is 0 for a topology that Compile would refuse.
func Footprint(t topology.Topology) int64 {
	t, algorithm, err := normalize(t)
	if err != nil {
		return 0
	}
	return topologySize(t) + buildFootprint(algorithm, t)
}

// WithFootprint is [Footprint] for [Lookup.With].
func (l *Lookup) WithFootprint(replicas int, exclude []string) int64 {
	if (replicas == 0 || replicas == l.Topology().Replicas) && len(exclude) == 0 {
		return 0
	}
	nodes := int64(len(l.Topology().Nodes))
	if _, ok := l.engine.(engine.Viewer); ok {
		return nodes * (nodeBytes + tableBytes)
	}
	return nodes*nodeBytes + buildFootprint(l.algorithm, l.Topology())
}

// Size estimates the bytes that the Lookup holds. One made by [Lookup.With] may
// also keep its parent's tables alive, which only the parent counts.
func (l *Lookup) Size() int64 { return topologySize(l.Topology()) + l.engine.Size() }

func buildFootprint(algorithm *engine.Algorithm, t topology.Topology) int64 {
	size := int64(len(t.Nodes)) * tableBytes
	if algorithm.Footprint != nil {
		size += algorithm.Footprint(t)
	}
	return size
}

func topologySize(t topology.Topology) int64 {
	size, names, text := minimalBytes+nodeBytes*len(t.Nodes), 0, 0
	for _, node := range t.Nodes {
		names, text = names+len(node.Name), text+len(node.Name)+len(node.Zone)+len(node.Address)
		if node.Labels != nil {
			size += labelsBytes
		}
		for label, value := range node.Labels {
			size, text = size+labelBytes, text+len(label)+len(value)
		}
	}
	return int64(size + text + roster.Size(len(t.Nodes), names, text))
}

// Cost returns about how much work a key takes, counted in nodes scored by a
// rendezvous hash. A core does a few million in a millisecond.
func (l *Lookup) Cost() int {
	cost := 32 * l.width
	if l.algorithm.Rendezvous {
		cost += len(l.Topology().Nodes) * min(l.width, 4) * max(1, l.algorithm.ScoreCost)
	}
	return cost
}
