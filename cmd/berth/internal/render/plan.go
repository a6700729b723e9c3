package render

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/berth/registry/topology"
	"example.com/berth/service/placement"
	"example.com/berth/service/preview"
	"example.com/berth/service/scenario"
)

// A report is short however many nodes there are, unless all are asked for.
const (
	shortNodes  = 10
	shortShares = 20
	shortFlows  = 5
	barWidth    = 14
)

// A Plan is a change of topology, and what it would move.
type Plan struct {
	// From and To name the two sides. A new set has no Before.
	From, To string
	// Revision is that of the set which would be changed, or 0.
	Revision      int64
	Before, After topology.Topology
	Diff          preview.Diff
	Fit           *scenario.Fit // nil without a capacity
	Budget        *float64
	// Transfers is empty unless the sides have tables.
	Transfers Transfers
	// Steps is the progress after each step, if the change is a rollout.
	Steps []float64
	// All lists every node and flow, not only those that matter most.
	All bool
}

// Page lays the plan out.
func (p Plan) Page() *Page {
	page := new(Page)
	if !p.Diff.Changed {
		page.paragraph(line{say(bold, "No changes."), say(normal, " "), name(normal, p.To), say(normal, " is the same as "), name(normal, p.From), say(normal, ".")})
		page.hashing(placement.HashingOf(p.After))
		page.fit(p.Fit, p.All)
		return page
	}
	page.paragraph(p.title(), algorithm(p.After, p.Diff.Settings))
	p.nodeChanges(page)
	switch {
	case p.isNew():
		p.shares(page)
	case p.Diff.Method == preview.Unknown:
		page.paragraph(line{say(red, "Any key may move")})
	case p.moves():
		page.paragraph(p.verdict()...)
		p.shares(page)
		p.flows(page)
	default:
		page.paragraph(p.verdict()...)
	}
	p.steps(page)
	page.fit(p.Fit, p.All)
	page.hashing(placement.HashingOf(p.After, p.Before))
	page.warnings(p.Diff.Warnings)
	return page
}

func (p Plan) title() line {
	if p.isNew() {
		return line{say(bold, "Plan: "), say(normal, "create "), name(bold, p.From), say(normal, " from "), name(bold, p.To)}
	}
	title := line{say(bold, "Plan: "), name(bold, p.From)}
	if p.Revision != 0 {
		title = append(title, say(dim, " (revision %d)", p.Revision))
	}
	return append(title, say(normal, " → "), name(bold, p.To))
}

// Question asks whether to make the change to a set, and repeats its price.
func (p Plan) Question(set string) string {
	switch {
	case p.isNew():
		return fmt.Sprintf("Create the set %s?", set)
	case len(p.Steps) > 0:
		return fmt.Sprintf("Roll %s out in %s, moving %s?", set, count(len(p.Steps), "step"), preview.Percent(p.Diff.Largest()))
	case p.Diff.Method == preview.Unknown:
		return fmt.Sprintf("Change %s, which may move every key?", set)
	}
	return fmt.Sprintf("Change %s, moving %s?", set, preview.Percent(p.Diff.Largest()))
}

func (p Plan) isNew() bool { return len(p.Before.Nodes) == 0 }

func (p Plan) moves() bool { return p.Diff.Largest() > 0 }

func (p Plan) replicated() bool { return max(p.Before.Replicas, p.After.Replicas) > 1 }

// verdict says how much moves, and how that is known.
func (p Plan) verdict() []line {
	d := p.Diff
	lines := []line{{say(bold, "%s of keys move", preview.Percent(d.Moved)), say(normal, " (ideal: %s)", preview.Percent(d.Ideal))}}
	switch {
	case !p.moves() && d.Ideal == 0:
		lines = []line{{say(bold, "No keys move")}}
	case p.replicated():
		lines[0][0] = say(bold, "%s of keys get a new first owner", preview.Percent(d.Moved))
		lines = append(lines, line{say(bold, "%s of copies are new, and %s are dropped", preview.Percent(d.Copied), preview.Percent(d.Dropped))})
	}
	switch {
	case d.Keys != nil:
		lines = append(lines, line{say(normal, "Counted: the owners differ for %s of %s", whole(d.Keys.Moved), count(d.Keys.Total, "key"))})
		if d.Keys.BytesTotal > 0 {
			lines = append(lines, line{say(normal, "To copy: %s; one copy of every key is %s", size(d.Keys.BytesCopied), size(d.Keys.BytesTotal))})
		}
	case d.Partitions != nil:
		lines = append(lines, p.partitionTotals()...)
	default:
		lines = append(lines, method(d.Method, d.Margin))
	}
	switch {
	case p.Budget == nil:
	case d.Within(*p.Budget) == nil:
		lines = append(lines, line{say(green, "Within the budget of %s", preview.Percent(*p.Budget))})
	default:
		lines = append(lines, line{say(red, "Over the budget of %s", preview.Percent(*p.Budget))})
	}
	return lines
}

