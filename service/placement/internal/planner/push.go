package planner

import "slices"

// push moves copies from level to level until no chain of swaps is left.
func (f *flow) push() {
	f.fillPools()
	for moved := true; moved; {
		moved = false
		for node := range f.hub { // in turns, so that no node is left with the last choice of rows
			if f.excess[node] > 0 && f.shed(node) {
				moved = true
			}
		}
	}
}

// makeRoom reports whether a node can take one more copy, if need be by passing one on.
func (f *flow) makeRoom(node int32) bool { return f.excess[node] < 0 || f.shed(node) }

// shed rids a node of one copy, or marks it spent. A chain is thus applied from its far end.
func (f *flow) shed(node int32) bool {
	if f.spent[node] || f.level[node] == f.deepest {
		f.spent[node] = true
		return false
	}
	if f.roundUp(node) {
		return true
	}
	// It goes through its places twice in random order, at first sparing the rows that are changing already.
	places := f.places[node]
	for tried := &f.tried[node]; *tried < 2*len(places) && f.going(); {
		at, sparing := *tried%len(places), *tried < len(places)
		if *tried++; sparing {
			other := at + f.random(len(places)-at)
			places[at], places[other] = places[other], places[at]
		}
		if place := places[at]; f.rows.Owners[place] == node && (!sparing || !f.changesElsewhere(place)) && f.handOver(place) {
			return true
		}
	}
	f.spent[node] = true
	return false
}

// changesElsewhere reports whether another place in the same row has a new owner.
func (f *flow) changesElsewhere(place int32) bool {
	partition, holder := int(place)/f.rows.Width, f.rows.Owners[place]
	free := f.free.Row(partition)
	return slices.Contains(free, holder) && slices.ContainsFunc(f.rows.Row(partition), func(node int32) bool { return !slices.Contains(free, node) })
}

// handOver gives a place to a node of the next level.
func (f *flow) handOver(place int32) bool {
	holder := f.rows.Owners[place]
	for {
		taker := f.taker(place, f.level[holder]+1)
		if taker == Gone {
			return false
		}
		// Making room may have changed this very row, so the swap is checked again.
		if f.makeRoom(taker) && f.suits(place, taker) {
			f.rows.Owners[place] = taker
			f.excess[holder]--
			f.excess[taker]++
			return true
		}
	}
}

// roundUp lets a node keep one more copy, and another one fewer.
func (f *flow) roundUp(node int32) bool {
	if f.level[node] > f.level[f.hub] || !f.mayRoundUp(node) {
		return false
	}
	for len(f.fromHub) > 0 {
		other := f.fromHub[0]
		if f.fromHub = f.fromHub[1:]; f.makeRoom(other) {
			f.roundedUp[node], f.roundedUp[other] = true, false
			f.excess[node]--
			f.excess[other]++
			return true
		}
	}
	return false
}
