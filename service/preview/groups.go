package preview

import (
	"cmp"
	"slices"

	"example.com/berth/registry/topology"
)

// A Grouping adds a Diff's nodes and flows up, so that a change among thousands
// of nodes can be read.
type Grouping struct {
	Groups []Group `json:"groups"`
	// Flows holds every flow between groups, or within one, unless there are
	// more than [MaxFlowGroups] of them.
	Flows []Flow `json:"flows"`
}

// MaxFlowGroups is the most groups between which flows are added up.
const MaxFlowGroups = 32

// A Group is the nodes of one kind of change or one zone. Its shares are the
// sums of theirs. A node that changes zone is in both, each time for that side.
type Group struct {
	Name   string  `json:"name"`
	Nodes  int     `json:"nodes"`
	Before float64 `json:"before"`
	After  float64 `json:"after"`
	Gained float64 `json:"gained"`
	Lost   float64 `json:"lost"`
}

// byChange groups the nodes by what happened to them, the gravest first.
func (t *tally) byChange(nodes []NodeDiff) Grouping {
	order := []ChangeKind{Removed, Down, Added, Up, Reweighted, Rezoned, Renumbered, Readdressed, Relabelled, Unchanged}
	return t.group(nodes, func(number int, _ *topology.Node) string { return string(nodes[number].Change) },
		func(a, b string) int { return slices.Index(order, ChangeKind(a)) - slices.Index(order, ChangeKind(b)) })
}

// byZone groups the nodes by zone, unless neither side has any.
func (t *tally) byZone(nodes []NodeDiff) *Grouping {
	if t.before.Topology().Nodes[0].Zone == "" && t.after.Topology().Nodes[0].Zone == "" {
		return nil
	}
	return new(t.group(nodes, func(_ int, node *topology.Node) string { return node.Zone }, cmp.Compare))
}

func (t *tally) group(nodes []NodeDiff, nameOf func(number int, node *topology.Node) string, compare func(a, b string) int) Grouping {
	groups := map[string]*Group{}
	find := func(number int, node *topology.Node) *Group {
		name := nameOf(number, node)
		if groups[name] == nil {
			groups[name] = &Group{Name: name}
		}
		return groups[name]
	}
	was, is := make([]*Group, len(nodes)), make([]*Group, len(nodes))
	for number, node := range nodes {
		before, after := t.before.node(number), t.after.node(number)
		from, to := find(number, cmp.Or(before, after)), find(number, cmp.Or(after, before))
		from.Nodes, from.Before, from.Lost = from.Nodes+1, from.Before+node.Before, from.Lost+node.Lost
		to.After, to.Gained = to.After+node.After, to.Gained+node.Gained
		if to != from {
			to.Nodes++
		}
		was[number], is[number] = from, to
	}
	grouping := Grouping{Flows: []Flow{}}
	for _, g := range groups {
		grouping.Groups = append(grouping.Groups, Group{g.Name, g.Nodes, tidy(g.Before), tidy(g.After), tidy(g.Gained), tidy(g.Lost)})
	}
	slices.SortFunc(grouping.Groups, func(a, b Group) int { return compare(a.Name, b.Name) })
	if len(groups) <= MaxFlowGroups && t.unknown == "" {
		grouping.Flows = t.flowsBetween(grouping.Groups, placesIn(grouping.Groups, was), placesIn(grouping.Groups, is))
	}
	return grouping
}

// placesIn gives the place in groups of each node's group.
func placesIn(groups []Group, ofNodes []*Group) []int {
	places := make([]int, len(ofNodes))
	for number, own := range ofNodes {
		places[number] = slices.IndexFunc(groups, func(g Group) bool { return g.Name == own.Name })
	}
	return places
}

// flowsBetween adds up the flows, given each node's group on both sides.
func (t *tally) flowsBetween(groups []Group, was, is []int) []Flow {
	var amounts [MaxFlowGroups][MaxFlowGroups]float64
	for f := range t.table.all {
		amounts[was[f.from]][is[f.to]] += f.amount
	}
	// The running sums of analyse, kept apart for each group of sources.
	var wUpTo, inflow [MaxFlowGroups]float64
	for _, runner := range t.race {
		wUpTo[was[runner.number]] += runner.w
		for from := range groups {
			amounts[from][is[runner.number]] += runner.v * inflow[from]
			inflow[from] += wUpTo[from] * runner.piece
		}
	}
	flows := []Flow{}
	for from := range groups {
		for to := range groups {
			if amount := amounts[from][to]; amount > 0 {
				flows = append(flows, Flow{groups[from].Name, groups[to].Name, t.copies(&t.after, amount)})
			}
		}
	}
	return flows
}
