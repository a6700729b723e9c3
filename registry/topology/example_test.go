package topology_test

import (
	"fmt"

	"example.com/berth/registry/topology"
)

func ExampleParse() {
	_, err := topology.Parse([]byte(`{"nodes": [{"name": "cache-a", "weight": "2"}]}`))
	fmt.Println(err)
	// Output: node "cache-a": "weight" must be a number, without quotes
}
