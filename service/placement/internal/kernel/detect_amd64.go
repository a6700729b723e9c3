//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

// detect heeds GODEBUG=cpu.avx512f=off and cpu.avx2=off, as package cpu does.
func detect() []Set {
	switch x := &cpu.X86; {
	case !x.HasAVX2 || !x.HasFMA || !x.HasBMI1 || !x.HasBMI2:
		return []Set{Go}
	case !x.HasAVX512F || !x.HasAVX512BW || !x.HasAVX512DQ || !x.HasAVX512VL:
		return []Set{Go, AVX2}
	}
	return []Set{Go, AVX2, AVX512}
}
