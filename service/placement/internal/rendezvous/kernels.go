package rendezvous

import "math"

// columns holds what kernels read of the nodes, by position. The generator knows this layout.
type columns struct {
	a, b  []uint32  // the halves of the name's hash
	id    []uint32  // the node's index in the topology
	scale []float32 // the heaviest weight over this one
}

// padding is the number of times that columns repeat their last node, so that a kernel can read
// whole vectors. A repeat never wins, as ties go to the first.
const padding = 16

// winnerGo returns the id of the first of n nodes to have the highest score.
func winnerGo(c *columns, n int, key uint32) int32 {
	var best uint64
	b := c.b[:n]
	for i, a := range c.a[:n] {
		best = max(best, uint64(score(key, a, b[i]))<<32|uint64(^uint32(i)))
	}
	return int32(c.id[^uint32(best)])
}

// winnersGo is winnerGo for whole rows of keys.
func winnersGo(c *columns, n int, keys []uint32, owners []int32) {
	for i, key := range keys {
		owners[i] = winnerGo(c, n, key)
	}
}

// nextGo returns the first position in a range whose linear cost is within the limit.
// If there is none, it returns to or more.
func nextGo(c *columns, from, to int, key uint32, limit float32) int {
	a, b, scale := c.a[:to], c.b[:to], c.scale[:to]
	for i := from; i < to; i++ {
		if linearDraw(score(key, a[i], b[i]))*scale[i] <= limit {
			return i
		}
	}
	return to
}

func linearDraw(score uint32) float32 { return float32(int32(^score >> 1)) }

// shortlistGo merges into a list the tickets of a range of nodes.
func shortlistGo(c *columns, from, to int, keys *row, list []row, m *margin) {
	var tickets row
	for node := from; node < to; node++ {
		a, b, scale, id := c.a[node], c.b[node], c.scale[node], c.id[node]<<1
		if m.logarithmic {
			for i, key := range keys {
				tickets[i] = math.Float32bits(float32(draw(score(key, a, b)))*scale)&m.costMask | id
			}
		} else {
			for i, key := range keys {
				tickets[i] = math.Float32bits(linearDraw(score(key, a, b))*scale)&m.costMask | id
			}
		}
		mergeGo(list, &tickets)
	}
}

// mergeGo puts a row of tickets in their places in a list, from which the dearest drop out.
func mergeGo(list []row, tickets *row) {
	last := &list[len(list)-1]
	for i, ticket := range tickets {
		if ticket >= last[i] {
			continue
		}
		for place := range list {
			kept := &list[place][i]
			*kept, ticket = min(*kept, ticket), max(*kept, ticket)
		}
	}
}

// settleGo sets the doubt bit of each ticket that may not be truly cheaper than the next.
func settleGo(list []row, m *margin) {
	for place := range len(list) - 1 {
		for i, ticket := range &list[place] {
			most := math.Float32frombits(ticket&m.costMask)*m.ratio + m.gap
			rival := math.Float32frombits(list[place+1][i] & m.costMask)
			if sure := most < rival*float32(math.Sqrt(float64(1-most*m.bend))); !sure { // NaN is a doubt
				list[place][i] |= 1
			}
		}
	}
}
