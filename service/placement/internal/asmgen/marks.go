package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// findMarks writes keyio's search for the bytes of a text that are not plain.
func findMarks() {
	TEXT("findMarksAVX2", NOSPLIT, "func(marks []uint32, text string, start int) int")
	first, text := Load(Param("marks").Base(), GP64()), Load(Param("text").Base(), GP64())
	end, at := Load(Param("text").Len(), GP64()), Load(Param("start"), GP64()).(reg.GPVirtual)
	classify, out := newByteClassifier(), GP64()
	MOVQ(first, out)

	Label("block")
	found, high := classify(Mem{Base: text, Index: at, Scale: 1}), classify(Mem{Base: text, Index: at, Scale: 1, Disp: 32})
	count, slot := GP64(), GP64()
	SHLQ(U8(32), high)
	ORQ(high, found)
	POPCNTQ(found, count)
	MOVQ(out, slot)
	LEAQ(Mem{Base: out, Index: count, Scale: 4}, out)

	// Eight marks at a time, with rubbish after the last, so that the branch nearly always goes
	// the same way.
	Label("eight")
	for i := range 8 {
		mark := GP64()
		TZCNTQ(found, mark)
		BLSRQ(found, found)
		ADDL(at.As32(), mark.As32())
		MOVL(mark.As32(), Mem{Base: slot, Disp: 4 * i})
	}
	ADDQ(U8(32), slot)
	TESTQ(found, found)
	JNZ(LabelRef("eight"))

	ADDQ(U8(64), at)
	CMPQ(at, end)
	JB(LabelRef("block"))

	VZEROUPPER()
	SUBQ(first, out)
	SHRQ(U8(2), out)
	Store(out, ReturnIndex(0))
	RET()
}

// newByteClassifier loads its constants, and returns a function that sets a bit for each of 32
// bytes that is not plain.
func newByteClassifier() func(Mem) reg.GPVirtual {
	filled := func(value byte) reg.VecVirtual {
		word, vector := GP32(), YMM()
		MOVL(U32(value), word)
		VMOVD(word, vector.AsX())
		VPBROADCASTB(vector.AsX(), vector)
		return vector
	}
	two, space := filled(2), filled(' ')
	others := []reg.VecVirtual{filled('\\'), filled(0x7F), filled(0xC2)}
	return func(from Mem) reg.GPVirtual {
		bytes, hits, next, mask := YMM(), YMM(), YMM(), GP64()
		VMOVDQU(from, bytes)
		// A byte is a control character or a quote if, XOR 2, it is at most a space.
		VPXOR(two, bytes, hits)
		VPMINUB(space, hits, next)
		VPCMPEQB(next, hits, hits)
		for _, other := range others {
			VPCMPEQB(other, bytes, next)
			VPOR(next, hits, hits)
		}
		VPMOVMSKB(hits, mask.As32())
		return mask
	}
}
