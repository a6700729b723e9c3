package topology

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// The limits that hold under every algorithm.
const (
	MaxNodes     = 50_000
	MaxNameBytes = 255      // of a node or a zone
	MaxLabels    = 64       // on one node
	MaxTextBytes = 64 << 10 // of an address, an option, or a label's name or value
	MaxID        = 1<<31 - 1
	MinWeight    = 1e-6 // but for 0
	MaxWeight    = 1e15
)

// Check returns an [*Error] for the first fault that no algorithm would accept.
func (t Topology) Check() error {
	switch {
	case len(t.Nodes) == 0:
		return Errorf("nodes", "there are no nodes; list at least one, each with a name")
	case len(t.Nodes) > MaxNodes:
		return Errorf("nodes", "%d nodes are over the limit of %d", len(t.Nodes), MaxNodes)
	case t.Replicas < 0:
		return Errorf("replicas", "replicas is %d; it must be at least 1", t.Replicas)
	}
	for name := range t.Options {
		if !isText(t.Options.Text(name)) {
			return Errorf("options."+name, "option %.80q "+mustBeText, name)
		}
	}
	names := make(map[string]bool, len(t.Nodes))
	for i, node := range t.Nodes {
		if err := t.checkNode(i); err != nil {
			return err
		}
		names[node.Name] = true
		if len(names) == i {
			return t.NodeErrorf(i, "name", "the name is listed twice; names must be unique")
		}
		if err := t.checkZoned(i); err != nil {
			return err
		}
	}
	return nil
}

func (t Topology) checkNode(i int) error {
	node := t.Nodes[i]
	if node.Name == "" {
		return t.NodeErrorf(i, "name", "name is missing or empty")
	}
	if err := t.checkName(i, "name", node.Name); err != nil {
		return err
	}
	if err := t.checkName(i, "zone", node.Zone); err != nil {
		return err
	}
	weight := node.EffectiveWeight()
	inRange := weight >= MinWeight && weight <= MaxWeight // false for NaN
	switch {
	case weight != 0 && !inRange:
		return t.NodeErrorf(i, "weight", "weight is %v; it must be 0, or from 0.000001 to 1e15", weight)
	case node.ID < 0 || node.ID > MaxID:
		return t.NodeErrorf(i, "id", "id is %d; it must be from 1 to %d", node.ID, MaxID)
	case !isText(node.Address):
		return t.NodeErrorf(i, "address", "address "+mustBeText)
	case len(node.Labels) > MaxLabels:
		return t.NodeErrorf(i, "labels", "%d labels are over the limit of %d", len(node.Labels), MaxLabels)
	}
	for label, value := range node.Labels {
		if !isText(label) || !isText(value) {
			return t.NodeErrorf(i, "labels", "the name and value of label %.80q "+mustBeText, label)
		}
	}
	return nil
}

const mustBeText = "must be valid UTF-8, within the limit of 65536 bytes"

func isText(text string) bool { return len(text) <= MaxTextBytes && utf8.ValidString(text) }

func (t Topology) checkName(i int, field, name string) error {
	switch {
	case len(name) > MaxNameBytes:
		return t.NodeErrorf(i, field, "%s has %d bytes, over the limit of %d", field, len(name), MaxNameBytes)
	case !utf8.ValidString(name):
		return t.NodeErrorf(i, field, "%s is not valid UTF-8", field)
	case strings.ContainsFunc(name, unicode.IsControl):
		return t.NodeErrorf(i, field, "%s holds a control character; remove it", field)
	}
	return nil
}

// checkZoned holds node i against the first: both have a zone, or neither.
func (t Topology) checkZoned(i int) error {
	if (t.Nodes[i].Zone == "") == (t.Nodes[0].Zone == "") {
		return nil
	}
	with, without := 0, i
	if t.Nodes[0].Zone == "" {
		with, without = i, 0
	}
	return t.NodeErrorf(without, "zone", "zone is missing, while node %q has one; give every node a zone, or none", t.Nodes[with].Name)
}
