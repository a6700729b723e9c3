package nodefile

import (
	"io"
	"regexp"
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
		Name    text          `yaml:"name"`
		Weight  *yaml.Node    `yaml:"weight,omitempty"`
		Zone    text          `yaml:"zone,omitempty"`
		Address text          `yaml:"address,omitempty"`
		ID      int           `yaml:"id,omitempty"`
		Down    bool          `yaml:"down,omitempty"`
		Labels  map[text]text `yaml:"labels,omitempty"`
	}
)

// A text is a string that is quoted unless it is a simple word. Left to itself,
// the library writes some text of several lines in a form that it cannot read.
type text string

var simple = regexp.MustCompile(`^[\w./:-]+$`)

func (t text) MarshalYAML() (any, error) {
	if simple.MatchString(string(t)) {
		return string(t), nil
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: string(t)}, nil
}

// Write writes a normalized topology as YAML that reads back as the same one,
// whatever it is read against.
func Write(w io.Writer, t topology.Topology) error {
	written := writtenTopology{Algorithm: t.Algorithm, Options: map[string]any{}, Replicas: t.Replicas}
	for name, value := range t.Options {
		if s, ok := value.(string); ok {
			value = text(s)
		}
		written.Options[name] = value
	}
	for _, n := range t.Nodes {
		node := writtenNode{Name: text(n.Name), Zone: text(n.Zone), Address: text(n.Address), ID: n.ID, Down: n.Down, Labels: map[text]text{}}
		for label, value := range n.Labels {
			node.Labels[text(label)] = text(value)
		}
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
