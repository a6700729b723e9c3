package nodefile

import (
	"bufio"
	"bytes"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/berth/registry/topology"
)

// Write writes a normalized topology as YAML that reads back as the same one.
// It always has options, so that it inherits none. It says nothing of a node
// that is up, so that a file kept from it never revives one that has since failed.
func Write(w io.Writer, t topology.Topology) error {
	if t.Options == nil {
		t.Options = topology.Options{}
	}
	t.Nodes = slices.Clone(t.Nodes)
	for i, node := range t.Nodes {
		if node.EffectiveWeight() == 1 {
			t.Nodes[i].Weight = nil
		}
	}
	encoded, err := json.Marshal(t, json.Deterministic(true))
	if err != nil {
		return err
	}
	y := yamlWriter{jsontext.NewDecoder(bytes.NewBuffer(encoded)), bufio.NewWriter(w)}
	y.value("", "")
	return y.out.Flush()
}

// A yamlWriter turns valid JSON into block YAML. The YAML library's encoder
// takes several times the memory, and writes some text in a form that it cannot read.
type yamlWriter struct {
	in  *jsontext.Decoder
	out *bufio.Writer // keeps its first error for Flush
}

// value writes the next value. The lead is what goes before its first entry,
// if it has any, and the indent is what goes before the others.
func (y yamlWriter) value(lead, indent string) {
	token, _ := y.in.ReadToken()
	kind := token.Kind()
	switch {
	case kind == '"':
		y.write(" ", yamlText(token.String()), "\n")
		return
	case kind != '{' && kind != '[':
		y.write(" ", token.String(), "\n")
		return
	case y.atEnd():
		y.write(" ", kind.String(), y.in.PeekKind().String(), "\n")
	}
	for deeper := indent + "  "; !y.atEnd(); lead = indent {
		if kind == '[' {
			y.write(lead, "-")
			y.value(" ", deeper)
			continue
		}
		token, _ = y.in.ReadToken()
		if name := yamlText(token.String()); len(name) < 1000 {
			y.write(lead, name, ":")
		} else { // YAML looks only 1,024 characters ahead for the colon.
			y.write(lead, "? ", name, "\n", indent, ":")
		}
		y.value("\n"+deeper, deeper)
	}
	_, _ = y.in.ReadToken()
}

func (y yamlWriter) atEnd() bool { return y.in.PeekKind() == '}' || y.in.PeekKind() == ']' }

func (y yamlWriter) write(parts ...string) {
	for _, part := range parts {
		_, _ = y.out.WriteString(part)
	}
}

var (
	// plainText matches a word or an IPv4 address, which no version of YAML takes for a number.
	plainText = regexp.MustCompile(`^([A-Za-z/]|\d+\.\d+\.\d)(?:[\w./:-]*[\w./-])?$`)
	keywords  = map[string]bool{"null": true, "true": true, "false": true, "yes": true, "no": true, "on": true, "off": true, "y": true, "n": true}
)

// yamlText quotes text unless it is plain. Go's escapes are all YAML's too.
func yamlText(text string) string {
	if plainText.MatchString(text) && !keywords[strings.ToLower(text)] {
		return text
	}
	return strconv.Quote(text)
}
