package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// The primes of XXH64, numbered from 1.
var primes = [...]uint64{1: 0x9E3779B185EBCA87, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9, 0x85EBCA77C2B2AE63, 0x27D4EB2F165667C5}

// stringBytes is the size of a string header: a pointer, then a length.
const stringBytes = 16

// scalarHash is the state of XXH64 on one key: the hash so far, the unread bytes and their number.
type scalarHash struct {
	prime   [len(primes)]Op
	h, p, n GPVirtual
}

// hashScalar hashes a batch with no branch that depends on the length of a key of 8 to 31 bytes.
// Mispredicting those costs more than the hashing does, so it takes every step that such a key
// might need, and keeps only the results of those that it does.
func hashScalar() {
	TEXT("hashScalar", NOSPLIT, "func(hashes []uint64, keys []string)")
	s := scalarHash{h: GP64(), p: GP64(), n: GP64()}
	for i := 1; i < len(primes); i++ {
		s.prime[i] = every64(primes[i])
	}
	s.prime[1], s.prime[2] = copyOf(s.prime[1]), copyOf(s.prime[2])
	hashes, keys, end := slice("hashes"), slice("keys"), AllocLocal(8)
	count := Load(Param("keys").Len(), GP64())
	IMUL3Q(U8(stringBytes), count, count)
	ADDQ(keys.Base, count)
	MOVQ(count, end)

	while(keys.Base, stringBytes, end, func() {
		MOVQ(keys, s.p)
		MOVQ(keys.Offset(8), s.n)
		MOVQ(s.prime[5], s.h)
		ADDQ(s.n, s.h)
		CMPQ(plus(s.n, -8), U8(24))
		JCC(LabelRef("other"))
		s.words()
		Label("tail")
		s.tail()
		Label("finish")
		s.avalanche()
		MOVQ(s.h, hashes)
		ADDQ(U8(8), hashes.Base)
	})
	RET()

	Label("other")
	CMPQ(s.n, U8(4))
	unless(JGE, func() {
		ADDQ(s.p, s.n)
		while(s.p, 1, s.n, func() { MOVQ(s.byte(Mem{Base: s.p}), s.h) })
		JMP(LabelRef("finish"))
	})
	CMPQ(s.n, U8(8))
	JLT(LabelRef("tail"))
	s.stripes()
	JMP(LabelRef("tail"))
}

// round returns the accumulator after it has taken in a word, which is destroyed. Nil stands for 0.
func (s scalarHash) round(accumulator Op, word GPVirtual) GPVirtual {
	IMULQ(s.prime[2], word)
	if accumulator != nil {
		ADDQ(accumulator, word)
	}
	ROLQ(U8(31), word)
	IMULQ(s.prime[1], word)
	return word
}

// mix returns rotate(h XOR x) * prime, in x.
func (s scalarHash) mix(x GPVirtual, rotate U8, prime int) GPVirtual {
	XORQ(s.h, x)
	ROLQ(rotate, x)
	IMULQ(s.prime[prime], x)
	return x
}

// word, half and byte return the hash after 8, 4 and 1 more bytes.
func (s scalarHash) word(src Mem) GPVirtual {
	x := s.mix(s.round(nil, copyOf(src)), 27, 1)
	ADDQ(s.prime[4], x)
	return x
}

func (s scalarHash) half(src Mem) GPVirtual {
	x := GP64()
	MOVL(src, x.As32())
	IMULQ(s.prime[1], x)
	ADDQ(s.prime[3], s.mix(x, 23, 2))
	return x
}

func (s scalarHash) byte(src Mem) GPVirtual {
	x := GP64()
	MOVBLZX(src, x.As32())
	IMULQ(s.prime[5], x)
	return s.mix(x, 11, 1)
}

// words takes in the one to three whole words of a key. A word that is not there is read from offset 0.
func (s scalarHash) words() {
	MOVQ(s.word(Mem{Base: s.p}), s.h)
	for _, offset := range []int{8, 16} {
		src := plus(s.p, offset)
		CMPQ(s.n, U8(offset+8))
		CMOVQLT(s.p, src)
		after := s.word(Mem{Base: src})
		CMPQ(s.n, U8(offset+8))
		CMOVQGE(after, s.h)
	}
}

// tail takes in what follows the last whole word of a key of 4 bytes or more.
// It counts back from the end, so that the steps not needed still read within the key.
func (s scalarHash) tail() {
	halves := copyOf(s.n)
	ANDQ(I8(-4), halves)
	after := s.half(Mem{Base: s.p, Index: halves, Scale: 1, Disp: -4})
	TESTQ(U32(4), s.n)
	CMOVQNE(after, s.h)

	ADDQ(s.n, s.p)
	ANDL(U8(3), s.n.As32())
	for back := 3; back > 0; back-- {
		after := s.byte(Mem{Base: s.p, Disp: -back})
		CMPQ(s.n, U8(back))
		CMOVQGE(after, s.h)
	}
}

// stripes takes in all the whole words of a key of 32 bytes or more.
func (s scalarHash) stripes() {
	var lanes [4]GPVirtual
	for i, start := range [4]uint64{primes[1] + primes[2], primes[2], 0, -primes[1]} {
		lanes[i] = copyOf(U64(start))
	}
	p, end := Mem{Base: s.p}, s.h
	LEAQ(Mem{Base: s.p, Index: s.n, Scale: 1, Disp: -31}, end)
	start := AllocLocal(8)
	MOVQ(s.p, start)
	repeat(s.p, 32, end, func() {
		for i, lane := range lanes {
			MOVQ(s.round(lane, copyOf(p.Offset(8*i))), lane)
		}
	})

	XORL(s.h.As32(), s.h.As32())
	for i, rotate := range [4]U8{1, 7, 12, 18} {
		x := copyOf(lanes[i])
		ROLQ(rotate, x)
		ADDQ(x, s.h)
	}
	for _, lane := range lanes {
		XORQ(s.round(nil, lane), s.h)
		IMULQ(s.prime[1], s.h)
		ADDQ(s.prime[4], s.h)
	}
	ADDQ(s.n, s.h)

	end = plus(s.n, -7)
	ADDQ(start, end)
	while(s.p, 8, end, func() { MOVQ(s.word(p), s.h) })
	MOVQ(start, s.p)
}

func (s scalarHash) avalanche() {
	for i, shift := range []U8{33, 29, 32} {
		x := copyOf(s.h)
		SHRQ(shift, x)
		XORQ(x, s.h)
		if i < 2 {
			IMULQ(s.prime[2+i], s.h)
		}
	}
}
