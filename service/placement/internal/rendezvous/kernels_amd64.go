//go:build !purego

package rendezvous

import "example.com/berth/service/placement/internal/kernel"

// Each function here calls one set's version of a kernel that kernels.go describes. They switch
// rather than call through a table, which would cost a lone key a second, wrapping call.

func winner(set kernel.Set, c *columns, n int, key uint32) int32 {
	switch set {
	case kernel.AVX512:
		return winnerAVX512(c, n, key)
	case kernel.AVX2:
		return winnerAVX2(c, n, key)
	default:
		return winnerGo(c, n, key)
	}
}

func winners(set kernel.Set, c *columns, n int, keys []uint32, owners []int32) {
	switch set {
	case kernel.AVX512:
		winnersAVX512(c, n, keys, owners)
	case kernel.AVX2:
		winnersAVX2(c, n, keys, owners)
	default:
		winnersGo(c, n, keys, owners)
	}
}

func next(set kernel.Set, c *columns, from, to int, key uint32, limit float32) int {
	switch set {
	case kernel.AVX512:
		return nextAVX512(c, from, to, key, limit)
	case kernel.AVX2:
		return nextAVX2(c, from, to, key, limit)
	default:
		return nextGo(c, from, to, key, limit)
	}
}

func cheapest(set kernel.Set, c *columns, n int, key uint32, m *margin) (first, second uint32) {
	switch {
	case set == kernel.AVX512 && m.logarithmic:
		return cheapestLogAVX512(c, n, key, m.costMask)
	case set == kernel.AVX512:
		return cheapestLinearAVX512(c, n, key, m.costMask)
	case set == kernel.AVX2 && m.logarithmic:
		return cheapestLogAVX2(c, n, key, m.costMask)
	case set == kernel.AVX2:
		return cheapestLinearAVX2(c, n, key, m.costMask)
	default:
		return cheapestGo(c, n, key, m)
	}
}

func shortlist(set kernel.Set, c *columns, from, to int, keys []uint32, list []row, m *margin) {
	switch {
	case set == kernel.AVX512 && m.logarithmic:
		shortlistLogAVX512(c, from, to, whole(keys), list, m.costMask)
	case set == kernel.AVX512:
		shortlistLinearAVX512(c, from, to, whole(keys), list, m.costMask)
	case set == kernel.AVX2 && m.logarithmic:
		shortlistLogAVX2(c, from, to, whole(keys), list, m.costMask)
	case set == kernel.AVX2:
		shortlistLinearAVX2(c, from, to, whole(keys), list, m.costMask)
	default:
		shortlistGo(c, from, to, keys, list, m)
	}
}

func merge(set kernel.Set, list []row, tickets []uint32) {
	switch set {
	case kernel.AVX512:
		mergeAVX512(list, whole(tickets))
	case kernel.AVX2:
		mergeAVX2(list, whole(tickets))
	default:
		mergeGo(list, tickets)
	}
}

func settle(set kernel.Set, list []row, keys int, m *margin) {
	switch set {
	case kernel.AVX512:
		settleAVX512(list, m.costMask, m.doubt, m.ratio, m.gap, m.bend)
	case kernel.AVX2:
		settleAVX2(list, m.costMask, m.doubt, m.ratio, m.gap, m.bend)
	default:
		settleGo(list, keys, m)
	}
}

// whole returns the row that begins with a part. Vector kernels work on all of it.
func whole(part []uint32) *row { return (*row)(part[:rowKeys]) }

//go:noescape
func winnerAVX512(c *columns, n int, key uint32) int32

//go:noescape
func winnerAVX2(c *columns, n int, key uint32) int32

//go:noescape
func winnersAVX512(c *columns, n int, keys []uint32, owners []int32)

//go:noescape
func winnersAVX2(c *columns, n int, keys []uint32, owners []int32)

//go:noescape
func nextAVX512(c *columns, from, to int, key uint32, limit float32) int

//go:noescape
func nextAVX2(c *columns, from, to int, key uint32, limit float32) int

//go:noescape
func cheapestLogAVX512(c *columns, n int, key, costMask uint32) (first, second uint32)

//go:noescape
func cheapestLinearAVX512(c *columns, n int, key, costMask uint32) (first, second uint32)

//go:noescape
func cheapestLogAVX2(c *columns, n int, key, costMask uint32) (first, second uint32)

//go:noescape
func cheapestLinearAVX2(c *columns, n int, key, costMask uint32) (first, second uint32)

//go:noescape
func shortlistLogAVX512(c *columns, from, to int, keys *row, list []row, costMask uint32)

//go:noescape
func shortlistLinearAVX512(c *columns, from, to int, keys *row, list []row, costMask uint32)

//go:noescape
func shortlistLogAVX2(c *columns, from, to int, keys *row, list []row, costMask uint32)

//go:noescape
func shortlistLinearAVX2(c *columns, from, to int, keys *row, list []row, costMask uint32)

//go:noescape
func mergeAVX512(list []row, tickets *row)

//go:noescape
func mergeAVX2(list []row, tickets *row)

//go:noescape
func settleAVX512(list []row, costMask, doubt uint32, ratio, gap, bend float32)

//go:noescape
func settleAVX2(list []row, costMask, doubt uint32, ratio, gap, bend float32)
