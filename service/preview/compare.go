package preview

import (
	"context"

	"example.com/berth/service/placement"
)

// Compare says what moves over all possible keys, listing at most flowLimit
// flows. It gives the same answer every time, and fails only when ctx ends.
func Compare(ctx context.Context, before, after *placement.Lookup, flowLimit int) (Diff, error) {
	t, err := survey(ctx, newPair(before, after))
	if err != nil {
		return Diff{}, err
	}
	return t.diff(flowLimit), nil
}

// maxSweep bounds the owners that an exact diff lists. It takes the largest
// rings with 16 replicas.
const maxSweep = 1<<28 + 1<<10

// survey tallies the whole key space by the best method that both sides allow.
func survey(ctx context.Context, p *pair) (*tally, error) {
	if p.before.Rendezvous() && p.after.Rendezvous() && p.before.HashTag() == p.after.HashTag() {
		return surveyRace(ctx, p)
	}
	before, isRing := p.before.Arcs()
	after, staysRing := p.after.Arcs()
	if isRing && staysRing && before.Space() == after.Space() && int64(before.Len()+after.Len())*int64(p.width()) <= maxSweep {
		return sweep(ctx, p, before, after)
	}
	return sample(ctx, p)
}

// surveyRace takes first owners from the closed form, as replicas do not change
// them, so that no move is too small to be seen. It samples any further owners.
func surveyRace(ctx context.Context, p *pair) (*tally, error) {
	firsts := analyse(p)
	if p.width() == 1 {
		return firsts, nil
	}
	t, err := sample(ctx, p)
	t.moved = firsts.moved * t.total
	for number, node := range firsts.nodes {
		t.nodes[number].first = node.first * t.total
	}
	return t, err
}

// Footprint estimates the most bytes that a comparison holds at once, whether
// by [Compare] or by a [Counter], its result included.
func Footprint(before, after *placement.Lookup) int64 {
	const nodeBytes, flowBytes, scratchBytes = 500, 128, 1 << 20
	nodes := int64(len(before.Topology().Nodes) + len(after.Topology().Nodes))
	return nodes*nodeBytes + min(nodes*nodes*flowBytes/4, flowTableBytes) + scratchBytes
}
