package nodefile

import (
	"errors"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"example.com/berth/registry/topology"
)

func readYAML(text string, lines map[string]int) (map[string]any, error) {
	var root *yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			return map[string]any{}, nil
		case errors.Is(err, io.EOF):
			return readTree(root, lines)
		case err != nil:
			return nil, yamlError(err, 0)
		case null(document.Content[0]):
		case root != nil:
			return nil, errorf(document.Line, "a second YAML document starts here; a node file has one")
		default:
			root = document.Content[0]
		}
	}
}

var yamlLine = regexp.MustCompile(`line (\d+): (.*)`)

// yamlError lifts the line out of the library's message, if it gives one.
func yamlError(err error, line int) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if match := yamlLine.FindStringSubmatch(message); match != nil {
		line, _ = strconv.Atoi(match[1]) // It is digits.
		message = match[2]
	}
	if strings.Contains(message, "cannot start any token") {
		message += "; indent with spaces, not tabs, and put quotes around a value that starts with a symbol"
	}
	return errorf(line, "bad YAML: %s", message)
}

// A tree makes a draft from parsed YAML or JSON. It goes only as deep as a
// topology does, and keeps the first error.
type tree struct {
	lines map[string]int
	bytes int // of the draft so far, which aliases can make larger than the file
	err   error
}

// readTree reads a topology, or just its list of nodes.
func readTree(root *yaml.Node, lines map[string]int) (map[string]any, error) {
	t := &tree{lines: lines}
	if root.Kind == yaml.SequenceNode {
		draft := map[string]any{"nodes": t.nodes(root)}
		return draft, t.err
	}
	if root.Kind != yaml.MappingNode {
		return nil, errorf(root.Line, `expected "nodes:" and a list; a file of plain names should end in .txt`)
	}
	draft := t.fields(root, "", func(name string, value *yaml.Node) any {
		switch name {
		case "nodes":
			return t.nodes(value)
		case "replicas":
			return t.scalar(value, name, asNumber)
		case "options":
			return t.fields(value, "options.", func(name string, value *yaml.Node) any {
				return t.scalar(value, name, func(text string) any { return OptionValue(name, text) })
			})
		}
		return t.scalar(value, name, asText)
	})
	return draft, t.err
}

func (t *tree) nodes(list *yaml.Node) []any {
	if list.Kind != yaml.SequenceNode && !null(list) {
		t.fail(errorf(list.Line, `nodes must be a list, with "- " before each`))
		return nil
	}
	nodes := make([]any, len(list.Content))
	for i, item := range list.Content {
		if t.fail(noteNode(t.lines, i, item.Line)); t.err != nil {
			return nil
		}
		nodes[i] = t.node(resolve(item), nodeField(i)+".")
	}
	return nodes
}

// node reads one node, which may be only a name.
func (t *tree) node(item *yaml.Node, prefix string) map[string]any {
	if item.Kind == yaml.ScalarNode {
		return map[string]any{"name": t.name(item)}
	}
	return t.fields(item, prefix, func(name string, value *yaml.Node) any {
		switch {
		case name == "name":
			return t.name(value)
		case name == "labels":
			return t.fields(value, prefix+"labels.", func(name string, value *yaml.Node) any { return t.scalar(value, name, asText) })
		case (name == "zone" || name == "address") && null(value):
			return ""
		case nodeFields[name] != nil:
			return t.scalar(value, name, nodeFields[name])
		}
		return nil // The parser refuses the field by its name.
	})
}

// name reads a node's name, for which null is a word like any other.
func (t *tree) name(value *yaml.Node) any {
	if null(value) {
		return value.Value
	}
	return t.scalar(value, "name", asText)
}

// fields converts each value of a mapping, with its merge keys followed.
func (t *tree) fields(mapping *yaml.Node, prefix string, convert func(name string, value *yaml.Node) any) map[string]any {
	var values map[string]yaml.Node
	switch {
	case t.err != nil:
		return nil
	case null(mapping):
	case mapping.Kind != yaml.MappingNode:
		t.fail(errorf(mapping.Line, `%s must hold "name: value" pairs`, strings.TrimSuffix(prefix, ".")))
	case len(mapping.Content) > 2*topology.MaxLabels: // The library's time grows with the square.
		t.fail(errorf(mapping.Line, "this mapping is over the limit of %d entries", topology.MaxLabels))
	default:
		if err := mapping.Decode(&values); err != nil {
			t.fail(yamlError(err, mapping.Line))
		}
	}
	converted := make(map[string]any, len(values))
	for _, name := range slices.Sorted(maps.Keys(values)) {
		value := values[name]
		t.lines[prefix+name] = value.Line
		t.spend(value.Line, len(prefix)+len(name))
		converted[name] = convert(name, resolve(&value))
	}
	return converted
}

// scalar types a plain value by its field. A quoted one is always text.
func (t *tree) scalar(value *yaml.Node, name string, typed func(string) any) any {
	if value.Kind != yaml.ScalarNode {
		t.fail(errorf(value.Line, "%q takes no list or mapping; put quotes around text that has brackets or braces", name))
	}
	t.spend(value.Line, len(value.Value))
	switch {
	case null(value):
		return nil // The parser refuses it: a template may have left a weight out.
	case value.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		return value.Value
	}
	return typed(value.Value)
}

func (t *tree) spend(line, bytes int) {
	if t.bytes += bytes; t.bytes > maxBytes {
		t.fail(errorf(line, "the topology grows past %d MiB here", maxBytes>>20))
	}
}

func (t *tree) fail(err error) {
	if t.err == nil {
		t.err = err
	}
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// null reports whether a value is left blank, or is written as ~ or null.
func null(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Tag == "!!null" }
