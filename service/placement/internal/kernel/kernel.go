// Package kernel names the sets of kernels, and finds those that this CPU can run.
// Every set gives the same answers.
package kernel

// A Set is one implementation of all the kernels.
type Set int

// The sets.
const (
	Go Set = iota
	AVX2
	AVX512
	NEON
)

var (
	// Available lists the sets that this build can run on this CPU, slowest first.
	Available = detect()
	// Best is the fastest of them.
	Best = Available[len(Available)-1]
)

func (s Set) String() string { return [...]string{"Go", "AVX2", "AVX-512", "NEON"}[s] }
