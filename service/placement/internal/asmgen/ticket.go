package main

import (
	"math"
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// A row holds one ticket for each of 32 keys; see tickets.go in package rendezvous.
const (
	rowType  = "[32]uint32"
	rowBytes = 4 * 32
)

// linearDraw returns 2^31 times a lower bound of the draw.
func (w width) linearDraw(score VecVirtual) VecVirtual {
	return w.apply(VCVTDQ2PS, w.apply(VPSRLD, U8(1), w.apply(w.xor, every(1<<32-1), score)))
}

// logDraw returns the draw, -ln(u), to within 4 parts in 10,000.
//
// Read as signed, the score gives u below one half and u-1 from there on, so float32 loses
// nothing at either end. With u = (1+g) / 2^e and g from -1/2 to 0, the draw is e*ln(2) - ln(1+g).
func (w width) logDraw(score VecVirtual) VecVirtual {
	const exponentOne = 1 << 23
	t := w.apply(VADDPS, everyFloat(0.5), w.apply(VCVTDQ2PS, score))
	VMULPS(everyFloat(0x1p-32-0x1p-55), t, t) // just short, so that t never rounds up to 1/2

	half := w.load(everyFloat(0.5))
	shift := w.apply(VPSUBD, w.apply(VPMINUD, half, w.apply(w.and, every(1<<32-exponentOne), t)), half)
	e := w.apply(VCVTDQ2PS, shift) // times exponentOne; 0 where t is negative
	g := w.apply(VSUBPS, w.apply(VMINPS, everyFloat(1), e), w.apply(VPADDD, shift, t))

	// This cubic meets -ln(1+g)/g at the four Chebyshev nodes of the interval.
	draw := w.load(everyFloat(0.67413039))
	for _, coefficient := range []float32{-0.17261978, 0.51732293, -0.99972565} {
		VFMADD213PS(everyFloat(coefficient), g, draw)
	}
	VMULPS(g, draw, draw)
	VFMADD231PS(everyFloat(math.Ln2/exponentOne), e, draw)
	return draw
}

// next has one key in every lane and a node in each.
func (w width) next() {
	TEXT("next"+w.name, NOSPLIT, "func("+columnsParam+", from, to int, key uint32, limit float32) int")
	a, b, scale, i, to := column("a"), column("b"), column("scale"), param("from"), param("to")
	key, multiplier := w.spread(address("key")), w.load(every(golden))
	limit, found := w.spread(address("limit")), zero()

	while(i, w.lanes, to, func() {
		draw := w.linearDraw(w.score(key, a.Idx(i, 4), b.Idx(i, 4), multiplier))
		MOVQ(w.bits(w.compare(VCMPPS, lessEqual, limit, w.apply(VMULPS, scale.Idx(i, 4), draw))), found)
		TESTL(found.As32(), found.As32())
		JNZ(LabelRef("found"))
	})
	Store(to, ReturnIndex(0))
	leave()

	Label("found")
	TZCNTL(found.As32(), found.As32())
	ADDQ(found, i)
	Store(i, ReturnIndex(0))
	leave()
}

// cheapest has one key in every lane and a node in each. A lane keeps its two cheapest tickets.
func (w width) cheapest(kind string, draw func(score VecVirtual) VecVirtual) {
	TEXT("cheapest"+kind+w.name, NOSPLIT, "func("+columnsParam+", n int, key, costMask uint32) (first, second uint32)")
	a, b, id, scale := column("a"), column("b"), column("id"), column("scale")
	key, costMask := w.spread(address("key")), w.spread(address("costMask"))
	first, second := w.load(every(1<<32-1)), w.load(every(1<<32-1))

	i := zero()
	repeat(i, w.lanes, param("n"), func() {
		cost := w.apply(VMULPS, scale.Idx(i, 4), draw(w.score(key, a.Idx(i, 4), b.Idx(i, 4), every(golden))))
		ticket := w.blend(costMask, cost, id.Idx(i, 4))
		VPMINUD(w.apply(VPMAXUD, ticket, first), second, second)
		VPMINUD(ticket, first, first)
	})

	least := w.across(VPMINUD, first)
	next := w.across(VPMINUD, w.choose(w.compare(VPCMPEQD, least, first), second, first))
	for result, v := range []VecVirtual{least, next} {
		VMOVD(v.AsX(), i.As32())
		Store(i.As32(), ReturnIndex(result))
	}
	leave()
}

// shortlist has a key in each lane of two vectors, and a node in every lane.
// It takes several nodes at a time, so that a trip through the list's rows serves them all.
func (w width) shortlist(kind string, draw func(score VecVirtual) VecVirtual) {
	const nodesATrip = 4
	TEXT("shortlist"+kind+w.name, NOSPLIT,
		"func("+columnsParam+", from, to int, keys *"+rowType+", list []"+rowType+", costMask uint32)")
	a, b, id, scale := column("a"), column("b"), column("id"), column("scale")
	costMask := w.spread(address("costMask"))

	w.eachPair(func(offset Register, first, last Mem) {
		keys := Mem{Base: param("keys")}.Idx(offset, 1)
		key := [2]VecVirtual{w.load(keys), w.load(keys.Offset(w.bytes()))}
		i, to := param("from"), param("to")
		for _, nodes := range []int{nodesATrip, 1} {
			while(i, nodes, plus(to, 1-nodes), func() {
				g := grid(slices.Repeat([][2]VecVirtual{key}, nodes))
				g.combine(w, a.Idx(i, 4), func(k, a VecVirtual) VecVirtual { return w.apply(w.xor, a, k) })
				g.combine(w, b.Idx(i, 4), func(x, b VecVirtual) VecVirtual { return w.apply(VPMULLD, b, x) })
				g.each(func(s VecVirtual) VecVirtual { return w.apply(VPMULLD, every(golden), w.fold(s)) })
				g.each(draw)
				g.combine(w, scale.Idx(i, 4), func(x, scale VecVirtual) VecVirtual { return w.apply(VMULPS, scale, x) })
				g.combine(w, id.Idx(i, 4), func(cost, id VecVirtual) VecVirtual { return w.blend(costMask, cost, id) })
				w.insert(first, last, g)
			})
		}
	})
	leave()
}

// A grid has two vectors of keys for each of a few nodes. All take one step before any takes the
// next, because a CPU finds little to overlap in one long chain.
type grid [][2]VecVirtual

func (g grid) each(step func(VecVirtual) VecVirtual) {
	for node, pair := range g {
		g[node] = [2]VecVirtual{step(pair[0]), step(pair[1])}
	}
}

// combine takes a step with each node's word of a column.
func (g grid) combine(w width, column Mem, step func(x, word VecVirtual) VecVirtual) {
	for node, pair := range g {
		word := w.spread(column.Offset(4 * node))
		g[node] = [2]VecVirtual{step(pair[0], word), step(pair[1], word)}
	}
}

func (w width) merge() {
	TEXT("merge"+w.name, NOSPLIT, "func(list []"+rowType+", tickets *"+rowType+")")
	w.eachPair(func(offset Register, first, last Mem) {
		src := Mem{Base: param("tickets")}.Idx(offset, 1)
		w.insert(first, last, grid{{w.load(src), w.load(src.Offset(w.bytes()))}})
	})
	leave()
}

// eachPair runs the body for each two vectors of a row, giving it their place in
// the first and last rows of the parameter list.
func (w width) eachPair(body func(offset Register, first, last Mem)) {
	offset := zero()
	repeat(offset, 2*w.bytes(), U32(rowBytes), func() {
		first, last := slice("list"), Load(Param("list").Len(), GP64())
		ADDQ(offset, first.Base)
		DECQ(last)
		IMUL3Q(U32(rowBytes), last, last)
		ADDQ(first.Base, last)
		body(offset, first, Mem{Base: last})
	})
}

// insert passes the tickets down a sorted list. Each row keeps the least, and hands on the rest.
func (w width) insert(first, last Mem, tickets grid) {
	row := Mem{Base: copyOf(first.Base)}
	visit := func(handOn bool) {
		for v := range 2 {
			kept := w.load(row.Offset(v * w.bytes()))
			for _, pair := range tickets {
				ticket := pair[v]
				least := w.apply(VPMINUD, ticket, kept)
				if handOn {
					VPMAXUD(ticket, kept, ticket)
				}
				kept = least
			}
			w.move(kept, row.Offset(v*w.bytes()))
		}
	}
	while(row.Base, rowBytes, last.Base, func() { visit(true) })
	visit(false)
}

func (w width) settle() {
	TEXT("settle"+w.name, NOSPLIT, "func(list []"+rowType+", costMask, doubt uint32, ratio, gap, bend float32)")
	costMask, doubt, one := w.spread(address("costMask")), w.spread(address("doubt")), w.load(everyFloat(1))
	ratio, gap, bend := w.spread(address("ratio")), w.spread(address("gap")), w.spread(address("bend"))
	w.eachPair(func(_ Register, row, last Mem) {
		while(row.Base, rowBytes, last.Base, func() {
			for v := range 2 {
				here := row.Offset(v * w.bytes())
				ticket := w.load(here)
				most := w.apply(VADDPS, gap, w.apply(VMULPS, ratio, w.apply(w.and, costMask, ticket)))
				straight := w.apply(VSQRTPS, w.apply(VSUBPS, w.apply(VMULPS, bend, most), one))
				rival := w.apply(VMULPS, straight, w.apply(w.and, here.Offset(rowBytes), costMask))
				w.move(w.choose(w.compare(VCMPPS, less, rival, most), ticket, w.apply(w.or, doubt, ticket)), here)
			}
		})
	})
	leave()
}
