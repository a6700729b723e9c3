package placement_test

import (
	"strings"
	"testing"

	"example.com/berth/registry/topology"
	"example.com/berth/service/placement"
)

func TestSameIgnoresOnlyAnOrderWithoutEffect(t *testing.T) {
	listed := func(algorithm, names string) topology.Topology {
		top := topology.Topology{Algorithm: algorithm}
		for name := range strings.FieldsSeq(names) {
			name, down := strings.CutSuffix(name, "!")
			top.Nodes = append(top.Nodes, topology.Node{Name: name, Down: down})
		}
		top, err := placement.Normalize(top)
		if err != nil {
			t.Fatal(err)
		}
		return top
	}
	for _, c := range []struct {
		algorithm, a, b string
		want            bool
	}{
		{"hrw", "a b c", "c a b", true},
		{"ring", "a b c!", "c! a b", true},
		{"nginx-consistent", "a b c", "c a b", true},
		{"hrw", "a b c", "c! a b", false},
		{"hrw", "a b c", "a b", false},
		{"modulo", "a b c", "c a b", false},
		{"modulo", "a b c!", "c! a b", false},
		{"haproxy-consistent", "a b c", "c a b", false},
	} {
		if got := placement.Same(listed(c.algorithm, c.a), listed(c.algorithm, c.b)); got != c.want {
			t.Errorf("%s: %q and %q: got %v", c.algorithm, c.a, c.b, got)
		}
	}
}
