// Package kerneltest forces each set of kernels in turn.
package kerneltest

import (
	"testing"

	"example.com/berth/service/placement/internal/kernel"
)

// Each runs a subtest for every set, and skips aloud those that cannot run here.
func Each(t *testing.T, test func(*testing.T, kernel.Set)) {
	for set := range kernel.AVX512 + 1 {
		t.Run(set.String(), func(t *testing.T) {
			if set > kernel.Best {
				t.Skipf("this CPU or build cannot run the %v kernels", set)
			}
			test(t, set)
		})
	}
}
