package preview

import (
	"slices"

	"example.com/berth/service/placement"
)

// A pair numbers the nodes of two lookups in one series, by name. The number
// after the last, nobody, owns the keys that have no fixed owner.
type pair struct {
	before, after side
	names         []string
	changes       []Change
}

// A side is one lookup, seen through a pair's numbers.
type side struct {
	*placement.Lookup
	numbers []int32   // by owner plus one
	owners  []int     // by number; -1 for a node that only the other side has
	weights []float64 // by number; 0 unless live
	weight  float64   // their sum
}

func newPair(before, after *placement.Lookup) *pair {
	p := &pair{}
	for _, lookup := range []*placement.Lookup{before, after} {
		for _, node := range lookup.Topology().Nodes {
			p.names = append(p.names, node.Name)
		}
	}
	slices.Sort(p.names)
	p.names = slices.Compact(p.names)
	p.before, p.after = p.newSide(before), p.newSide(after)
	p.changes = make([]Change, len(p.names)+1)
	for number := range p.names {
		p.changes[number] = p.change(number)
	}
	return p
}

func (p *pair) nobody() int32 { return int32(len(p.names)) }

func (p *pair) newSide(lookup *placement.Lookup) side {
	n := len(p.names)
	s := side{Lookup: lookup, numbers: []int32{p.nobody()}, owners: slices.Repeat([]int{-1}, n), weights: make([]float64, n)}
	for owner, weight := range lookup.Weights() {
		number, _ := slices.BinarySearch(p.names, lookup.Topology().Nodes[owner].Name)
		s.numbers = append(s.numbers, int32(number))
		s.owners[number], s.weights[number] = owner, weight
	}
	for _, weight := range s.weights { // by name, so that list order changes no bit
		s.weight += weight
	}
	return s
}

func (s *side) number(owner int32) int32 { return s.numbers[owner+1] }

func (s *side) zone(number int) string { return s.Topology().Nodes[s.owners[number]].Zone }

// due returns a node's share of the live weight.
func (s *side) due(number int) float64 { return s.weights[number] / s.weight }

func (p *pair) change(number int) Change {
	i, j := p.before.owners[number], p.after.owners[number]
	switch {
	case i < 0:
		return Added
	case j < 0:
		return Removed
	}
	was, is := p.before.Topology().Nodes[i], p.after.Topology().Nodes[j]
	switch {
	case is.Down && !was.Down:
		return Down
	case was.Down && !is.Down:
		return Up
	case was.EffectiveWeight() != is.EffectiveWeight():
		return Reweighted
	case was.Zone != is.Zone:
		return Rezoned
	}
	return Unchanged
}

// same reports whether a key's owners are the same nodes in the same order.
func (p *pair) same(from, to []int32) bool {
	if len(from) != len(to) {
		return false
	}
	for i, owner := range from {
		if p.before.number(owner) != p.after.number(to[i]) {
			return false
		}
	}
	return true
}

// batch returns how many keys or arcs to take at once.
func (p *pair) batch() int { return max(1, min(1024, 1<<15/p.width())) }

func (p *pair) width() int { return max(p.before.Width(), p.after.Width()) }
