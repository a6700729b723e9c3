package nodefile

import (
	"go.yaml.in/yaml/v3"

	"example.com/berth/service/nodefile/internal/yamlfile"
)

func readYAML(text string) (*draft, error) {
	if d, err := readYAMLInParts(text, partBytes); err == nil {
		return d, nil
	}
	return readWholeYAML(text)
}

func readWholeYAML(text string) (*draft, error) {
	root, line, err := yamlfile.Parse(text)
	switch {
	case err != nil:
		return nil, &Error{Line: line, Err: err}
	case root == nil:
		return newDraft(mappingOf(0))
	}
	return newDraft(new(yamlReader).value(root))
}

// A yamlReader turns the library's tree into values.
type yamlReader struct {
	visited      int // entries, which aliases and merge keys can multiply
	skippedLines int // before the text that the tree is of

	longLine int // where a list that is read in parts starts, until it is read
	longList func(visitor) error
}

func (r *yamlReader) value(n *yaml.Node) value {
	line := r.skippedLines + n.Line
	n = resolve(n)
	v := value{line: line, kind: plain, text: n.Value}
	switch {
	case r.isLongList(n):
		v.kind, v.entries = list, r.longList
	case n.Kind == yaml.SequenceNode:
		v.kind, v.entries = list, func(visit visitor) error { return r.items(n, visit) }
	case n.Kind == yaml.MappingNode:
		v.kind, v.entries = mapping, func(visit visitor) error { return r.fields(n, map[string]int{}, 0, visit) }
	case n.Tag == "!!null" && n.Value == "":
		v.kind = blank
	case n.Tag == "!!null":
		v.kind = null
	case n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		v.kind = quoted
	}
	return v
}

func (r *yamlReader) items(list *yaml.Node, visit visitor) error {
	if err := r.spend(list); err != nil {
		return err
	}
	for _, item := range list.Content {
		if err := visit("", r.value(item)); err != nil {
			return err
		}
	}
	return nil
}

// fields visits the entries of a mapping, and then those that its merge keys
// add. It notes in seen which visit gave each name.
func (r *yamlReader) fields(mapping *yaml.Node, seen map[string]int, depth int, visit visitor) error {
	const maxMergeDepth = 1000
	switch err := r.spend(mapping); {
	case err != nil:
		return err
	case mapping.Kind != yaml.MappingNode:
		return errorf(mapping.Line, `bad YAML: "<<" takes a mapping, or a list of them`)
	case depth == maxMergeDepth:
		return errorf(mapping.Line, `bad YAML: "<<" leads back to itself, or more than %d deep`, maxMergeDepth)
	}
	var merged []*yaml.Node
	own := r.visited // which no other visit shares
	for i := 0; i < len(mapping.Content); i += 2 {
		key, content := resolve(mapping.Content[i]), mapping.Content[i+1]
		switch {
		case key.Tag == "!!merge" && merged != nil, seen[key.Value] == own:
			return errorf(key.Line, "bad YAML: mapping key %.80q already defined", key.Value)
		case key.Tag == "!!merge" && resolve(content).Kind == yaml.SequenceNode:
			merged = resolve(content).Content
		case key.Tag == "!!merge":
			merged = []*yaml.Node{content}
		case key.Kind != yaml.ScalarNode:
			return errorf(key.Line, "bad YAML: a list or a mapping stands where a name should; is a template not filled in?")
		case seen[key.Value] == 0:
			seen[key.Value] = own
			if err := visit(key.Value, r.value(content)); err != nil {
				return err
			}
		}
	}
	for _, other := range merged {
		if err := r.fields(resolve(other), seen, depth+1, visit); err != nil {
			return err
		}
	}
	return nil
}

func (r *yamlReader) spend(n *yaml.Node) error {
	r.visited += 1 + len(n.Content)/2
	if r.visited > 2*yamlfile.MaxEntries {
		return errorf(n.Line, "aliases make the file grow past %d entries here", 2*yamlfile.MaxEntries)
	}
	return nil
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}
