package placement

import (
	"slices"
	"sync"

	"example.com/berth/registry/topology"
	"example.com/berth/service/placement/internal/engine"
	"example.com/berth/service/placement/internal/spread"
)

// Heirs says which node would take each owner's copy of a key, were that owner
// alone to go down. So one pass over the keys covers the loss of every node.
//
// By the zone rule, the heir is the best-ranked node that is no owner yet, among
// the zones that hold the fewest of the other owners.
type Heirs struct {
	base *Lookup
	plan *spread.Plan
	// rankings list ever more of each key's ranking. Few keys need more than the first.
	rankings []func() engine.Engine
	depths   []int
	// flat says that the rankings ignore zones, and so need not begin with the owners.
	flat bool
}

// NewHeirs returns nil under an algorithm whose losses follow another rule.
func NewHeirs(l *Lookup) *Heirs {
	ranker, ok := l.engine.(engine.Viewer)
	if !ok || !l.algorithm.Ranked {
		return nil
	}
	h := &Heirs{base: l, plan: spread.NewPlan(l.Topology())}
	live, zones := len(engine.Live(l.Topology())), h.plan.Zones[1:]
	add := func(t topology.Topology, depth int) {
		t.Replicas = min(depth, live)
		h.depths = append(h.depths, t.Replicas)
		h.rankings = append(h.rankings, sync.OnceValue(func() engine.Engine { return ranker.View(t) }))
	}
	switch rounds := len(h.plan.Rounds) - 1; {
	case len(zones) == 1 || len(zones) == live:
		add(l.Topology(), l.width+1)
	case l.width == 1 || l.width%len(zones) != 0 || slices.ContainsFunc(zones, func(zone []int32) bool { return len(zone) < rounds }):
		flat := l.Topology()
		flat.Nodes = slices.Clone(flat.Nodes)
		for i := range flat.Nodes {
			flat.Nodes[i].Zone = ""
		}
		depth := 2 * l.width
		if l.algorithm.Rendezvous && l.width > 1 { // A second ranking costs it far more than a longer first.
			depth += 4
		}
		for h.flat = true; len(h.depths) == 0 || h.depths[len(h.depths)-1] < live; depth *= 2 {
			add(flat, depth)
		}
	default: // Every zone holds as many copies, so the next round has every heir.
		add(l.Topology(), l.width+len(zones))
	}
	return h
}

// Locate writes the keys' owners, and the heir of each, or [NoOwner] where there is no node left.
func (h *Heirs) Locate(heirs, owners []int32, keys []string) {
	if h.flat {
		h.base.Locate(owners, keys)
	}
	h.find(heirs, owners, func(e engine.Engine, ranked []int32, first, count int) { e.Locate(ranked, keys[first:][:count]) })
}

// Read is Locate for the arcs of a ring from number start on, given their owners.
func (h *Heirs) Read(heirs, owners []int32, start int) {
	h.find(heirs, owners, func(e engine.Engine, ranked []int32, first, count int) {
		e.(engine.Arcs).Read(start+first, make([]uint64, count), ranked)
	})
}

func (h *Heirs) find(heirs, owners []int32, rank func(e engine.Engine, ranked []int32, first, count int)) {
	width, depth := h.base.width, h.depths[0]
	count := len(owners) / width
	ranked, deeper := make([]int32, count*depth), []int32(nil)
	rank(h.rankings[0](), ranked, 0, count)
	c := heirChooser{plan: h.plan, held: make([]int32, len(h.plan.Zones)), owns: make([]bool, len(h.plan.ZoneOf))}
	for i := range count {
		ranking := ranked[i*depth:][:depth]
		if !h.flat {
			copy(owners[i*width:][:width], ranking)
		}
		for level := 1; !c.choose(heirs[i*width:][:width], owners[i*width:][:width], ranking); level++ {
			deeper = slices.Grow(deeper[:0], h.depths[level])
			ranking = deeper[:h.depths[level]]
			rank(h.rankings[level](), ranking, i, 1)
		}
	}
}

type heirChooser struct {
	plan *spread.Plan
	held []int32 // owners, by zone
	owns []bool  // by node
}

// choose reports whether the ranking was long enough to hold every heir.
func (c *heirChooser) choose(heirs, owners, ranking []int32) bool {
	zoneOf, unused := c.plan.ZoneOf, len(c.plan.Zones)-1
	for _, owner := range owners {
		if c.held[zoneOf[owner]] == 0 {
			unused--
		}
		c.held[zoneOf[owner]]++
		c.owns[owner] = true
	}
	const none = 1 << 30
	fewest := int32(none) // owners in a zone that has a node to spare
	if unused > 0 {
		fewest = 0
	}
	for _, owner := range owners {
		if zone := zoneOf[owner]; c.spares(zone) {
			fewest = min(fewest, c.held[zone])
		}
	}
	found := true
	for i, owner := range owners {
		zone, least := zoneOf[owner], fewest
		if c.spares(zone) {
			least = min(least, c.held[zone]-1)
		}
		c.held[zone]--
		heirs[i] = NoOwner
		for _, node := range ranking {
			if c.held[zoneOf[node]] == least && !c.owns[node] {
				heirs[i] = node
				break
			}
		}
		c.held[zone]++
		found = found && (heirs[i] != NoOwner || least == none)
	}
	for _, owner := range owners {
		c.held[zoneOf[owner]], c.owns[owner] = 0, false
	}
	return found
}

func (c *heirChooser) spares(zone int32) bool { return int(c.held[zone]) < len(c.plan.Zones[zone]) }
