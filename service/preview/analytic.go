package preview

import (
	"cmp"
	"math"
	"slices"
)

// A race is the closed form of rendezvous hashing with one owner.
//
// Let w and v be a node's weights before and after, r = v/w, and F(t) the sum
// over all nodes of max(w*t, v). The share that moves from node i to node j is
// w[i] * v[j] * the integral of 1/F(t)^2 from r[i] to r[j], when r[j] > r[i].
// F is linear between neighbouring ratios, so the integral comes in pieces.
type race []runner // by rising ratio

type runner struct {
	number      int32
	w, v, ratio float64
	piece       float64 // of the integral, from this ratio to the next runner's
	rest        float64 // of the integral, from this ratio to the last runner's
	higher      int     // the first runner with a higher ratio
}

// sameRatio is how far ratios may differ by rounding alone, as when every
// weight is multiplied by 0.3.
const sameRatio = 1 + 1e-15

func newRace(p *pair) race {
	var r race
	for number, w := range p.before.weights {
		if v := p.after.weights[number]; w > 0 || v > 0 {
			r = append(r, runner{number: int32(number), w: w, v: v, ratio: v / w})
		}
	}
	slices.SortStableFunc(r, func(a, b runner) int { return cmp.Compare(a.ratio, b.ratio) })

	wUpTo := make([]float64, len(r))
	for i, sum := 0, 0.0; i < len(r); i++ {
		sum += r[i].w
		wUpTo[i] = sum
	}
	r[len(r)-1].higher = len(r)
	vAbove := 0.0
	for i := len(r) - 2; i >= 0; i-- {
		vAbove += r[i+1].v
		s, t := r[i].ratio, r[i+1].ratio
		f := func(t float64) float64 { return wUpTo[i]*t + vAbove }
		r[i].higher = i + 1
		switch {
		case t <= s*sameRatio:
			r[i].higher = r[i+1].higher
		case math.IsInf(t, 1):
			r[i].piece = 1 / (f(s) * wUpTo[i])
		default:
			r[i].piece = (t - s) / (f(s) * f(t))
		}
		r[i].rest = r[i+1].rest + r[i].piece
	}
	return r
}

// analyse tallies a race. Each piece carries keys from all runners up to it to
// all runners above it, so running sums give every node's totals.
func analyse(p *pair) *tally {
	t, r := newTally(p, Analytic), newRace(p)
	t.total, t.race = 1, r
	var wUpTo, inflow float64
	for _, runner := range r {
		node := &t.nodes[runner.number]
		node.before, node.after = p.before.due(int(runner.number)), p.after.due(int(runner.number))
		node.first, node.gained = node.after, runner.v*inflow
		t.moved += node.gained
		wUpTo += runner.w
		inflow += wUpTo * runner.piece
	}
	var vAbove, outflow float64
	for _, runner := range slices.Backward(r) {
		outflow += vAbove * runner.piece
		t.nodes[runner.number].lost = runner.w * outflow
		vAbove += runner.v
	}
	for number := range p.names {
		if node := &t.nodes[number]; p.renewed(number) { // What the name keeps, its machine does not.
			if kept := node.after - node.gained; kept > 0 {
				t.moved += kept
				t.addFlow(int32(number), int32(number), kept)
			}
			node.gained, node.lost = node.after, node.before
		}
	}
	return t
}

// block is how many destinations rank bounds at once, so that it can pass over
// most of the billion flows that 50,000 new weights have.
const block = 64

// rank offers the flows to a ranking, and returns how many there are. It takes
// the sources with the largest flows first, which raises the ranking's floor at once.
func (r race) rank(largest *ranking) (count int) {
	heaviest := make([]float64, len(r)/block+1)
	for j, to := range r {
		heaviest[j/block] = max(heaviest[j/block], to.v)
	}
	sources := slices.DeleteFunc(slices.Clone(r), func(from runner) bool { return from.higher == len(r) })
	slices.SortStableFunc(sources, func(a, b runner) int { return cmp.Compare(b.w*b.rest, a.w*a.rest) })
	for _, from := range sources {
		count += len(r) - from.higher
		for end := len(r); end > from.higher && largest.limit > 0; {
			start := max((end-1)/block*block, from.higher)
			if from.w*heaviest[start/block]*r.between(from, end-1) > largest.floor {
				for j := start; j < end; j++ {
					if amount := from.w * r[j].v * r.between(from, j); amount > largest.floor {
						largest.offer(flow{from.number, r[j].number, amount})
					}
				}
			}
			end = start
		}
	}
	return count
}

// between returns the integral from one runner's ratio to that of runner j. It
// is at least its first piece, which keeps a tiny flow from rounding to none.
func (r race) between(from runner, j int) float64 {
	return max(from.rest-r[j].rest, r[from.higher-1].piece)
}
