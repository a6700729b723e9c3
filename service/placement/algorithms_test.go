package placement_test

import (
	"fmt"
	"testing"

	"example.com/berth/service/placement"
)

func TestAlgorithmsAreTheCallersOwn(t *testing.T) {
	want := fmt.Sprint(placement.Algorithms())
	for _, algorithm := range placement.Algorithms() {
		for _, option := range algorithm.Options {
			clear(option.Choices)
		}
		clear(algorithm.Options)
	}
	if got := fmt.Sprint(placement.Algorithms()); got != want {
		t.Errorf("changing the result changed the table to\n%s", got)
	}
}
