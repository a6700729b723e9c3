package preview

import "math"

// A tally adds up what happens to keys. Every method fills one, each in its own
// unit: a key, a hash, or the whole key space.
type tally struct {
	*pair
	method   Method
	total    float64
	moved    float64 // keys whose first owner changes
	needless float64 // copies that pass between unchanged nodes
	orphaned float64 // keys that keep none of several owners
	nodes    []nodeTally
	flows    flowSource
	table    *flowTable // the flows of add

	turn            uint64 // counts the calls of exchange
	gaining, losing []int32
}

type nodeTally struct {
	before, after, first, gained, lost float64
	bytesGained, bytesLost             int64
	turn                               uint64 // the last in which it was an owner before, and not yet found after
}

func newTally(p *pair, method Method) *tally {
	table := newFlowTable(len(p.names))
	return &tally{pair: p, method: method, nodes: make([]nodeTally, len(p.names)+1), flows: table, table: table}
}

// add records an amount of keys that share their owners, and their size in
// bytes. It reports whether the owners differ.
func (t *tally) add(from, to []int32, amount float64, size int64) bool {
	t.total += amount
	was, is := t.before.number(from[0]), t.after.number(to[0])
	t.nodes[was].before += amount
	t.nodes[is].after += amount
	t.nodes[is].first += amount
	if was != is {
		t.moved += amount
	}
	if was == is && len(from) == 1 && len(to) == 1 {
		return false
	}
	for _, owner := range from[1:] {
		t.nodes[t.before.number(owner)].before += amount
	}
	for _, owner := range to[1:] {
		t.nodes[t.after.number(owner)].after += amount
	}
	if t.same(from, to) {
		return false
	}
	t.exchange(from, to)
	t.transfer(was, amount, size)
	return true
}

// exchange lists the nodes that are gaining and losing a key.
func (t *tally) exchange(from, to []int32) {
	t.turn++
	t.gaining, t.losing = t.gaining[:0], t.losing[:0]
	for _, owner := range from {
		t.nodes[t.before.number(owner)].turn = t.turn
	}
	for _, owner := range to {
		number := t.after.number(owner)
		if t.nodes[number].turn != t.turn {
			t.gaining = append(t.gaining, number)
		}
		t.nodes[number].turn = 0
	}
	for _, owner := range from {
		if number := t.before.number(owner); t.nodes[number].turn == t.turn {
			t.losing = append(t.losing, number)
		}
	}
}

// transfer records an exchange. The gaining nodes replace the losing ones in
// order, and any left over copy from the first owner.
func (t *tally) transfer(firstOwner int32, amount float64, size int64) {
	unexplained, unchangedGainers := 0, 0
	for _, number := range t.losing {
		node := &t.nodes[number]
		node.lost += amount
		node.bytesLost = addBytes(node.bytesLost, size)
		if t.changes[number] == Unchanged {
			unexplained++
		}
	}
	for i, number := range t.gaining {
		node := &t.nodes[number]
		node.gained += amount
		node.bytesGained = addBytes(node.bytesGained, size)
		if t.changes[number] == Unchanged {
			unchangedGainers++
		} else {
			unexplained--
		}
		source := firstOwner
		if i < len(t.losing) {
			source = t.losing[i]
		}
		if source != t.nobody() && number != t.nobody() {
			t.table.add(source, number, amount)
		}
	}
	t.needless += amount * float64(max(0, min(unexplained, unchangedGainers)))
	if width := t.before.Width(); width > 1 && len(t.losing) == width {
		t.orphaned += amount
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
	scale := math.Pow10(11 - int(math.Floor(math.Log10(share))))
	return math.Round(share*scale) / scale
}

// diff reports the tally.
func (t *tally) diff(flowLimit int) Diff {
	d := Diff{Method: t.method, Moved: t.keys(t.moved), Margin: t.margin(t.moved), Nodes: make([]NodeDiff, len(t.names))}
	var gained, lost, shift float64
	for _, node := range t.nodes {
		gained += node.gained
		lost += node.lost
	}
	for number, name := range t.names {
		node := t.nodes[number]
		shift += math.Abs(t.after.due(number) - t.before.due(number))
		d.Nodes[number] = NodeDiff{
			Name: name, Change: t.changes[number], Holds: t.keys(node.after),
			Before: t.copies(&t.before, node.before), After: t.copies(&t.after, node.after),
			Gained: t.copies(&t.after, node.gained), Lost: t.copies(&t.before, node.lost),
			BytesGained: node.bytesGained, BytesLost: node.bytesLost,
		}
	}
	d.Copied, d.Dropped, d.Ideal = t.copies(&t.after, gained), t.copies(&t.before, lost), tidy(shift/2)

	largest := ranking{limit: max(flowLimit, 0)}
	count := t.flows.rank(&largest)
	d.Flows = make([]Flow, 0, min(count, largest.limit))
	for _, f := range largest.sorted() {
		d.Flows = append(d.Flows, Flow{From: t.names[f.from], To: t.names[f.to], Share: t.copies(&t.after, f.amount)})
	}
	d.FlowsOmitted = count - len(d.Flows)
	d.Warnings = append(t.changeWarnings(), t.stateWarnings()...)
	return d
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
