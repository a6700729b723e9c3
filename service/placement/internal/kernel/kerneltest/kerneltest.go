// Package kerneltest forces each set of kernels in turn.
package kerneltest

import (
	"slices"
	"testing"

	"example.com/berth/service/placement/internal/kernel"
)

// Each runs a subtest for every set, and skips aloud those that cannot run here.
func Each(t *testing.T, test func(*testing.T, kernel.Set)) {
	for set := range kernel.NEON + 1 {
		t.Run(set.String(), func(t *testing.T) {
			if !slices.Contains(kernel.Available, set) {
				t.Skipf("this CPU or build cannot run the %v kernels", set)
			}
			test(t, set)
		})
	}
}
