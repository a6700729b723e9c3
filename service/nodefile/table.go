package nodefile

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// readTable reads rows under a header or, where there is none, plain names.
func readTable(text string, lines map[string]int) (map[string]any, error) {
	top := strings.SplitN(text, "\n", headerLines+1)
	h := findHeader(top)
	if h == nil {
		return readNames(text, lines)
	}
	if err := h.check(top[:h.line-1]); err != nil {
		return nil, err
	}
	var nodes []any
	for r := newCSVReader(strings.Join(top[h.line:], "\n"), h.separator); ; {
		cells, err := r.Read()
		if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, errorf(h.line+bad.StartLine, "bad CSV: %w", bad.Err)
		}
		if errors.Is(err, io.EOF) {
			return map[string]any{"nodes": nodes}, nil
		}
		line, _ := r.FieldPos(0)
		node, err := h.node(trimmed(cells))
		if err != nil {
			return nil, &Error{Line: h.line + line, Err: err}
		}
		if node == nil {
			continue
		}
		if err := noteNode(lines, len(nodes), h.line+line); err != nil {
			return nil, err
		}
		nodes = append(nodes, node)
	}
}

var totalRow = regexp.MustCompile(`(?i)^(grand |sub-?)?(totals?|sum):?$`)

// node converts a row. It returns nil for an empty row or a repeat of the header.
func (h *header) node(cells []string) (map[string]any, error) {
	if slices.EqualFunc(cells, h.columns, func(cell, name string) bool { return column(cell) == name }) {
		return nil, nil
	}
	node, labels := map[string]any{}, map[string]any{}
	for i, cell := range cells {
		if cell == "" {
			continue
		}
		if i >= len(h.columns) || h.columns[i] == "" {
			return nil, fmt.Errorf("%q is in column %d, which has no heading; put quotes around a cell that holds %q", cell, i+1, h.separator)
		}
		switch name := h.columns[i]; {
		case name == "weight":
			weight, err := h.withPoint(cell)
			if err != nil {
				return nil, err
			}
			node[name] = asNumber(weight)
		case nodeFields[name] != nil:
			node[name] = nodeFields[name](cell)
		case name != ignored:
			labels[strings.TrimPrefix(name, "labels.")] = cell
		}
	}
	if len(labels) > 0 {
		node["labels"] = labels
	}
	name, _ := node["name"].(string)
	switch {
	case len(node) == 0:
		return nil, nil
	case totalRow.MatchString(name), len(node) == 1 && name != "" && h.fields > 1 && prose(name):
		return nil, fmt.Errorf("%q looks like a total or a remark, not a node; delete the row or put # before it", name)
	}
	return node, nil
}

var maybeThousands = regexp.MustCompile(`^[1-9]\d{0,2}[.,]\d{3}$`)

// withPoint rewrites a decimal comma. Spreadsheets that use one separate cells
// with semicolons, so 1,500 is one and a half only there, and 1.500 only elsewhere.
func (h *header) withPoint(number string) (string, error) {
	pointed := strings.Replace(number, ",", ".", 1)
	if !decimal.MatchString(pointed) {
		return "", fmt.Errorf("weight %q is not a number such as 2 or 0.5", number)
	}
	if maybeThousands.MatchString(number) && strings.Contains(number, ",") != (h.separator == ';') {
		return "", fmt.Errorf("weight %s is ambiguous; write %s for the whole number, or %s0 for the fraction",
			number, strings.Replace(pointed, ".", "", 1), pointed)
	}
	return pointed, nil
}

var (
	comment = regexp.MustCompile(`(^|\s)#.*`)
	heading = regexp.MustCompile(`(?i)^(names|nodes|hosts?|hostnames?|servers?)$`)
)

// readNames reads one name a line. A line that may be something else is
// refused, since as a name it would quietly take its share of the keys.
func readNames(text string, lines map[string]int) (map[string]any, error) {
	var nodes []any
	number := 0
	for line := range strings.Lines(text) {
		number++
		name := strings.TrimSpace(comment.ReplaceAllString(line, ""))
		switch {
		case name == "":
			continue
		case prose(name) || strings.ContainsAny(name, ",;|=\t\""):
			return nil, errorf(number, `%q is not one plain name, and the file has no header with a "name" column; `+
				`add one, such as "name,weight", or put # before a remark`, name)
		case len(nodes) == 0 && heading.MatchString(name):
			return nil, errorf(number, `%q may be a heading or a node; make the first line "name"`, name)
		}
		if err := noteNode(lines, len(nodes), number); err != nil {
			return nil, err
		}
		nodes = append(nodes, map[string]any{"name": name})
	}
	return map[string]any{"nodes": nodes}, nil
}
