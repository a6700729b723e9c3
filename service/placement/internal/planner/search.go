package planner

import "slices"

// A round is one search and the push that follows it.
type round struct {
	// level says how many swaps a vertex is from a node that holds too much.
	level []int32
	// Of the nodes reached that hold too little, deepest is the last level and room is what they lack.
	deepest int32
	room    int
	// places lists by node the places that it might give up, as the round began.
	places [][]int32
	// pools holds the nodes by level and price, if any node may take a place.
	pools map[poolKey]*pool

	// For the push:
	spent   []bool  // by vertex: whether it has nowhere left to send a copy
	tried   []int   // by node: how far it has come through its places
	fromHub []int32 // the nodes that may yet round down
}

const unreached = -1

type poolKey struct{ level, price int32 }

// search sets the levels, breadth first, and reports whether it reached a node that holds too little.
func (f *flow) search() bool {
	f.startRound()
	var queue []int32
	lacking := 0
	for node, excess := range f.excess {
		if excess > 0 {
			f.level[node], queue = 0, append(queue, int32(node))
		} else {
			lacking -= excess
		}
	}
	reach := func(node, level int32) {
		f.level[node], queue = level, append(queue, node)
		if f.excess[node] < 0 {
			f.deepest, f.room = level, f.room-f.excess[node]
		}
	}
	f.fillPools()
	for next := 0; next < len(queue) && f.room < lacking; next++ {
		node := queue[next]
		for _, place := range f.places[node] {
			for f.going() {
				taker := f.taker(place, unreached)
				if taker == Gone {
					break
				}
				reach(taker, f.level[node]+1)
			}
		}
		// The hub comes last, so that the rounding changes only when it must.
		if next == len(queue)-1 && f.room == 0 && f.level[f.hub] == unreached && slices.ContainsFunc(queue, f.mayRoundUp) {
			f.level[f.hub] = f.level[node] + 1
			for node := range f.hub {
				if f.level[node] == unreached && f.roundedUp[node] && f.price[node] == f.price[f.hub] {
					reach(node, f.level[f.hub]+1)
					f.fromHub = append(f.fromHub, node)
				}
			}
		}
	}
	return f.room > 0
}

func (f *flow) mayRoundUp(node int32) bool {
	return !f.shares[node].whole && !f.roundedUp[node] && f.price[node] == f.price[f.hub]
}

func (f *flow) startRound() {
	vertices, places := len(f.price), f.places
	if places == nil {
		places = make([][]int32, f.hub)
	}
	for node, share := range f.shares {
		places[node] = slices.Grow(places[node][:0], share.floor+1+f.excess[node])
	}
	f.round = round{level: slices.Repeat([]int32{unreached}, vertices), places: places, spent: make([]bool, vertices), tried: make([]int, vertices)}
	f.listPlaces()
}

// listPlaces leaves out the places that no other node comes to the same charge
// for. That is most of them, and here they are met in the order of memory.
func (f *flow) listPlaces() {
	newcomer := slices.Min(f.price[:f.hub]) + 1 // the least charge of a node that is not listed
	var waiting []int32                         // the charges of the listed nodes that are not in the row
	for partition := 0; partition < f.rows.Len() && f.going(); partition++ {
		row := f.rows.Row(partition)
		waiting = waiting[:0]
		for _, node := range f.listed.Row(partition) {
			if node != Gone && !slices.Contains(row, node) {
				waiting = append(waiting, f.charge(partition, node))
			}
		}
		for at, node := range row {
			if charge := f.charge(partition, node); f.anyNode && charge >= newcomer || slices.Contains(waiting, charge) {
				f.places[node] = append(f.places[node], int32(partition*len(row)+at))
			}
		}
	}
}

func (f *flow) fillPools() {
	if !f.anyNode {
		return
	}
	f.pools = map[poolKey]*pool{}
	for node := range f.byZone {
		key := poolKey{f.level[node], f.price[node]}
		if f.pools[key] == nil {
			f.pools[key] = &pool{}
		}
		f.pools[key].add(node, f.of[node])
	}
}

// taker returns a node of the given level that could take a place for the same
// charge as its holder, or Gone.
func (f *flow) taker(place, level int32) int32 {
	partition, holder := int(place)/f.rows.Width, f.rows.Owners[place]
	charge := f.charge(partition, holder)
	spent := func(node int32) bool { return f.level[node] != level || f.spent[node] }
	opened := false // Most places have no candidate, and opening one is half the work.
	for _, node := range f.listed.Row(partition) {
		if node == Gone || spent(node) {
			continue
		}
		if !opened {
			f.open(place)
		}
		if opened = true; f.vacancy.suits(node) && f.charge(partition, node) == charge {
			return node
		}
	}
	// All others cost 1. Were a free one to suit at this price, the row would not be a cheapest.
	pool := f.pools[poolKey{level, charge - 1}]
	if pool == nil || len(pool.buckets) == 0 {
		return Gone
	}
	f.open(place)
	return pool.pick(f.vacancy, f.random, spent)
}

// open makes a place the vacancy.
func (f *flow) open(place int32) {
	f.vacancy.open(f.rows.Row(int(place)/f.rows.Width), int(place)%f.rows.Width)
}
