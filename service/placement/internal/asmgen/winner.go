package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// The last multiplier of a score, and its inverse modulo 2^32.
const (
	golden        = 0x9E3779B1
	goldenInverse = 0x0E8B2F51
)

// columnsParam has the layout of the type columns in package rendezvous.
const columnsParam = "c *struct{ a, b, id []uint32; scale []float32 }"

// column returns the memory of one of the columns.
func column(name string) Mem {
	return Mem{Base: Load(Dereference(Param("c")).Field(name).Base(), GP64())}
}

// product returns (k XOR a) * b.
func (w width) product(k, a, b Op) VecVirtual {
	return w.apply(VPMULLD, b, w.apply(w.xor, a, k))
}

// fold returns s XOR (s >> 16). It is its own inverse.
func (w width) fold(s VecVirtual) VecVirtual {
	return w.apply(w.xor, s, w.apply(VPSRLD, U8(16), s))
}

func (w width) score(k, a, b, multiplier Op) VecVirtual {
	return w.apply(VPMULLD, multiplier, w.fold(w.product(k, a, b)))
}

// winner has one key in every lane and a node in each. A lane keeps its best score and
// the position that gave it; the earliest position with the best of those wins.
func (w width) winner() {
	TEXT("winner"+w.name, NOSPLIT, "func("+columnsParam+", n int, key uint32) int32")
	a, b, n := column("a"), column("b"), param("n")
	key, multiplier := w.spread(address("key")), w.load(every(golden))
	position := w.load(table("lanes", func(i uint64) uint64 { return (2*i+1)<<32 | 2*i }))
	best, at := w.score(key, a, b, multiplier), w.load(position)

	i := copyOf(U32(w.lanes))
	while(i, w.lanes, n, func() {
		VPADDD(every(uint32(w.lanes)), position, position)
		w.raise(best, at, w.score(key, a.Idx(i, 4), b.Idx(i, 4), multiplier), position)
	})

	isBest := w.compare(VPCMPEQD, w.across(VPMAXUD, best), best)
	first := w.across(VPMINUD, w.choose(isBest, at, w.load(every(1<<32-1))))
	VMOVD(first.AsX(), i.As32())
	MOVL(column("id").Idx(i, 4), i.As32())
	Store(i.As32(), ReturnIndex(0))
	leave()
}

// raise sets best to score and at to position, in the lanes where score is higher.
// Positions must rise from call to call.
func (w width) raise(best, at, score, position VecVirtual) {
	if w.hasMasks() {
		w.move(position, w.compare(VPCMPUD, greater, best, score), at)
		VPMAXUD(score, best, best)
		return
	}
	VPMAXUD(score, best, score)
	unchanged := w.compare(VPCMPEQD, score, best)
	VPMAXUD(w.apply(w.andNot, position, unchanged), at, at)
	w.move(score, best)
}

// winners has a key in each lane of a few vectors, and a node in every lane. To spare the inner
// loop a compare and a blend, it notes only the block of nodes in which each best score arose.
// Then it undoes the last steps of that score, and searches the block for the product.
func (w width) winners() {
	TEXT("winners"+w.name, NOSPLIT, "func("+columnsParam+", n int, keys []uint32, owners []int32)")
	a, b, id, n := column("a"), column("b"), column("id"), param("n")
	keys, owners, count := slice("keys"), slice("owners"), Load(Param("keys").Len(), GP64())
	multiplier := w.load(every(golden))
	products, blocks := AllocLocal(w.abreast*w.bytes()), AllocLocal(w.abreast*w.bytes())

	first := zero()
	while(first, w.abreast*w.lanes, count, func() {
		key, best, at := w.several(), w.several(), w.several()
		for v := range key {
			key[v] = w.load(keys.Idx(first, 4).Offset(v * w.bytes()))
			best[v], at[v] = w.load(every(0)), w.load(every(0))
		}

		block, position := zero(), w.load(every(0))
		repeat(block, w.lanes, n, func() {
			top := w.topScores(key, a, b, block, n, multiplier)
			for v := range key {
				w.raise(best[v], at[v], top[v], position)
			}
			VPADDD(every(uint32(w.lanes)), position, position)
		})

		for v := range key {
			w.move(w.fold(w.apply(VPMULLD, every(goldenInverse), best[v])), products.Offset(v*w.bytes()))
			w.move(at[v], blocks.Offset(v*w.bytes()))
		}
		lane, k := zero(), copyOf(first)
		repeat(lane, 1, U8(w.abreast*w.lanes), func() {
			MOVL(blocks.Idx(lane, 4), block.As32())
			product := w.product(w.spread(keys.Idx(k, 4)), a.Idx(block, 4), b.Idx(block, 4))
			found := w.bits(w.compare(VPCMPEQD, w.spread(products.Idx(lane, 4)), product))
			TZCNTL(found.As32(), found.As32())
			ADDQ(block, found)
			MOVL(id.Idx(found, 4), found.As32())
			MOVL(found.As32(), owners.Idx(k, 4))
			INCQ(k)
		})
	})
	leave()
}

func (w width) several() []VecVirtual { return make([]VecVirtual, w.abreast) }

// topScores returns each key's highest score in one block of nodes.
func (w width) topScores(key []VecVirtual, a, b Mem, block, n Register, multiplier Op) []VecVirtual {
	top := w.several()
	for v := range top {
		top[v] = w.load(every(0))
	}
	i, end := copyOf(block), plus(block, w.lanes)
	CMPQ(end, n)
	CMOVQGT(n, end)
	repeat(i, 2, end, func() {
		for node := range 2 {
			a, b := w.spread(a.Idx(i, 4).Offset(4*node)), w.spread(b.Idx(i, 4).Offset(4*node))
			for v := range key {
				VPMAXUD(w.score(key[v], a, b, multiplier), top[v], top[v])
			}
		}
	})
	return top
}