// method says how figures were found without keys.
func method(m preview.Method, margin float64) line {
	switch m {
	case preview.Exact:
		return line{say(dim, "Method: exact, from the ring or table itself")}
	case preview.Analytic:
		return line{say(dim, "Method: analytic, from the weights")}
	}
	if margin == 0 {
		return line{say(dim, "Method: %s", m)}
	}
	return line{say(dim, "Method: %s, ±%s at 95%% confidence", m, preview.Percent(margin))}
}

// shares shows each node before and after. Of many, it picks those of each kind
// that gain or lose most.
func (p Plan) shares(page *Page) {
	stir := func(n preview.NodeDiff) float64 { return max(n.Gained, n.Lost) }
	nodes, rest := p.Diff.Nodes, []preview.NodeDiff(nil)
	if !p.All && len(nodes) > shortNodes {
		nodes = sorted(nodes, func(a, b preview.NodeDiff) int { return cmp.Compare(coarse(stir(b)), coarse(stir(a))) })
		nodes, rest = someOfEach(nodes)
	}
	b := block{title: "Share of keys", table: p.shareTable(nodes)}
	if p.replicated() {
		b.title = "Share of copies"
	}
	if len(rest) > 0 {
		most := slices.MaxFunc(rest, func(a, b preview.NodeDiff) int { return cmp.Compare(stir(a), stir(b)) })
		b.note = fmt.Sprintf("… and %s, none gaining or losing over %s", count(len(rest), "more node"), preview.Percent(stir(most)))
	}
	page.blocks = append(page.blocks, b)
}

func (p Plan) shareTable(nodes []preview.NodeDiff) *table {
	t := &table{columns: []column{{"node", false}, {"before", true}, {}, {"after", true}, {}, {"gains", true}, {"loses", true}}}
	sized := slices.ContainsFunc(p.Diff.Nodes, func(n preview.NodeDiff) bool { return n.BytesAfter > 0 })
	if sized {
		t.columns = append(t.columns, column{"to copy", true}, column{"to drop", true}, column{"then holds", true})
	}
	largest := 0.0
	for _, n := range nodes {
		largest = max(largest, n.Before, n.After)
	}
	for _, n := range nodes {
		row := []line{
			markedName(n),
			cell(preview.Percent(n.Before)), {say(dim, "%s", bar(n.Before, largest, barWidth))},
			cell(preview.Percent(n.After)), {say(cyan, "%s", bar(n.After, largest, barWidth))},
			unlessNone(green, n.Gained), unlessNone(red, n.Lost),
		}
		if p.isNew() {
			row[1], row[5] = nil, nil // Nothing was there before, so all of it is gain.
		}
		if sized {
			row = append(row, cell(size(n.BytesGained)), cell(size(n.BytesLost)), cell(size(n.BytesAfter)))
		}
		t.rows = append(t.rows, row)
	}
	return t
}

func unlessNone(s style, share float64) line {
	if share == 0 {
		return nil
	}
	return line{say(s, "%s", preview.Percent(share))}
}

func (p Plan) flows(page *Page) {
	if len(p.Transfers) > 0 {
		p.transfers(page)
		return
	}
	flows := p.Diff.Flows
	if !p.All {
		flows = flows[:min(len(flows), shortFlows)]
	}
	if len(flows) == 0 {
		return
	}
	b := block{title: "Largest flows", table: &table{columns: []column{{"from", false}, {}, {"to", false}, {"share", true}}}}
	for _, f := range flows {
		b.table.rows = append(b.table.rows, []line{{name(normal, f.From)}, {say(dim, "→")}, {name(normal, f.To)}, cell(preview.Percent(f.Share))})
	}
	if omitted := len(p.Diff.Flows) - len(flows) + p.Diff.FlowsOmitted; omitted > 0 {
		b.note = "… and " + count(omitted, "more flow")
	}
	page.blocks = append(page.blocks, b)
}

func (p *Page) warnings(warnings []preview.Warning) {
	for _, w := range warnings {
		p.paragraph(line{say(yellow, "Warning: "), say(normal, "%s", w.Message), say(dim, " (%s)", w.Code)})
	}
}

// sorted returns a copy of items in order, with equals as they were.
func sorted[T any](items []T, compare func(a, b T) int) []T {
	return slices.SortedStableFunc(slices.Values(items), compare)
}

// coarse keeps rounding from deciding the order of equal shares.
func coarse(share float64) float32 { return float32(share) }
