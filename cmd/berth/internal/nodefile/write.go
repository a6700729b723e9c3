package nodefile

import (
	"io"
	"strconv"

	"go.yaml.in/yaml/v3"

	"example.com/berth/registry/topology"
)

// The YAML form of a topology. It always has options, so that it inherits none.
type (
	writtenTopology struct {
		Algorithm string         `yaml:"algorithm"`
		Options   map[string]any `yaml:"options"`
		Replicas  int            `yaml:"replicas"`
		Nodes     []writtenNode  `yaml:"nodes"`
	}
	writtenNode struct {
		Name    string            `yaml:"name"`
		Weight  *yaml.Node        `yaml:"weight,omitempty"`
		Zone    string            `yaml:"zone,omitempty"`
		Address string            `yaml:"address,omitempty"`
		ID      int               `yaml:"id,omitempty"`
		Down    bool              `yaml:"down,omitempty"`
		Labels  map[string]string `yaml:"labels,omitempty"`
	}
)

// Write writes a normalized topology as YAML that reads back as the same one,
// whatever it is read against.
func Write(w io.Writer, t topology.Topology) error {
	written := writtenTopology{Algorithm: t.Algorithm, Options: t.Options, Replicas: t.Replicas}
	for _, n := range t.Nodes {
		node := writtenNode{Name: n.Name, Zone: n.Zone, Address: n.Address, ID: n.ID, Down: n.Down, Labels: n.Labels}
		if weight := n.EffectiveWeight(); weight != 1 {
			node.Weight = &yaml.Node{Kind: yaml.ScalarNode, Value: strconv.FormatFloat(weight, 'f', -1, 64)}
		}
		written.Nodes = append(written.Nodes, node)
	}
	encoder := yaml.NewEncoder(w)
	encoder.SetIndent(2)
	if err := encoder.Encode(written); err != nil {
		return err
	}
	return encoder.Close()
}
