//go:build !(amd64 || arm64) || purego

package rendezvous

import "example.com/berth/service/placement/internal/kernel"

func winner(_ kernel.Set, c *columns, n int, key uint32) int32 {
	return winnerGo(c, n, key)
}

func winners(_ kernel.Set, c *columns, n int, keys []uint32, owners []int32) {
	winnersGo(c, n, keys, owners)
}

func next(_ kernel.Set, c *columns, from, to int, key uint32, limit float32) int {
	return nextGo(c, from, to, key, limit)
}

func cheapest(_ kernel.Set, c *columns, n int, key uint32, m *margin) (first, second uint32) {
	return cheapestGo(c, n, key, m)
}

func shortlist(_ kernel.Set, c *columns, from, to int, keys []uint32, list []row, m *margin) {
	shortlistGo(c, from, to, keys, list, m)
}

func merge(_ kernel.Set, list []row, tickets []uint32) {
	mergeGo(list, tickets)
}

func settle(_ kernel.Set, list []row, keys int, m *margin) {
	settleGo(list, keys, m)
}
