package preview

import (
	"cmp"
	"math"
	"slices"
)

// A ledger adds up what each node holds, and what each loss would change of that.
// Amounts are of copies or, when sized, of bytes.
type ledger struct {
	*trial
	sized bool
	noisy bool // held is a sample's
	keys  float64
	held  []float64 // by number
	// By loss:
	moved, orphaned []float64
	gains           []gains
	// common, unless 0, is a further place in those three, with what a loss shares with others.
	common []int

	lossOf []int     // by number; -1 for a node that is not live
	sums   []float64 // by number; all 0 between uses
	listed []bool    // likewise
}

// gains holds what a loss adds to each node, or takes from it: in a list, which is
// added up by number whenever it gets long. Adding each at once would miss the cache.
type gains struct {
	list  []gain
	dense []float64
}

type gain struct {
	number int32
	amount float64
}

func (g *gains) add(number int32, amount float64, nodes int) {
	if len(g.list) == cap(g.list) {
		g.makeRoom(nodes)
	}
	g.list = append(g.list, gain{number, amount})
}

func (g *gains) makeRoom(nodes int) {
	if n := len(g.list); n <= nodes/4 {
		g.list = append(make([]gain, 0, min(8*n+4, nodes/4+1)), g.list...)
		return
	}
	if g.dense == nil {
		g.dense = make([]float64, nodes)
	}
	for _, gain := range g.list {
		g.dense[gain.number] += gain.amount
	}
	g.list = g.list[:0]
}

func newLedger(t *trial) ledger {
	nodes, losses := len(t.names)+1, len(t.losses)
	l := ledger{
		trial: t, held: make([]float64, nodes), sums: make([]float64, nodes), listed: make([]bool, nodes), lossOf: slices.Repeat([]int{-1}, nodes),
		moved: make([]float64, losses), orphaned: make([]float64, losses), gains: make([]gains, losses), common: make([]int, losses),
	}
	for at, loss := range t.losses {
		for _, number := range loss.numbers {
			l.lossOf[number] = at
		}
	}
	return l
}

func (l *ledger) number(owner int32) int32 { return l.after.member(owner).number }

// hold records keys that have the same owners.
func (l *ledger) hold(owners []int32, keys, amount float64) {
	l.keys += keys
	for _, owner := range owners {
		l.held[l.number(owner)] += amount
	}
}

// bequeath records what the loss of each owner alone does to some keys.
func (l *ledger) bequeath(owners, heirs []int32, keys, amount float64) {
	first := l.lossOf[l.number(owners[0])]
	l.moved[first] += keys
	if len(owners) == 1 {
		l.orphaned[first] += keys
	}
	for i, heir := range heirs {
		l.gains[l.lossOf[l.number(owners[i])]].add(l.number(heir), amount, len(l.held))
	}
}

// compare records what one loss does to some keys.
func (l *ledger) compare(at int, from, to []int32, keys, amount float64) {
	if slices.Equal(from, to) {
		return
	}
	if from[0] != to[0] {
		l.moved[at] += keys
	}
	for _, owner := range to {
		l.sums[l.number(owner)] = 1
	}
	kept := false
	for _, owner := range from {
		if number := l.number(owner); l.sums[number] == 1 {
			l.sums[number], kept = 0, true
		} else {
			l.gains[at].add(number, -amount, len(l.held))
		}
	}
	if !kept {
		l.orphaned[at] += keys
	}
	for _, owner := range to {
		if number := l.number(owner); l.sums[number] == 1 {
			l.sums[number] = 0
			l.gains[at].add(number, amount, len(l.held))
		}
	}
}

// spread adds to sums what a loss changes, and returns the numbers of those nodes.
// It may return others too, but none twice.
func (l *ledger) spread(changed []int, at int) []int {
	parts, dense := []gains{l.gains[at], {}}, false
	if l.common[at] > 0 {
		parts[1] = l.gains[l.common[at]]
	}
	for _, part := range parts {
		sums := l.sums[:len(part.dense)]
		for number, amount := range part.dense {
			sums[number] += amount
		}
		for _, g := range part.list {
			if l.sums[g.number] += g.amount; !l.listed[g.number] {
				l.listed[g.number], changed = true, append(changed, int(g.number))
			}
		}
		dense = dense || part.dense != nil
	}
	for _, number := range changed {
		l.listed[number] = false
	}
	if l.sums[l.nobody()] = 0; dense {
		return append(changed[:0], l.alive...)
	}
	return slices.DeleteFunc(changed, func(number int) bool { return number == int(l.nobody()) })
}

func (l *ledger) outages(method Method) OutageReport {
	all, weights := sum(l.held[:l.nobody()]), l.after.weights
	byDensity := slices.Clone(l.alive)
	slices.SortStableFunc(byDensity, func(a, b int) int { return cmp.Compare(l.held[b]/weights[b], l.held[a]/weights[a]) })
	var changed []int
	outages, _ := l.each(func(loss loss) (Outage, error) {
		at, remaining := l.lossOf[loss.numbers[0]], all
		changed = l.spread(changed[:0], at)
		for _, number := range loss.numbers {
			remaining, l.sums[number] = remaining-l.held[number], 0
		}
		// The fullest is one that the loss changes, or the fullest of the others.
		fullest := byDensity[max(0, slices.IndexFunc(byDensity, func(number int) bool { return l.lossOf[number] != at && l.sums[number] >= 0 }))]
		grown := 0.0 // in a sample, the factor by which all grow alike
		if method == Sampled {
			grown = min(all, l.keys*float64(len(l.alive)-1)) / remaining
		}
		most := -1.0
		if l.lossOf[fullest] != at {
			most = holding(l.held[fullest], l.sums[fullest], grown)
		}
		held, sums, lossOf, gained := l.held, l.sums, l.lossOf, 0.0
		for _, number := range changed {
			if after := holding(held[number], sums[number], grown); after*weights[fullest] > most*weights[number] && lossOf[number] != at {
				fullest, most = number, after
			}
			gained, sums[number] = gained+sums[number], 0
		}
		return l.outage(at, fullest, most, cmp.Or(remaining*grown, remaining+gained), all), nil
	})
	return l.report(method, outages)
}

// holding returns what a node holds after a gain. With a factor, it grows by
// that instead, unless the gain is too far from it for a sample's chance.
func holding(held, gain, factor float64) float64 {
	if off := held*factor - held - gain; factor > 0 && math.Abs(off) <= 5*math.Sqrt(gain+max(off, 0))+5 {
		return held * factor
	}
	return held + gain
}

// outage describes a loss after which one node is fullest, with so much of the total.
func (l *ledger) outage(at, fullest int, held, total, before float64) Outage {
	_, left := l.weightOf(l.losses[at])
	due := l.after.weights[fullest] / left
	if l.noisy && byChance(held, total, due) {
		held = total * due
	}
	o := Outage{Fullest: &Fullest{Name: l.names[fullest]}}
	moved, orphaned := l.moved[at], l.orphaned[at]
	if common := l.common[at]; common > 0 {
		moved, orphaned = moved+l.moved[common], orphaned+l.orphaned[common]
	}
	if l.keys > 0 {
		o.Moved, o.NoOwnerKept = tidy(moved/l.keys), tidy(orphaned/l.keys)
	}
	if total > 0 {
		o.Fullest.Load, o.Growth = roundTo(held/total/due, 9), held/before/l.after.due(fullest)
	}
	if l.sized {
		o.Fullest.Bytes = int64(min(held, 1<<62))
	}
	return o
}
