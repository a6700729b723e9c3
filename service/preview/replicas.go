package preview

import (
	"context"
	"slices"
)

// surveyRace takes first owners from the closed form, as replicas do not change
// them, so that no move is too small to be seen. It samples further owners unless
// the nodes are all alike.
func surveyRace(ctx context.Context, p *pair) (*tally, error) {
	firsts := analyse(p)
	if p.width() == 1 {
		return firsts, nil
	}
	if t := analyseEven(p); t != nil {
		return t, nil
	}
	t, err := sample(ctx, p, firsts.moved > 0 || !slices.Equal(p.before.zoning(), p.after.zoning()))
	if err != nil {
		return nil, err
	}
	t.moved, t.exactFirsts = firsts.moved*t.total, true
	for number, node := range firsts.nodes {
		t.nodes[number].first = node.first * t.total
	}
	_, err = t.calculateHoldings(ctx)
	return t, err
}

// analyseEven tallies a race in which every ranking of the nodes is as likely as
// any other, and nodes only join or only leave. For any other it returns nil.
func analyseEven(p *pair) *tally {
	if !p.before.even() || !p.after.even() || p.before.Width() != p.after.Width() || p.anyRenewed() {
		return nil
	}
	var staying, joining, leaving []portion
	for number := range p.names {
		node := portion{member{int32(number), int32(number)}, 1}
		switch was, is := p.before.weights[number] > 0, p.after.weights[number] > 0; {
		case was && is:
			staying = append(staying, node)
		case is:
			joining = append(joining, node)
		case was:
			leaving = append(leaving, node)
		}
	}
	if len(joining) > 0 && len(leaving) > 0 {
		return nil
	}
	t, width := newTally(p, Analytic), float64(p.width())
	stay, changing := float64(len(staying)), float64(len(joining)+len(leaving))
	flow := width / (stay + changing) / stay // between one that stays and one that does not
	t.total, t.moved, t.orphaned = 1, changing/(stay+changing), 1
	for i := 0.0; i < width; i++ {
		t.orphaned *= max(0, changing-i) / (stay + changing - i)
	}
	for number := range p.names {
		t.nodes[number] = nodeTally{before: width * p.before.due(number), after: width * p.after.due(number), first: p.after.due(number)}
	}
	sources, takers := staying, joining
	if len(leaving) > 0 {
		sources, takers = leaving, staying
	}
	for _, source := range sources {
		t.nodes[source.number].lost = flow * float64(len(takers))
	}
	for _, taker := range takers {
		t.nodes[taker.number].gained = flow * float64(len(sources))
	}
	t.addFlows(sources, takers, flow)
	return t
}

// even reports whether neither weights nor zones tell the live nodes apart.
func (s *side) even() bool {
	heaviest := slices.Max(s.weights)
	return !slices.ContainsFunc(s.weights, func(w float64) bool { return w != 0 && w != heaviest }) && s.zoning() == nil
}
