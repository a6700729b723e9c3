// Package kernel names the sets of kernels, and finds the fastest that this CPU can run.
// Every set gives the same answers.
package kernel

// A Set is one implementation of all the kernels. A CPU that runs one runs the lower ones too.
type Set int

// The sets, slowest first.
const (
	Go Set = iota
	AVX2
	AVX512
)

// Best is the fastest set that this build can run on this CPU.
var Best = detect()

func (s Set) String() string { return [...]string{"Go", "AVX2", "AVX-512"}[s] }
