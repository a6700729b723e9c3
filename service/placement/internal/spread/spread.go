// Package spread chooses a key's replicas from its ranking of nodes, so that
// they cover zones as evenly as the nodes allow.
//
// A node's round is the number of nodes of its own zone that rank above it.
// The owners are the first nodes by round, then by rank. The size of each
// round is the same for every key, so one pass down the ranking finds them.
package spread

import (
	"slices"

	"example.com/berth/registry/topology"
	"example.com/berth/service/placement/internal/engine"
)

// A Plan holds what is the same for every key of a topology.
type Plan struct {
	// Width is the number of owners.
	Width int
	// ZoneOf gives each node's zone: an index into Zones. Without zones, every
	// node is a zone of its own.
	ZoneOf []int32
	// Zones lists the live nodes of each zone. Zone 0 is that of the nodes that
	// are not live, and lists none.
	Zones [][]int32
	// Rounds gives where each round starts among the owners, and lastly Width.
	Rounds []int32

	down int // how many nodes Without has taken out
}

// NewPlan plans for the live nodes of a topology.
func NewPlan(t topology.Topology) *Plan {
	live := engine.Live(t)
	p := &Plan{Width: engine.Width(t), ZoneOf: make([]int32, len(t.Nodes)), Zones: zones(t, live), Rounds: []int32{0}}
	sizes := make([]int, p.Width) // of each round
	for zone, nodes := range p.Zones {
		for round, node := range nodes {
			p.ZoneOf[node] = int32(zone)
			if round < p.Width {
				sizes[round]++
			}
		}
	}
	for round, start := 0, 0; start < p.Width; round++ {
		start = min(start+sizes[round], p.Width)
		p.Rounds = append(p.Rounds, int32(start))
	}
	return p
}

func zones(t topology.Topology, live []int32) [][]int32 {
	if t.Nodes[0].Zone == "" {
		return slices.AppendSeq(make([][]int32, 1, 1+len(live)), slices.Chunk(live, 1))
	}
	zones, numbers := [][]int32{nil}, map[string]int{}
	for _, node := range live {
		zone := numbers[t.Nodes[node].Zone]
		if zone == 0 {
			zone, zones = len(zones), append(zones, nil)
			numbers[t.Nodes[node].Zone] = zone
		}
		zones[zone] = append(zones[zone], node)
	}
	return zones
}

// Without returns the plan with some nodes down, or nil if their zones get so
// small that the rounds might change. Zones still lists those nodes, but no Picker takes them.
func (p *Plan) Without(nodes []int32) *Plan {
	view := *p
	view.ZoneOf = slices.Clone(p.ZoneOf)
	for _, node := range nodes {
		view.ZoneOf[node] = 0
	}
	view.down += len(nodes)
	if p.OneRound() && len(p.Zones)-1-view.down >= p.Width {
		return &view
	}
	for _, node := range nodes {
		if len(p.Zones[p.ZoneOf[node]])-view.down < len(p.Rounds)-1 {
			return nil
		}
	}
	return &view
}

// OneRound reports whether every owner comes from a different zone.
func (p *Plan) OneRound() bool { return len(p.Rounds) == 2 }

// A Picker follows a Plan for one key after another. It is not safe for
// concurrent use.
type Picker struct {
	plan   *Plan
	owners []int32
	ranked []int32 // the owners so far, as offered
	taken  []bool  // by node
	round  []int32 // by zone: that of its next node
	next   []int32 // by round: its next place among the owners
}

// NewPicker returns a Picker for the plan.
func (p *Plan) NewPicker() *Picker {
	return &Picker{plan: p, taken: make([]bool, len(p.ZoneOf)), round: make([]int32, len(p.Zones)), next: make([]int32, len(p.Rounds)-1)}
}

// Start begins a key, whose owners go into the given Width places. Nodes must
// then be offered until Offer reports that it is done.
func (p *Picker) Start(owners []int32) {
	p.owners, p.ranked = owners, p.ranked[:0]
	copy(p.next, p.plan.Rounds)
}

// Open reports whether a zone can still give an owner.
func (p *Picker) Open(zone int32) bool {
	round := p.round[zone]
	return zone != 0 && int(round) < len(p.next) && p.next[round] < p.plan.Rounds[round+1]
}

// Taken reports whether a node is already an owner.
func (p *Picker) Taken(node int32) bool { return p.taken[node] }

// Ranked returns the last key's owners in the order of its ranking. Start
// reuses the memory.
func (p *Picker) Ranked() []int32 { return p.ranked }

// Offer takes the next node of the ranking if there is a place for it, and
// reports whether the owners are complete. A node may be offered again.
func (p *Picker) Offer(node int32) (done bool) {
	zone := p.plan.ZoneOf[node]
	if p.taken[node] || !p.Open(zone) {
		return false
	}
	round := p.round[zone]
	p.owners[p.next[round]] = node
	p.next[round]++
	p.round[zone]++
	p.taken[node] = true
	p.ranked = append(p.ranked, node)
	if len(p.ranked) < len(p.owners) {
		return false
	}
	for _, owner := range p.owners {
		p.taken[owner] = false
		p.round[p.plan.ZoneOf[owner]] = 0
	}
	p.owners = nil
	return true
}
