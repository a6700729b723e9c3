package preview

import (
	"math"

	"example.com/berth/service/placement"
)

// A tally adds up what happens to keys. Every method fills one, each in its own
// unit: a key, a hash, or the whole key space.
type tally struct {
	*pair
	method       Method
	total        float64
	moved        float64 // keys whose first owner changes
	gained, lost float64 // copies, by transfer
	needless     float64 // copies that pass between stable nodes
	orphaned     float64 // keys that keep none of several owners
	unseen       float64 // copies that are taken to move, though a sample met none
	nodes        []nodeTally
	// The flows are those of both.
	table      *flowTable
	race       race
	marks      []mark
	partitions *PartitionTotals // between tables

	exactFirsts   bool // in a sample, moved and each node's first are calculated
	exactHoldings bool // and so are its before and after

	turn            uint64   // counts the calls of exchange
	turns           []uint64 // by machine: the last in which it was an owner before, and not yet found after
	gaining, losing []int32
}

type nodeTally struct {
	before, after, first, gained, lost              float64
	bytesBefore, bytesAfter, bytesGained, bytesLost int64
}

func newTally(p *pair, method Method) *tally {
	return &tally{
		pair: p, method: method, table: newFlowTable(len(p.names)),
		nodes: make([]nodeTally, len(p.names)+1), turns: make([]uint64, p.machines()),
	}
}

// add records an amount of keys that share their owners, and their size in
// bytes. It reports whether the owners differ.
func (t *tally) add(from, to []int32, amount float64, size int64) bool {
	t.total += amount
	if size > 0 {
		t.addHeld(from, to, size)
	}
	was, is := t.before.member(from[0]), t.after.member(to[0])
	t.nodes[was.number].before += amount
	t.nodes[is.number].after += amount
	t.nodes[is.number].first += amount
	if was.machine != is.machine {
		t.moved += amount
	} else if len(from) == 1 && len(to) == 1 {
		return false
	}
	for _, owner := range from[1:] {
		t.nodes[t.before.member(owner).number].before += amount
	}
	for _, owner := range to[1:] {
		t.nodes[t.after.member(owner).number].after += amount
	}
	if t.same(from, to) {
		return false
	}
	t.exchange(from, to)
	t.transfer(was.number, amount, size)
	return true
}

func (t *tally) addHeld(from, to []int32, size int64) {
	for _, owner := range from {
		node := &t.nodes[t.before.member(owner).number]
		node.bytesBefore = addBytes(node.bytesBefore, size)
	}
	for _, owner := range to {
		node := &t.nodes[t.after.member(owner).number]
		node.bytesAfter = addBytes(node.bytesAfter, size)
	}
}

// exchange lists the nodes that are gaining and losing a key.
func (t *tally) exchange(from, to []int32) {
	t.turn++
	t.gaining, t.losing = t.gaining[:0], t.losing[:0]
	for _, owner := range from {
		t.turns[t.before.member(owner).machine] = t.turn
	}
	for _, owner := range to {
		m := t.after.member(owner)
		if t.turns[m.machine] != t.turn {
			t.gaining = append(t.gaining, m.number)
		}
		t.turns[m.machine] = 0
	}
	for _, owner := range from {
		if m := t.before.member(owner); t.turns[m.machine] == t.turn {
			t.losing = append(t.losing, m.number)
		}
	}
}

// transfer records an exchange. The gaining nodes replace the losing ones in
// order, and any left over copy from the first owner.
func (t *tally) transfer(firstOwner int32, amount float64, size int64) {
	t.gained += amount * float64(len(t.gaining))
	t.lost += amount * float64(len(t.losing))
	unexplained, stableGainers := 0, 0
	for _, number := range t.losing {
		node := &t.nodes[number]
		node.lost += amount
		node.bytesLost = addBytes(node.bytesLost, size)
		if t.stable[number] {
			unexplained++
		}
	}
	for i, number := range t.gaining {
		node := &t.nodes[number]
		node.gained += amount
		node.bytesGained = addBytes(node.bytesGained, size)
		if t.stable[number] {
			stableGainers++
		} else {
			unexplained--
		}
		source := firstOwner
		if i < len(t.losing) {
			source = t.losing[i]
		}
		t.addFlow(source, number, amount)
	}
	t.needless += amount * float64(max(0, min(unexplained, stableGainers)))
	if width := t.before.Width(); width > 1 && len(t.losing) == width {
		t.orphaned += amount
	}
}

