package preview

import (
	"context"
	"maps"
	"slices"

	"example.com/berth/service/placement"
)

// Measure says what share of all possible keys each node and zone holds. It
// fails only when ctx ends.
func Measure(ctx context.Context, lookup *placement.Lookup) (Balance, error) {
	t, err := survey(ctx, newPair(lookup, lookup))
	if err != nil {
		return Balance{}, err
	}
	b := Balance{Method: t.method, Zones: []Share{}, Warnings: t.stateWarnings()}
	zones := map[string]Share{}
	for number, name := range t.names {
		node := t.nodes[number]
		share := Share{
			Name: name, Zone: t.after.node(number).Zone,
			Weight: tidy(t.after.due(number)), Keys: t.keys(node.first), Copies: t.copies(&t.after, node.after),
		}
		b.Nodes = append(b.Nodes, share)
		b.Margin = max(b.Margin, t.margin(node.first))
		if share.Zone != "" {
			sum := zones[share.Zone]
			zones[share.Zone] = Share{Weight: sum.Weight + t.after.weights[number], Keys: sum.Keys + node.first, Copies: sum.Copies + node.after}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(zones)) {
		sum := zones[name]
		b.Zones = append(b.Zones, Share{Name: name, Weight: tidy(sum.Weight / t.after.weight), Keys: t.keys(sum.Keys), Copies: t.copies(&t.after, sum.Copies)})
	}
	return b, nil
}
