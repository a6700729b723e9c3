package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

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

func markOf(n preview.NodeDiff) mark {
	switch n.Change {
	case preview.Added:
		return added
	case preview.Removed:
		return removed
	case preview.Unchanged:
		return unchanged
	}
	return changed
}

func markedName(n preview.NodeDiff) line {
	m := markOf(n)
	return line{say(m.style, "%s ", m.sign), name(m.style, n.Name)}
}

// someOfEach picks the few items of a short report, taking the first of each
// mark in turn, so that one removal is not lost among a hundred additions.
func someOfEach(items []preview.NodeDiff) (shown, rest []preview.NodeDiff) {
	type turn struct {
		round int
		item  preview.NodeDiff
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
	return sorted(shown, func(a, b preview.NodeDiff) int { return markOf(a).rank - markOf(b).rank }), rest
}

// fields lists values as "name value", or as "name old → new" where they differ.
func fields(changes []preview.FieldChange) (l line) {
	for i, f := range changes {
		if i > 0 {
			l = append(l, say(normal, ", "))
		}
		if f.Field == "down" {
			state := map[string]string{"": "up", "true": "down"}
			f = preview.FieldChange{Field: "state", Before: state[f.Before], After: state[f.After]}
		}
		if f.Field != "algorithm" {
			l = append(l, say(normal, "%s ", strings.TrimPrefix(f.Field, "options.")))
		}
		if f.Before == f.After {
			l = append(l, say(normal, "%s", f.After))
		} else {
			l = append(l, say(yellow, "%s → %s", cmp.Or(f.Before, "none"), cmp.Or(f.After, "none")))
		}
	}
	return l
}

// algorithm shows the algorithm, replicas and options of t, and what each was if it changed.
func algorithm(t topology.Topology, changes []preview.FieldChange) line {
	shown := preview.Settings(t)
	for _, change := range changes {
		switch i := slices.IndexFunc(shown, func(f preview.FieldChange) bool { return f.Field == change.Field }); {
		case i < 0:
			shown = append(shown, change)
		case change.Before != "" || strings.HasPrefix(change.Field, "options."):
			shown[i] = change
		}
	}
	return append(line{say(normal, "Algorithm: ")}, fields(shown)...)
}

// nodeFields shows what changed in a node, or what one that comes or goes has.
func nodeFields(n preview.NodeDiff) line {
	shown := slices.Clone(n.Fields)
	if n.Change == preview.Added || n.Change == preview.Removed {
		for i, f := range shown {
			shown[i].Before, shown[i].After = f.Before+f.After, f.Before+f.After
		}
	}
	return fields(shown)
}

// nodeChanges lists what changed in the node list.
func (p Plan) nodeChanges(page *Page) {
	changes := slices.DeleteFunc(slices.Clone(p.Diff.Nodes), func(n preview.NodeDiff) bool { return n.Change == preview.Unchanged })
	title := "Nodes: " + whole(len(p.After.Nodes))
	if len(p.Before.Nodes) != len(p.After.Nodes) {
		title = fmt.Sprintf("Nodes: %s → %s", whole(len(p.Before.Nodes)), whole(len(p.After.Nodes)))
	}
	if p.Diff.Reordered {
		title += ", in another order"
	}
	if len(changes) == 0 {
		page.paragraph(line{say(bold, "%s", title), say(normal, ", none changed")})
		return
	}
	shown, rest := changes, []preview.NodeDiff(nil)
	if !p.All && len(changes) > shortNodes {
		shown, rest = someOfEach(changes)
	}
	b := block{title: title, table: &table{columns: []column{{"node", false}, {"details", false}}, bare: true}}
	for _, c := range shown {
		b.table.rows = append(b.table.rows, []line{markedName(c), nodeFields(c)})
	}
	if len(rest) > 0 {
		kinds := map[mark]int{}
		for _, c := range changes {
			kinds[markOf(c)]++
		}
		b.note = fmt.Sprintf("… and %s; in all, %s added, %s removed and %s changed",
			count(len(rest), "more node"), whole(kinds[added]), whole(kinds[removed]), whole(kinds[changed]))
	}
	page.blocks = append(page.blocks, b)
}
