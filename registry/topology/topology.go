// Package topology describes a list of nodes and how keys are placed on them.
//
// It holds the one strict parser of topologies and the checks that every
// algorithm shares. What an algorithm's options mean, and their defaults, is
// the business of package placement.
package topology

import (
	"maps"
	"slices"
)

// A Topology says how keys are placed. Only Nodes is required.
type Topology struct {
	// Algorithm names the placement rule. Empty means the default, hrw.
	Algorithm string `json:"algorithm,omitzero"`
	// Options holds the algorithm's settings.
	Options Options `json:"options,omitzero"`
	// Replicas is the number of owners that each key has. Zero means one.
	Replicas int    `json:"replicas,omitzero"`
	Nodes    []Node `json:"nodes"`
	// Table gives each partition its owners, under the algorithms that have one.
	// Without it, placement.Plan makes it from the table before.
	Table Table `json:"table,omitzero"`
}

// A Node is a server that can own keys. Only Name is required.
type Node struct {
	// Name identifies the node, and is what most algorithms hash.
	Name string `json:"name"`
	// Weight is the node's relative capacity. Nil means 1; 0 drains the node.
	Weight *float64 `json:"weight,omitzero"`
	// Zone names a failure domain. A key's replicas spread over zones.
	Zone string `json:"zone,omitzero"`
	// Address and Labels are for the caller. They never affect placement.
	Address string            `json:"address,omitzero"`
	Labels  map[string]string `json:"labels,omitzero"`
	// Down marks a node that is listed but owns no keys for now.
	Down bool `json:"down,omitzero"`
	// ID is hashed in place of the name by some algorithms. Zero means none.
	ID int `json:"id,omitzero"`
}

// Options holds an algorithm's settings by name. Each is a string, a number
// or a bool; in a normalized topology every number is a float64.
type Options map[string]any

// Text returns a string option, or "" without one.
func (o Options) Text(name string) string {
	text, _ := o[name].(string)
	return text
}

// Number returns a float64 option, or 0 without one.
func (o Options) Number(name string) float64 {
	number, _ := o[name].(float64)
	return number
}

// Bool returns a bool option, or false without one.
func (o Options) Bool(name string) bool {
	set, _ := o[name].(bool)
	return set
}

// EffectiveWeight returns the node's weight, which is 1 when none is given.
func (n Node) EffectiveWeight() float64 {
	if n.Weight == nil {
		return 1
	}
	return *n.Weight
}

// Live reports whether the node is up and has a weight above 0.
func (n Node) Live() bool { return !n.Down && n.EffectiveWeight() > 0 }

// Equal reports whether two nodes agree in every field.
func (n Node) Equal(m Node) bool {
	return n.Name == m.Name && n.EffectiveWeight() == m.EffectiveWeight() && n.Zone == m.Zone &&
		n.Address == m.Address && maps.Equal(n.Labels, m.Labels) && n.Down == m.Down && n.ID == m.ID
}

// Equal reports whether two topologies agree in every field, the order of
// nodes included. Normalize both first to have defaults count as given.
func (t Topology) Equal(u Topology) bool {
	return t.Algorithm == u.Algorithm && t.Replicas == u.Replicas && maps.Equal(t.Options, u.Options) &&
		slices.EqualFunc(t.Nodes, u.Nodes, Node.Equal) && maps.EqualFunc(t.Table, u.Table, slices.Equal)
}

// Clone returns a copy that shares no memory that either could change.
func (t Topology) Clone() Topology {
	t.Options = maps.Clone(t.Options)
	t.Nodes, t.Table = slices.Clone(t.Nodes), t.Table.Clone()
	weights := make([]float64, len(t.Nodes))
	for i := range t.Nodes {
		node := &t.Nodes[i]
		node.Labels = maps.Clone(node.Labels)
		if node.Weight != nil {
			weights[i] = *node.Weight
			node.Weight = &weights[i]
		}
	}
	return t
}

// Index returns the place of the node with a name, or -1 if there is none.
func (t Topology) Index(name string) int {
	return slices.IndexFunc(t.Nodes, func(n Node) bool { return n.Name == name })
}

// DownMarks says by each node's name whether it is down.
func (t Topology) DownMarks() map[string]bool {
	marks := make(map[string]bool, len(t.Nodes))
	for _, node := range t.Nodes {
		marks[node.Name] = node.Down
	}
	return marks
}

// WithDown returns t with a copy of its nodes, in which just those that down picks are down.
func (t Topology) WithDown(down func(Node) bool) Topology {
	t.Nodes = slices.Clone(t.Nodes)
	for i, node := range t.Nodes {
		t.Nodes[i].Down = down(node)
	}
	return t
}
