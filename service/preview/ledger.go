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

	lossOf []int     // by number; -1 for a node that is not live
	sums   []float64 // by number; all 0 between uses
}

// gains holds what a loss adds to each node, or takes from it: as a list while
// that is short, and then by number.
type gains struct {
	list  []gain
	dense []float64
}

type gain struct {
	number int32
	amount float64
}

func (g *gains) add(number int32, amount float64, nodes int) {
	if g.dense != nil {
		g.dense[number] += amount
		return
	}
	if g.list = append(g.list, gain{number, amount}); len(g.list) > nodes/16 {
		g.dense = make([]float64, nodes)
		for _, gain := range g.list {
			g.dense[gain.number] += gain.amount
		}
		g.list = nil
	}
}

func newLedger(t *trial) ledger {
	nodes, losses := len(t.names)+1, len(t.losses)
	l := ledger{
		trial: t, held: make([]float64, nodes), sums: make([]float64, nodes), lossOf: slices.Repeat([]int{-1}, nodes),
		moved: make([]float64, losses), orphaned: make([]float64, losses), gains: make([]gains, losses),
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

// merge appends one gain for each node that a loss leaves and changes.
func (l *ledger) merge(merged []gain, at int) []gain {
	keep := func(number int32, amount float64) {
		if amount != 0 && number != l.nobody() && l.lossOf[number] != at {
			merged = append(merged, gain{number, amount})
		}
	}
	for number, amount := range l.gains[at].dense {
		keep(int32(number), amount)
	}
	for _, g := range l.gains[at].list {
		l.sums[g.number] += g.amount
	}
	for _, g := range l.gains[at].list {
		keep(g.number, l.sums[g.number])
		l.sums[g.number] = 0
	}
	return merged
}

func (l *ledger) outages(method Method) OutageReport {
	all, weights := sum(l.held[:l.nobody()]), l.after.weights
	byDensity := slices.Clone(l.alive)
	slices.SortStableFunc(byDensity, func(a, b int) int { return cmp.Compare(l.held[b]/weights[b], l.held[a]/weights[a]) })
	var gains []gain
	outages, _ := l.each(func(loss loss) (Outage, error) {
		at, remaining := l.lossOf[loss.numbers[0]], all
		for _, number := range loss.numbers {
			remaining -= l.held[number]
		}
		total := remaining
		gains = l.merge(gains[:0], at)
		for _, g := range gains {
			total += g.amount
			l.sums[g.number] = g.amount
		}
		after := func(number int) float64 { return l.held[number] + l.sums[number] }
		if method == Sampled {
			// Unless the sample shows otherwise, all grow alike.
			total = min(all, l.keys*float64(len(l.alive)-1))
			after = func(number int) float64 {
				alike, seen := l.held[number]*total/remaining, l.held[number]+l.sums[number]
				if math.Abs(seen-alike) > 5*math.Sqrt(max(seen, alike)-l.held[number])+5 {
					return seen
				}
				return alike
			}
		}
		// The fullest is one that the loss changes, or the fullest of the others.
		fullest := byDensity[max(0, slices.IndexFunc(byDensity, func(number int) bool { return l.lossOf[number] != at && l.sums[number] >= 0 }))]
		for _, g := range gains {
			if number := int(g.number); after(number)/weights[number] > after(fullest)/weights[fullest] {
				fullest = number
			}
		}
		o := l.outage(at, fullest, after(fullest), total, all)
		for _, g := range gains {
			l.sums[g.number] = 0
		}
		return o, nil
	})
	return l.report(method, outages)
}

// outage describes a loss after which one node is fullest, with so much of the total.
func (l *ledger) outage(at, fullest int, held, total, before float64) Outage {
	_, left := l.weightOf(l.losses[at])
	due := l.after.weights[fullest] / left
	if l.noisy && byChance(held, total, due) {
		held = total * due
	}
	o := Outage{Fullest: &Fullest{Name: l.names[fullest]}}
	if l.keys > 0 {
		o.Moved, o.NoOwnerKept = tidy(l.moved[at]/l.keys), tidy(l.orphaned[at]/l.keys)
	}
	if total > 0 {
		o.Fullest.Load, o.Growth = roundTo(held/total/due, 9), held/before/l.after.due(fullest)
	}
	if l.sized {
		o.Fullest.Bytes = int64(min(held, 1<<62))
	}
	return o
}
