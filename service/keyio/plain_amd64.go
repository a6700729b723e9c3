//go:build !purego

package keyio

import "golang.org/x/sys/cpu"

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasPOPCNT

// findMarks is findMarksGo, but needs markSlack spare entries in marks.
func findMarks(marks []uint32, text []byte, start int) int {
	n := 0
	if whole := (len(text) - start) &^ 63; hasAVX2 && whole > 0 {
		n = findMarksAVX2(marks[:whole+markSlack], view(text[:start+whole]), start)
		start += whole
	}
	return n + findMarksGo(marks[n:], text, start)
}

// findMarksAVX2 takes a positive multiple of 64 bytes.
//
//go:noescape
func findMarksAVX2(marks []uint32, text string, start int) int