func (t *tally) addFlow(from, to int32, amount float64) {
	if !t.flowless && from != t.nobody() && to != t.nobody() {
		t.table.add(from, to, amount)
	}
}

// addBytes adds sizes, stopping at the largest that fits.
func addBytes(a, b int64) int64 { return min(a, math.MaxInt64-b) + b }

// keys returns an amount as a share of all keys.
func (t *tally) keys(amount float64) float64 {
	if t.total == 0 {
		return 0
	}
	return tidy(amount / t.total)
}

// copies returns an amount as a share of all copies on one side.
func (t *tally) copies(s *side, amount float64) float64 { return t.keys(amount / float64(s.Width())) }

// tidy rounds a share to 12 significant digits, past which sums are noise.
func tidy(share float64) float64 {
	if share <= 0 {
		return 0
	}
	return roundTo(share, 12)
}

// diff reports the tally.
func (t *tally) diff(flowLimit int) Diff {
	before, after := t.before.Topology(), t.after.Topology()
	d := Diff{
		Changed: !placement.Same(before, after), Reordered: t.reordered(), Settings: compareFields(settingFields(before), settingFields(after)),
		Method: t.method, Moved: t.keys(t.moved), Ideal: tidy(t.ideal()), Nodes: make([]NodeDiff, len(t.names)), exactMoved: t.exactFirsts,
		Partitions: t.partitions,
	}
	gained, lost := t.unseen, t.unseen
	for _, node := range t.nodes {
		gained += node.gained
		lost += node.lost
	}
	for number, name := range t.names {
		node := t.nodes[number]
		change, fields := compareNode(t.before.node(number), t.after.node(number))
		d.Nodes[number] = NodeDiff{
			Name: name, Change: change, Fields: fields, Holds: t.keys(node.after),
			Before: t.copies(&t.before, node.before), After: t.copies(&t.after, node.after),
			Gained: t.copies(&t.after, node.gained), Lost: t.copies(&t.before, node.lost),
			BytesBefore: node.bytesBefore, BytesAfter: node.bytesAfter, BytesGained: node.bytesGained, BytesLost: node.bytesLost,
		}
	}
	d.Copied, d.Dropped = t.copies(&t.after, gained), t.copies(&t.before, lost)
	d.Margin = max(t.margin(t.moved), t.margin(d.Copied*t.total), t.margin(d.Dropped*t.total))
	d.Flows, d.FlowsOmitted = t.largestFlows(flowLimit)
	d.ByChange, d.ByZone = t.byChange(d.Nodes), t.byZone(d.Nodes)
	d.Warnings = append(t.changeWarnings(), t.stateWarnings()...)
	if t.unknown != "" {
		d.Method, d.Margin, d.Moved = Unknown, 0, 1
	}
	return d
}

func (t *tally) largestFlows(limit int) (flows []Flow, omitted int) {
	flows = []Flow{}
	if t.unknown != "" {
		return flows, 0
	}
	largest := ranking{limit: max(limit, 0)}
	count := t.race.rank(&largest) + t.table.rank(&largest)
	for _, f := range largest.sorted() {
		flows = append(flows, Flow{From: t.names[f.from], To: t.names[f.to], Share: t.copies(&t.after, f.amount)})
	}
	return flows, count - len(flows)
}

// margin returns the 95% bound on the error of a sampled share of keys. It is
// the longer arm of Wilson's interval, which stays above 0 when nothing was seen.
func (t *tally) margin(amount float64) float64 {
	if t.method != Sampled {
		return 0
	}
	const z = 1.96
	n, p := t.total, amount/t.total
	centre := (p + z*z/(2*n)) / (1 + z*z/n)
	half := z * math.Sqrt(p*(1-p)/n+z*z/(4*n*n)) / (1 + z*z/n)
	return tidy(math.Abs(centre-p) + half)
}
