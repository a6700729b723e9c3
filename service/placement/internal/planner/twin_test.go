package planner

import (
	"math"
	"math/big"
	"slices"

	"example.com/berth/registry/topology"
)

// The twin states the promises plainly, and finds the optimum on the whole graph.

// plainBounds returns each zone's bounds by dealing out one copy after another.
func plainBounds(p Problem) (least, most map[string]int) {
	sizes := map[string]int{}
	for _, node := range p.Nodes {
		sizes[node.Zone]++
	}
	least, most = map[string]int{}, map[string]int{}
	for left, round := p.Replicas, 0; left > 0; round++ {
		var open []string
		for zone, size := range sizes {
			if size > round {
				open = append(open, zone)
			}
		}
		for _, zone := range open {
			if most[zone]++; len(open) <= left {
				least[zone]++
			}
		}
		left -= len(open)
	}
	return least, most
}

// plainQuotas finds the rates by bisection.
func plainQuotas(p Problem) []float64 {
	least, most := plainBounds(p)
	count := float64(p.Partitions)
	held := func(zone string, rate float64) (sum float64) {
		for _, node := range p.Nodes {
			if node.Zone == zone {
				sum += min(count, rate*node.Weight)
			}
		}
		return sum
	}
	clamped := func(zone string, rate float64) float64 {
		return min(max(held(zone, rate), count*float64(least[zone])), count*float64(most[zone]))
	}
	rate := bisect(count*float64(p.Replicas), func(rate float64) (sum float64) {
		for zone := range most {
			sum += clamped(zone, rate)
		}
		return sum
	})
	var quotas []float64
	for _, node := range p.Nodes {
		own := bisect(clamped(node.Zone, rate), func(rate float64) float64 { return held(node.Zone, rate) })
		quotas = append(quotas, min(count, own*node.Weight))
	}
	return quotas
}

func bisect(want float64, rising func(float64) float64) float64 {
	low, high := 0.0, 1e6
	for range 80 {
		if middle := (low + high) / 2; rising(middle) < want-1e-10 {
			low = middle
		} else {
			high = middle
		}
	}
	return high
}

func span(q quota, divisor int) (floor, ceil int) {
	q = new(big.Rat).Quo(q, whole(divisor))
	floor = int(new(big.Int).Quo(q.Num(), q.Denom()).Int64())
	if q.IsInt() {
		return floor, floor
	}
	return floor, floor + 1
}

// A graph is a min-cost flow problem. Its vertices are any comparable values.
type graph struct {
	numbers map[any]int
	edges   []edge
}

type edge struct{ from, to, room, cost int }

// must is the reward that makes a flow fill a lower bound first.
const must = 1 << 20

func (g *graph) vertex(name any) int {
	if _, known := g.numbers[name]; !known {
		g.numbers[name] = len(g.numbers)
	}
	return g.numbers[name]
}

func (g *graph) connect(from, to any, least, most, cost int) {
	u, v := g.vertex(from), g.vertex(to)
	g.edges = append(g.edges, edge{u, v, least, cost - must}, edge{v, u, 0, must - cost}, edge{u, v, most - least, cost}, edge{v, u, 0, -cost})
}

// cheapest sends one unit after another along a shortest path, by Bellman-Ford.
func (g *graph) cheapest() (cost int) {
	for i := 0; i < len(g.edges); i += 4 {
		cost += g.edges[i].room * must
	}
	source, sink := g.vertex("source"), g.vertex("sink")
	for {
		distance, via := slices.Repeat([]int{math.MaxInt}, len(g.numbers)), make([]int, len(g.numbers))
		distance[source] = 0
		for changed := true; changed; {
			changed = false
			for i, e := range g.edges {
				if e.room > 0 && distance[e.from] < math.MaxInt && distance[e.from]+e.cost < distance[e.to] {
					distance[e.to], via[e.to], changed = distance[e.from]+e.cost, i, true
				}
			}
		}
		if distance[sink] == math.MaxInt {
			return cost
		}
		cost += distance[sink]
		for at := sink; at != source; at = g.edges[via[at]].from {
			g.edges[via[at]].room--
			g.edges[via[at]^1].room++
		}
	}
}

func newGraph(quotas []quota, divisor int) *graph {
	g := &graph{numbers: map[any]int{}}
	for node, q := range quotas {
		floor, ceil := span(q, divisor)
		g.connect(int32(node), "sink", floor, ceil, 0)
	}
	return g
}

func costOf(node int32, free []int32) int {
	if slices.Contains(free, node) {
		return 0
	}
	return 1
}

func fewestMoves(p Problem, quotas []quota) int {
	g := newGraph(quotas, 1)
	least, most := plainBounds(p)
	for partition := range p.Partitions {
		g.connect("source", partition, p.Replicas, p.Replicas, 0)
		for zone := range most {
			g.connect(partition, [2]any{partition, zone}, least[zone], most[zone], 0)
		}
		for i, node := range p.Nodes {
			g.connect([2]any{partition, node.Zone}, int32(i), 0, 1, costOf(int32(i), p.Previous.Row(partition)))
		}
	}
	return g.cheapest()
}

func fewestNewLeads(p Problem, quotas []quota, rows topology.Rows) int {
	g := newGraph(quotas, p.Replicas)
	for partition := range p.Partitions {
		g.connect("source", partition, 1, 1, 0)
		for _, node := range rows.Row(partition) {
			g.connect(partition, node, 0, 1, costOf(node, oldLead(p, partition)))
		}
	}
	return g.cheapest()
}

func oldLead(p Problem, partition int) []int32 {
	return p.Previous.Row(partition)[:min(1, p.Previous.Width)]
}

// priceBound is a number of moves that no fair table can beat, whatever the prices:
// what the cheapest rows cost with the prices, less the most that a fair table pays in them.
func priceBound(p Problem, quotas []quota, price func(node int32) int) (bound int) {
	least, most := plainBounds(p)
	spare := p.Replicas
	for _, copies := range least {
		spare -= copies
	}
	cheapestRow := func(nodes, free []int32) (row []int32, total int) {
		charge := func(node int32) int { return price(node) + costOf(node, free) }
		slices.SortFunc(nodes, func(a, b int32) int { return charge(a) - charge(b) })
		held, used := map[string]int{}, 0
		for _, node := range nodes {
			zone := p.Nodes[node].Zone
			if slices.Contains(row, node) || held[zone] >= least[zone] && (held[zone] == most[zone] || used == spare) {
				continue
			}
			if held[zone]++; held[zone] > least[zone] {
				used++
			}
			row, total = append(row, node), total+charge(node)
		}
		return row, total
	}
	var all []int32
	for node, q := range quotas {
		floor, ceil := span(q, 1)
		all, bound = append(all, int32(node)), bound-max(price(int32(node))*floor, price(int32(node))*ceil)
	}
	allNew, _ := cheapestRow(all, nil)
	for partition := range p.Partitions { // The cheapest row lies within the old owners and the cheapest new row.
		old := slices.DeleteFunc(slices.Clone(p.Previous.Row(partition)), func(node int32) bool { return node == Gone })
		_, total := cheapestRow(slices.Concat(old, allNew), old)
		bound += total
	}
	return bound
}
