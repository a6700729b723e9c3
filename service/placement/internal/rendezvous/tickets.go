package rendezvous

import (
	"math"
	"math/bits"
	"slices"

	"example.com/berth/service/placement/internal/kernel"
)

// A ticket is a node's rough cost for a key, as a float32, with the low bits put to other use:
//
//	| sign, exponent and the top of the fraction | the node's id | doubt |
//
// Tickets sort as integers, so a minimum and a maximum are all that it takes to keep the cheapest
// few in order, ids and all. The doubt bit is set when the next ticket is too close to tell which
// node is truly cheaper. Rough costs may differ between CPUs; they decide only where that cannot matter.
//
// A row holds one ticket for each of 32 keys, or the keys' hashes. A list is some rows in which
// each key's tickets rise.
type row = [rowKeys]uint32

const (
	rowKeys = 32
	// maxRowWidth limits the owners that tickets are used for. With more, most keys have a doubt.
	maxRowWidth = 16
	// blank is dearer than any ticket.
	blank = 0x7f00_0000

	// A linear draw is 1-u, in these units and rounded down. It is never above the true draw,
	// -ln(u), and close to it for the winners of a large race.
	linearUnit = 1 << 31
	// logError limits the relative error of a logarithmic draw, which takes twice the work.
	logError = 0.0004
	// rounding limits the relative error of a few float32 operations.
	rounding = 0x1p-20
)

// A margin says how far a true cost can be from its ticket t. In the tickets' units, it is at
// least t, and at most m / sqrt(1 - m*bend), where m = t*ratio + gap.
type margin struct {
	logarithmic      bool
	costMask         uint32
	ratio, gap, bend float32
}

// planTickets chooses linear draws where those will leave few keys in doubt.
func (r *race) planTickets() {
	spare := bits.Len(uint(len(r.nodes)-1)) + 1
	ratio := (1 + math.Ldexp(1, spare-23)) * (1 + rounding)
	r.margin = margin{costMask: math.MaxUint32 << spare, ratio: float32(ratio), gap: 2 * slices.Max(r.scale)}
	if !r.equal { // if they are, 1-u ranks nodes just as -ln(u) does
		r.bend = 1.0 / linearUnit
		fromBend := r.reach * r.heaviest * float64(r.width*r.width) / 8
		fromGap := float64(r.gap) / linearUnit * sum(r.weights) / r.heaviest
		if fromBend+fromGap > 0.05 {
			r.margin = margin{logarithmic: true, costMask: r.costMask, ratio: float32(ratio * (1 + logError) / (1 - logError))}
		}
	}

	// A row costs the same however few of its keys are wanted, and the exact path has a fixed
	// cost that counts for less in a large race.
	r.fewestInRow = min(2+r.n/16, rowKeys/2)
	if r.set == kernel.Go {
		r.fewestInRow = rowKeys
	}
	if r.width > maxRowWidth {
		r.fewestInRow = math.MaxInt
	}
}

// byTickets writes the owners of as many of the keys as there is room for. Each list has a row
// more than is needed, to show whether the last place was close.
func (r *race) byTickets(s *scratch, owners []int32, keys *row) {
	depth, width := r.depth(), r.width
	best := blankList(s.best[:width+1])
	if int(r.zoneEnd[0]) == r.n {
		r.listZone(best, 0, r.n, keys)
	} else {
		for from, to := range r.zones {
			zone := blankList(s.zone[:min(to-from, depth+1)])
			r.listZone(zone, from, to, keys)
			for round := range min(len(zone), depth) {
				merge(r.set, r.round(best, round), &zone[round])
			}
		}
		for round := range depth {
			settle(r.set, r.round(best, round), &r.margin)
		}
	}

	idMask := ^r.costMask
	for i, key := range keys[:len(owners)/width] {
		var doubt uint32
		for place := range best[:width] {
			ticket := best[place][i]
			owners[i*width+place] = int32(ticket & idMask >> 1)
			doubt |= ticket
		}
		if doubt&1 != 0 {
			r.exact(s, owners[i*width:][:width], key)
		}
	}
}

func (r *race) listZone(list []row, from, to int, keys *row) {
	shortlist(r.set, &r.columns, from, to, keys, list, &r.margin)
	settle(r.set, list, &r.margin)
}

// round returns the part of the owners' list that belongs to a round. Only the last has losers.
func (r *race) round(best []row, round int) []row {
	if round == r.depth()-1 {
		return best[r.rounds[round]:]
	}
	return best[r.rounds[round]:r.rounds[round+1]]
}

var blankRow = row(slices.Repeat([]uint32{blank}, rowKeys))

func blankList(list []row) []row {
	for i := range list {
		list[i] = blankRow
	}
	return list
}
