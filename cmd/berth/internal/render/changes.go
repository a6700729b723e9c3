package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"example.com/berth/registry/topology"
	"example.com/berth/service/preview"
)

// A mark shows what happened to a node. Lower ranks are listed first.
type mark struct {
	sign  string
	style style
	rank  int
}

var (
	removed   = mark{"-", red, 1}
	added     = mark{"+", green, 0}
	changed   = mark{"~", yellow, 2}
	unchanged = mark{" ", normal, 3}
)

func markOf(change preview.Change) mark {
	switch change {
	case preview.Added:
		return added
	case preview.Removed:
		return removed
	case preview.Unchanged:
		return unchanged
	}
	return changed
}

// someOfEach picks the few items of a short report, taking the first of each
// mark in turn, so that one removal is not lost among a hundred additions.
func someOfEach[T any](items []T, markOf func(T) mark) (shown, rest []T) {
	type turn struct {
		round int
		item  T
	}
	var turns []turn
	rounds := map[mark]int{}
	for _, item := range items {
		turns = append(turns, turn{rounds[markOf(item)], item})
		rounds[markOf(item)]++
	}
	for _, t := range sorted(turns, func(a, b turn) int { return a.round - b.round }) {
		rest = append(rest, t.item)
	}
	shown, rest = rest[:shortNodes-1], rest[shortNodes-1:]
	return sorted(shown, func(a, b T) int { return markOf(a).rank - markOf(b).rank }), rest
}

// A setting is one field of a node or a topology, as it is shown.
type setting struct{ label, value string }

func nodeSettings(n topology.Node) []setting {
	settings := []setting{{"weight", number(n.EffectiveWeight())}, {"zone", n.Zone}, {"address", n.Address}, {"id", ""}, {"state", "up"}}
	if n.ID != 0 {
		settings[3].value = strconv.Itoa(n.ID)
	}
	if n.Down {
		settings[4].value = "down"
	}
	for _, label := range slices.Sorted(maps.Keys(n.Labels)) {
		settings = append(settings, setting{"labels." + label, cmp.Or(n.Labels[label], `""`)})
	}
	return settings
}

func topologySettings(t topology.Topology) []setting {
	settings := []setting{{"", t.Algorithm}, {"replicas", strconv.Itoa(t.Replicas)}}
	for _, option := range slices.Sorted(maps.Keys(t.Options)) {
		settings = append(settings, setting{option, fmt.Sprint(t.Options[option])})
	}
	return settings
}

// contrast lists the settings that differ as "label old → new", and with same
// also those that do not.
func contrast(before, after []setting, same bool) line {
	value := func(settings []setting, label string) string {
		if i := slices.IndexFunc(settings, func(s setting) bool { return s.label == label }); i >= 0 {
			return settings[i].value
		}
		return ""
	}
	var l line
	var seen []string
	for _, s := range slices.Concat(after, before) {
		was, is := value(before, s.label), value(after, s.label)
		if slices.Contains(seen, s.label) || was == is && (!same || is == "") {
			continue
		}
		seen = append(seen, s.label)
		if len(l) > 0 {
			l = append(l, say(normal, ", %s ", s.label))
		} else if s.label != "" {
			l = append(l, say(normal, "%s ", s.label))
		}
		if was == is {
			l = append(l, say(normal, "%s", is))
		} else {
			l = append(l, say(yellow, "%s → %s", cmp.Or(was, "none"), cmp.Or(is, "none")))
		}
	}
	return l
}

// algorithmChange shows the algorithm, replicas and options of after, and what
// each was if that differs.
func algorithmChange(before, after topology.Topology) line {
	switch tag, tagged := before.Options["hash_tag"]; {
	case len(before.Nodes) == 0:
		before = after
	case before.Algorithm != after.Algorithm:
		// Only the hash tag means the same under both.
		before.Options = maps.Clone(after.Options)
		if delete(before.Options, "hash_tag"); tagged {
			before.Options["hash_tag"] = tag
		}
	}
	return append(line{say(normal, "Algorithm: ")}, contrast(topologySettings(before), topologySettings(after), true)...)
}

type nodeChange struct {
	mark   mark
	name   string
	detail line
}

// compareNodes lists what was done to a list of nodes, and reports whether those
// that stayed are in another order.
func compareNodes(before, after []topology.Node) (changes []nodeChange, reordered bool) {
	left := make(map[string]int, len(before))
	for i, n := range before {
		left[n.Name] = i
	}
	last := -1
	for _, n := range after {
		i, stayed := left[n.Name]
		if !stayed {
			changes = append(changes, nodeChange{added, n.Name, describe(n)})
			continue
		}
		delete(left, n.Name)
		reordered, last = reordered || i < last, i
		if !before[i].Equal(n) {
			changes = append(changes, nodeChange{changed, n.Name, contrast(nodeSettings(before[i]), nodeSettings(n), false)})
		}
	}
	for _, i := range slices.Sorted(maps.Values(left)) {
		changes = append(changes, nodeChange{removed, before[i].Name, describe(before[i])})
	}
	return changes, reordered
}

func describe(n topology.Node) line {
	settings := slices.DeleteFunc(nodeSettings(n), func(s setting) bool { return s == setting{"state", "up"} })
	return contrast(settings, settings, true)
}

// nodeChanges lists what changed in the node list.
func (p Plan) nodeChanges(page *Page) {
	changes, reordered := compareNodes(p.Before.Nodes, p.After.Nodes)
	title := "Nodes: " + whole(len(p.After.Nodes))
	if len(p.Before.Nodes) != len(p.After.Nodes) {
		title = fmt.Sprintf("Nodes: %s → %s", whole(len(p.Before.Nodes)), whole(len(p.After.Nodes)))
	}
	if reordered {
		title += ", in another order"
	}
	if len(changes) == 0 {
		page.paragraph(line{say(bold, "%s", title), say(normal, ", none changed")})
		return
	}
	shown, rest := changes, []nodeChange(nil)
	if !p.All && len(changes) > shortNodes {
		shown, rest = someOfEach(changes, func(c nodeChange) mark { return c.mark })
	}
	b := block{title: title, table: &table{columns: []column{{"node", false}, {"details", false}}, bare: true}}
	for _, c := range shown {
		b.table.rows = append(b.table.rows, []line{{say(c.mark.style, "%s ", c.mark.sign), name(c.mark.style, c.name)}, c.detail})
	}
	if len(rest) > 0 {
		kinds := map[mark]int{}
		for _, c := range changes {
			kinds[c.mark]++
		}
		b.note = fmt.Sprintf("… and %s; in all, %s added, %s removed and %s changed",
			count(len(rest), "more node"), whole(kinds[added]), whole(kinds[removed]), whole(kinds[changed]))
	}
	page.blocks = append(page.blocks, b)
}
