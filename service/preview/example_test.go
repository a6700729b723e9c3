package preview_test

import (
	"context"
	"fmt"
	"log"

	"example.com/berth/registry/topology"
	"example.com/berth/service/placement"
	"example.com/berth/service/preview"
)

func ExampleCompare() {
	nodes := []topology.Node{{Name: "a"}, {Name: "b"}, {Name: "c"}, {Name: "d"}}
	before, err := placement.Compile(topology.Topology{Nodes: nodes[:3]})
	if err != nil {
		log.Fatal(err)
	}
	after, err := placement.Compile(topology.Topology{Nodes: nodes})
	if err != nil {
		log.Fatal(err)
	}
	diff, err := preview.Compare(context.Background(), before, after, 1)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(diff.Method, diff.Moved, diff.Flows)
	fmt.Println(diff.Within(0.1))
	// Output:
	// analytic 0.25 [{a d 0.0833333333333}]
	// the change moves 25% of the keys, over the move budget of 10%
}
