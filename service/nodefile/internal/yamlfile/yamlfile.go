// Package yamlfile parses a file that holds one YAML document, in bounded memory.
package yamlfile

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// MaxEntries bounds the library's tree, which takes some 400 bytes for an entry.
const MaxEntries = 2_000_000

// Parse returns the document's value, or nil if there is none. Beside an error
// it returns the line at fault, or 0.
func Parse(text string) (root *yaml.Node, line int, err error) {
	if entries(text) > MaxEntries {
		return nil, 0, fmt.Errorf("it is over the limit of %d entries for YAML", MaxEntries)
	}
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, 0, nil
		case err != nil:
			line, message := explain(err)
			return nil, line, errors.New("bad YAML: " + message)
		case document.Content[0].Tag == "!!null":
		case root != nil:
			return nil, document.Line, errors.New("a second YAML document starts here; the file must have one")
		default:
			root = document.Content[0]
		}
	}
}

// entries counts the marks that can start an entry of a list or a mapping.
func entries(text string) (count int) {
	for _, mark := range []string{",", "[", "{", "- ", "-\n", "-\t", ": ", ":\n", ":\t", "?", "\u0085", "\u2028", "\u2029", "\r"} {
		count += strings.Count(text, mark)
	}
	return count
}

var lineInMessage = regexp.MustCompile(`line (\d+): (.*)`)

// explain lifts the line out of the library's message, if it gives one.
func explain(err error) (line int, message string) {
	message = strings.TrimPrefix(err.Error(), "yaml: ")
	if match := lineInMessage.FindStringSubmatch(message); match != nil {
		line, _ = strconv.Atoi(match[1]) // It is digits.
		message = match[2]
	}
	if strings.Contains(message, "cannot start any token") {
		message += "; indent with spaces, not tabs, and put quotes around a value that starts with a symbol"
	}
	return line, message
}
