//go:build !purego

#include "textflag.h"

#define out   DI
#define bytes SI
#define end   DX
#define at    CX
#define found AX
#define count BX
#define slot  R8
#define temp  R9

#define two       Y10
#define space     Y11
#define backslash Y12
#define del       Y13
#define c2        Y14

#define FILL(value, x, y) \
	MOVL         $value, temp \
	VMOVD        temp, x      \
	VPBROADCASTB x, y

// CLASSIFY sets a bit of mask for each of 32 bytes that is not plain. A byte
// is a control character or a quote if, XOR 2, it is at most a space.
#define CLASSIFY(offset, mask) \
	VMOVDQU   offset(bytes)(at*1), Y0 \
	VPXOR     two, Y0, Y1            \
	VPMINUB   space, Y1, Y2          \
	VPCMPEQB  Y1, Y2, Y1             \
	VPCMPEQB  backslash, Y0, Y2      \
	VPCMPEQB  del, Y0, Y3            \
	VPCMPEQB  c2, Y0, Y0             \
	VPOR      Y1, Y2, Y1             \
	VPOR      Y0, Y3, Y0             \
	VPOR      Y0, Y1, Y0             \
	VPMOVMSKB Y0, mask

// EMIT writes the lowest bit found as a mark, or rubbish if none is left.
#define EMIT(offset) \
	TZCNTQ found, temp \
	BLSRQ  found, found \
	ADDL   at, temp    \
	MOVL   temp, offset(slot)

// func findMarksAVX2(marks []uint32, text string, start int) int
TEXT ·findMarksAVX2(SB), NOSPLIT, $0-56
	MOVQ marks_base+0(FP), out
	MOVQ text_base+24(FP), bytes
	MOVQ text_len+32(FP), end
	MOVQ start+40(FP), at
	FILL(0x02, X10, two)
	FILL(0x20, X11, space)
	FILL(0x5C, X12, backslash)
	FILL(0x7F, X13, del)
	FILL(0xC2, X14, c2)

block:
	CLASSIFY(0, found)
	CLASSIFY(32, temp)
	SHLQ    $32, temp
	ORQ     temp, found
	POPCNTQ found, count
	MOVQ    out, slot
	LEAQ    (out)(count*4), out

	// Eight marks at a time, however many there are, so that the branch
	// nearly always goes the same way.
eight:
	EMIT(0)
	EMIT(4)
	EMIT(8)
	EMIT(12)
	EMIT(16)
	EMIT(20)
	EMIT(24)
	EMIT(28)
	ADDQ  $32, slot
	TESTQ found, found
	JNZ   eight

	ADDQ $64, at
	CMPQ at, end
	JB   block

	VZEROUPPER
	SUBQ marks_base+0(FP), out
	SHRQ $2, out
	MOVQ out, ret+48(FP)
	RET
