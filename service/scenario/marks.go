package scenario

import (
	"slices"

	"example.com/berth/registry/topology"
)

// CarryDownMarks returns what a rollout to target leads to: the active version's
// down nodes stay down, and only those in up come back.
func CarryDownMarks(active, target topology.Topology, up []string) (topology.Topology, error) {
	down, known, revived := downMarks(active), downMarks(target), map[string]bool{}
	for _, name := range up {
		if _, has := known[name]; !has {
			return target, topology.Errorf("up", "the version to roll out has no node %.80q", name)
		}
		revived[name] = true
	}
	return editNodes(target, func(node *topology.Node) { node.Down = (node.Down || down[node.Name]) && !revived[node.Name] }), nil
}

// WithDownMarksOf returns t with each node that source also has marked as it is there.
func WithDownMarksOf(source, t topology.Topology) topology.Topology {
	marks := downMarks(source)
	return editNodes(t, func(node *topology.Node) {
		if down, shared := marks[node.Name]; shared {
			node.Down = down
		}
	})
}

func downMarks(t topology.Topology) map[string]bool {
	marks := make(map[string]bool, len(t.Nodes))
	for _, node := range t.Nodes {
		marks[node.Name] = node.Down
	}
	return marks
}

// editNodes returns t with a copy of its nodes, each of which edit has been given.
func editNodes(t topology.Topology, edit func(*topology.Node)) topology.Topology {
	t.Nodes = slices.Clone(t.Nodes)
	for i := range t.Nodes {
		edit(&t.Nodes[i])
	}
	return t
}
