package placement_test

import (
	"fmt"
	"log"

	"example.com/berth/registry/topology"
	"example.com/berth/service/placement"
)

func Example() {
	lookup, err := placement.Compile(topology.Topology{
		Replicas: 2,
		Nodes:    []topology.Node{{Name: "cache-a"}, {Name: "cache-b"}, {Name: "cache-c", Weight: new(2.0)}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(lookup.Nodes("user:42"))
	// Output: [cache-b cache-a]
}

func ExampleLookup_Locate() {
	lookup, err := placement.Compile(topology.Topology{Nodes: []topology.Node{{Name: "cache-a"}, {Name: "cache-b"}}})
	if err != nil {
		log.Fatal(err)
	}
	keys := []string{"user:41", "user:42", "user:43"}
	owners := make([]int32, len(keys)*lookup.Width())
	lookup.Locate(owners, keys)
	fmt.Println(lookup.Names(owners))
	// Output: [cache-b cache-b cache-a]
}
