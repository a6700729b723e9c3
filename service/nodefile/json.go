package nodefile

import (
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"example.com/berth/registry/topology"
)

// readJSON parses JSON into the tree that YAML gives, so that one set of rules
// serves both. It also takes a stored version, as the API and "show --json"
// print it.
func readJSON(text string, lines map[string]int) (map[string]any, error) {
	p := &jsonParser{decoder: jsontext.NewDecoder(strings.NewReader(text)), text: text, line: 1}
	root, err := p.value()
	if err == nil {
		if _, err = p.decoder.ReadToken(); err == nil {
			return nil, errorf(p.lineAt(p.decoder.InputOffset()), "a second JSON value starts here; put the nodes in one list")
		}
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return nil, errorf(p.lineAt(syntax.ByteOffset), "bad JSON: %w", syntax.Err)
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	if root == nil {
		return map[string]any{}, nil
	}
	if stored := member(root, "topology"); stored != nil && member(root, "checksum") != nil {
		return readStored(stored, lines)
	}
	return readTree(root, lines)
}

// readStored reads the topology of a stored version, in which a node that is not down is up.
func readStored(root *yaml.Node, lines map[string]int) (map[string]any, error) {
	draft, err := readTree(root, lines)
	nodes, _ := draft["nodes"].([]any)
	for _, node := range nodes {
		if fields, _ := node.(map[string]any); fields != nil && fields["down"] == nil {
			fields["down"] = false
		}
	}
	return draft, err
}

type jsonParser struct {
	decoder *jsontext.Decoder
	text    string
	offset  int64 // the latest asked about
	line    int   // of offset
}

// lineAt returns the line of an offset. Offsets must not fall from call to call.
func (p *jsonParser) lineAt(offset int64) int {
	offset = min(max(offset, p.offset), int64(len(p.text)))
	p.line += strings.Count(p.text[p.offset:offset], "\n")
	p.offset = offset
	return p.line
}

func (p *jsonParser) value() (*yaml.Node, error) {
	token, err := p.decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	n := &yaml.Node{Kind: yaml.ScalarNode, Line: p.lineAt(p.decoder.InputOffset())}
	switch token.Kind() {
	case '{':
		n.Kind = yaml.MappingNode
		return n, p.content(n, '}')
	case '[':
		n.Kind = yaml.SequenceNode
		return n, p.content(n, ']')
	case '"':
		n.Value, n.Tag, n.Style = token.String(), "!!str", yaml.DoubleQuotedStyle
	case 'n':
		return nil, errorf(n.Line, "%s is null; give it a value or leave it out", p.decoder.StackPointer())
	default:
		n.Value = token.String()
	}
	return n, nil
}

func (p *jsonParser) content(n *yaml.Node, end jsontext.Kind) error {
	for p.decoder.PeekKind() != end {
		child, err := p.value()
		if err != nil {
			return err
		}
		if len(n.Content) == topology.MaxNodes {
			return errorf(child.Line, "%w", errTooMany)
		}
		n.Content = append(n.Content, child)
	}
	_, err := p.decoder.ReadToken()
	return err
}

// member returns the value of an object's member, or nil.
func member(object *yaml.Node, name string) *yaml.Node {
	for i := 0; object.Kind == yaml.MappingNode && i < len(object.Content); i += 2 {
		if object.Content[i].Value == name {
			return object.Content[i+1]
		}
	}
	return nil
}
