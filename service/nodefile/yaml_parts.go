package nodefile

import (
	"errors"
	"strings"

	"go.yaml.in/yaml/v3"

	"example.com/berth/service/nodefile/internal/yamlfile"
)

// partBytes is how much of a long list is parsed at once.
const partBytes = 64 << 10

var errNotInParts = errors.New("the file must be parsed whole")

// readYAMLInParts parses a file's first block list some items at a time. The
// library's tree of 50,000 nodes would take three times the memory of all else.
// A cut in the wrong place, such as inside quotes, leaves a part that does not
// parse. So after any error, it is for the whole file's parse to say what is wrong.
func readYAMLInParts(text string, size int) (*draft, error) {
	cuts, lines := cutList(text, size)
	has := func(mark string) bool { return strings.Contains(text, mark) }
	if len(cuts) < 3 || has("&") && has("*") || has("\u0085") || has("\u2028") || has("\u2029") { // Aliases cross parts, and YAML counts the others as line ends.
		return nil, errNotInParts
	}
	last := len(cuts) - 1
	marker := text[:cuts[0]+strings.IndexByte(text[cuts[0]:], '-')+1]
	root, _, err := yamlfile.Parse(marker + " []" + strings.Repeat("\n", lines[last]-lines[0]) + text[cuts[last]:])
	if err != nil {
		return nil, err
	}
	r := &yamlReader{longLine: lines[0] + 1}
	r.longList = func(visit visitor) error {
		for i := range last {
			part, _, err := yamlfile.Parse(text[cuts[i]:cuts[i+1]])
			if err == nil {
				err = (&yamlReader{skippedLines: lines[i]}).items(part, visit)
			}
			if err != nil {
				return err
			}
		}
		r.longLine = 0
		return nil
	}
	d, err := newDraft(r.value(root))
	if r.longLine != 0 {
		return nil, errNotInParts
	}
	return d, err
}

// isLongList reports whether n is what was left in place of the list that is read in parts.
func (r *yamlReader) isLongList(n *yaml.Node) bool {
	return n.Kind == yaml.SequenceNode && len(n.Content) == 1 && n.Content[0].Line == r.longLine
}

// cutList finds the first block list. It returns where its parts start and where
// it ends, and how many lines come before each of those places.
func cutList(text string, size int) (cuts, lines []int) {
	at, number, indent := 0, 0, 0
	for line := range strings.Lines(text) {
		body := strings.TrimLeft(line, " ")
		depth, isItem := len(line)-len(body), strings.HasPrefix(body, "- ") || body == "-\n"
		if cuts == nil && isItem || cuts != nil && isItem && depth == indent && at-cuts[len(cuts)-1] >= size {
			cuts, lines, indent = append(cuts, at), append(lines, number), depth
		}
		inside := depth > indent || depth == indent && isItem || body == "" || body[0] == '\n' || body[0] == '#'
		if cuts != nil && !inside {
			break
		}
		at, number = at+len(line), number+1
	}
	return append(cuts, at), append(lines, number)
}
