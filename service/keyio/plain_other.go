//go:build !amd64 || purego

package keyio

const hasAVX2 = false

func findMarks(marks []uint32, text []byte, start int) int { return findMarksGo(marks, text, start) }
