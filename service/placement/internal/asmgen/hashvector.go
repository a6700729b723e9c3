package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// hashVector hashes eight keys at once, one in each 64-bit lane. It has no AVX2 form,
// which would lack both the 64-bit multiply and a load that stops at the key's last byte.
func hashVector() {
	TEXT("hashAVX512", NOSPLIT, "func(hashes []uint64, keys []string) (long uint64)")
	w := avx512
	hashes, keys, count := slice("hashes"), slice("keys"), Load(Param("keys").Len(), GP64())
	i, long := zero(), zero()
	while(i, 8, count, func() {
		n := w.load(keys)
		VPERMT2Q(keys.Offset(64), w.load(table("odd", func(i uint64) uint64 { return 2*i + 1 })), n)
		skipped, shifted := w.bits(w.compare(VPCMPGTQ, every64(31), n)), GP64()
		SHLXQ(i, skipped, shifted)
		ORQ(shifted, long)
		CMPQ(skipped, U32(0xff))
		unless(JEQ, func() { w.move(hashLanes(n, loadWords(keys)), hashes.Idx(i, 8)) })
		ADDQ(U32(8*stringBytes), keys.Base)
	})
	Store(long, ReturnIndex(0))
	leave()
}

// loadWords returns the first four words of eight keys, padded with zeros.
func loadWords(keys Mem) (words [4]VecVirtual) {
	w, ones := avx512, copyOf(I32(-1))
	load := func(key int) VecVirtual {
		length, present, bytes := copyOf(keys.Offset(key*stringBytes+8)), K(), ZMM()
		BZHIL(length.As32(), ones.As32(), length.As32())
		KMOVD(length.As32(), present)
		VMOVDQU8_Z(Mem{Base: copyOf(keys.Offset(key * stringBytes))}, present, bytes.AsY())
		return bytes
	}
	pair := func(low, high int) VecVirtual { return w.apply(VINSERTI64X4, U8(1), load(high).AsY(), load(low)) }

	a, b, c, d := pair(0, 2), pair(1, 3), pair(4, 6), pair(5, 7)
	for i, interleave := range []func(...Op){VPUNPCKLQDQ, VPUNPCKHQDQ} {
		low, high := w.apply(interleave, b, a), w.apply(interleave, d, c)
		words[i] = w.apply(VSHUFI64X2, U8(0b10_00_10_00), high, low)
		words[i+2] = w.apply(VSHUFI64X2, U8(0b11_01_11_01), high, low)
	}
	return words
}

// hashLanes returns the XXH64 of keys of n bytes, which is right where n is under 32.
func hashLanes(n VecVirtual, words [4]VecVirtual) VecVirtual {
	w := avx512
	times := func(x VecVirtual, prime int) VecVirtual { return w.apply(VPMULLQ, every64(primes[prime]), x) }
	h, tail := w.apply(VPADDQ, every64(primes[5]), n), words[0]
	mix := func(x VecVirtual, rotate U8) VecVirtual { return w.apply(VPROLQ, rotate, w.apply(w.xor, h, x)) }

	for i, word := range words[:3] {
		whole := w.compare(VPCMPGTQ, every64(uint64(8*i+7)), n)
		round := times(w.apply(VPROLQ, U8(31), times(word, 2)), 1)
		VPADDQ(every64(primes[4]), times(mix(round, 27), 1), whole, h)
		VMOVDQA64(words[i+1], whole, tail)
	}

	half := w.compare(VPTESTMQ, every64(4), n)
	VPADDQ(every64(primes[3]), times(mix(times(w.apply(w.and, every64(1<<32-1), tail), 1), 23), 2), half, h)
	VPSRLQ(U8(32), tail, half, tail)

	left := w.apply(w.and, every64(3), n)
	for i := range 3 {
		next := w.apply(w.and, every64(0xff), w.apply(VPSRLQ, U8(8*i), tail))
		VPMULLQ(every64(primes[1]), mix(times(next, 5), 11), w.compare(VPCMPGTQ, every64(uint64(i)), left), h)
	}

	fold := func(x VecVirtual, shift U8) VecVirtual { return w.apply(w.xor, x, w.apply(VPSRLQ, shift, x)) }
	return fold(times(fold(times(fold(h, 33), 2), 29), 3), 32)
}
