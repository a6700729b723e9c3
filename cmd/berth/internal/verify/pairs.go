package verify

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/berth/registry/bom"
	"example.com/berth/service/keyio"
)

const (
	// headLines is how many lines decide the layout of a file.
	headLines    = 100
	maxLineBytes = 2 * keyio.MaxKeyBytes
)

type pair struct {
	line      int
	key, node string
}

// A layout says how a line holds its pair. Only the key may have the separator
// in it, unless that is a tab.
type layout struct {
	separator string
	nodeFirst bool
}

// split returns the pair on a line, if it has two columns.
func (l layout) split(text string) (key, node string, ok bool) {
	switch {
	case l.separator == " ":
		text = strings.TrimSpace(text)
	case !l.nodeFirst && strings.Count(text, l.separator) > 1:
		text = strings.TrimSuffix(text, l.separator)
	}
	first, last := strings.Index(text, l.separator), strings.LastIndex(text, l.separator)
	switch {
	case first < 0, first != last && l.separator == "\t":
		return "", "", false
	case l.nodeFirst:
		node, key = text[:first], text[first+1:]
	default:
		key, node = text[:last], text[last+1:]
	}
	if l.separator != "\t" {
		key = strings.Trim(key, " ") // It may follow a comma, or be lined up.
	}
	return l.unquote(key), l.unquote(strings.TrimSpace(node)), true
}

// unquote reads a quoted cell as "berth locate" writes it between tabs, and as
// CSV has it elsewhere.
func (l layout) unquote(cell string) string {
	if len(cell) < 2 || cell[0] != '"' || cell[len(cell)-1] != '"' {
		return cell
	}
	if l.separator == "\t" {
		if text, err := jsontext.AppendUnquote(nil, cell); err == nil {
			return string(text)
		}
	}
	return strings.ReplaceAll(cell[1:len(cell)-1], `""`, `"`)
}

// detect returns the layout under which most lines name a known node.
func detect(lines []string, known names) (best layout, found bool) {
	most := 0
	for _, nodeFirst := range []bool{false, true} {
		for _, separator := range []string{"\t", ",", ";", "|", " "} {
			l, hits := layout{separator, nodeFirst}, 0
			for _, text := range lines {
				if _, node, _ := l.split(text); known.find(node) != nil && (separator == "\t" || !strings.Contains(text, "\t")) {
					hits++
				}
			}
			if hits > most {
				best, most = l, hits
			}
		}
	}
	return best, most > 0
}

type pairReader struct {
	scanner *bufio.Scanner
	layout  layout
	head    []string // lines that were read to find the layout, and are still to be used
	line    int
}

var heading = regexp.MustCompile(`(?i)^(node|name|owner|server|host|address|backend|upstream|upstream_addr)$`)

// newPairReader finds the layout, and passes over any title and header.
func newPairReader(r io.Reader, known names) (*pairReader, error) {
	p := &pairReader{scanner: bufio.NewScanner(bom.NewReader(r))}
	p.scanner.Buffer(make([]byte, maxLineBytes), 0)
	p.scanner.Split(scanLines)
	for len(p.head) < headLines && p.scanner.Scan() {
		p.head = append(p.head, p.scanner.Text())
	}
	var found bool
	if p.layout, found = detect(p.head, known); !found {
		return nil, errors.Join(p.scanner.Err(), errors.New("no line near the top is two columns, a key and the name or address of a node"))
	}
	p.line = p.layout.preamble(p.head, known)
	p.head = p.head[p.line:]
	return p, nil
}

// preamble returns how many lines at the top are a title, remarks or a header.
func (l layout) preamble(lines []string, known names) (count int) {
	for i, text := range lines {
		switch key, node, ok := l.split(text); {
		case known.find(node) != nil:
			return count
		case heading.MatchString(node):
			count = i + 1
		case count == i && (!ok || strings.HasPrefix(text, "# ") || node == "" && strings.Contains(key, " ")):
			count++
		}
	}
	return count
}

// read fills batch, and returns it empty at the end of the file.
func (p *pairReader) read(batch []pair) ([]pair, error) {
	for len(batch) < cap(batch) {
		var text string
		switch {
		case len(p.head) > 0:
			text, p.head = p.head[0], p.head[1:]
		case p.scanner.Err() == nil && p.scanner.Scan():
			text = p.scanner.Text()
		case errors.Is(p.scanner.Err(), bufio.ErrTooLong):
			return nil, fmt.Errorf("line %d is over the limit of %d KiB", p.line+1, maxLineBytes>>10)
		case p.scanner.Err() != nil:
			return nil, p.scanner.Err()
		default:
			return batch, nil
		}
		p.line++
		switch key, node, ok := p.layout.split(text); {
		case !utf8.ValidString(text):
			return nil, fmt.Errorf("line %d is not UTF-8 text; save the file as UTF-8", p.line)
		case ok && strings.Trim(text, p.layout.separator+" ") != "":
			batch = append(batch, pair{p.line, key, node})
		case !ok && strings.Trim(text, " \t") != "":
			return nil, fmt.Errorf("line %d is not a key and a node with one %q between them: %.80q", p.line, p.layout.separator, text)
		}
	}
	return batch, nil
}

// scanLines ends a line at LF, CRLF or CR, as key files do.
func scanLines(data []byte, atEOF bool) (int, []byte, error) {
	end := bytes.IndexAny(data, "\r\n")
	if end >= 0 && end+1 < len(data) && data[end] == '\r' && data[end+1] != '\n' {
		return end + 1, data[:end], nil
	}
	return bufio.ScanLines(data, atEOF)
}
