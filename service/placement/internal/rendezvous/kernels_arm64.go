//go:build !purego

package rendezvous

import "example.com/berth/service/placement/internal/kernel"

// Each function here calls one set's version of a kernel that kernels.go describes.

func winner(set kernel.Set, c *columns, n int, key uint32) int32 {
	if set == kernel.Go {
		return winnerGo(c, n, key)
	}
	return winnerNEON(c, n, key)
}

func winners(set kernel.Set, c *columns, n int, keys []uint32, owners []int32) {
	if set == kernel.Go {
		winnersGo(c, n, keys, owners)
	} else {
		winnersNEON(c, n, keys, owners)
	}
}

func next(set kernel.Set, c *columns, from, to int, key uint32, limit float32) int {
	if set == kernel.Go {
		return nextGo(c, from, to, key, limit)
	}
	return nextNEON(c, from, to, key, limit)
}

func cheapest(set kernel.Set, c *columns, n int, key uint32, m *margin) (first, second uint32) {
	switch {
	case set == kernel.Go:
		return cheapestGo(c, n, key, m)
	case m.logarithmic:
		return cheapestLogNEON(c, n, key, m.costMask)
	default:
		return cheapestLinearNEON(c, n, key, m.costMask)
	}
}

func shortlist(set kernel.Set, c *columns, from, to int, keys []uint32, list []row, m *margin) {
	switch {
	case set == kernel.Go:
		shortlistGo(c, from, to, keys, list, m)
	case m.logarithmic:
		shortlistLogNEON(c, from, to, whole(keys), list, m.costMask)
	default:
		shortlistLinearNEON(c, from, to, whole(keys), list, m.costMask)
	}
}

func merge(set kernel.Set, list []row, tickets []uint32) {
	if set == kernel.Go {
		mergeGo(list, tickets)
	} else {
		mergeNEON(list, whole(tickets))
	}
}

func settle(set kernel.Set, list []row, keys int, m *margin) {
	if set == kernel.Go {
		settleGo(list, keys, m)
	} else {
		settleNEON(list, m.costMask, m.doubt, m.ratio, m.gap, m.bend)
	}
}

// whole returns the row that begins with a part. Vector kernels work on all of it.
func whole(part []uint32) *row { return (*row)(part[:rowKeys]) }

//go:noescape
func winnerNEON(c *columns, n int, key uint32) int32

//go:noescape
func winnersNEON(c *columns, n int, keys []uint32, owners []int32)

//go:noescape
func nextNEON(c *columns, from, to int, key uint32, limit float32) int

//go:noescape
func cheapestLogNEON(c *columns, n int, key, costMask uint32) (first, second uint32)

//go:noescape
func cheapestLinearNEON(c *columns, n int, key, costMask uint32) (first, second uint32)

//go:noescape
func shortlistLogNEON(c *columns, from, to int, keys *row, list []row, costMask uint32)

//go:noescape
func shortlistLinearNEON(c *columns, from, to int, keys *row, list []row, costMask uint32)

//go:noescape
func mergeNEON(list []row, tickets *row)

//go:noescape
func settleNEON(list []row, costMask, doubt uint32, ratio, gap, bend float32)
