package follow_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"example.com/berth/api"
	"example.com/berth/service/follow"
	"example.com/berth/service/servicetest"
)

// The second table follows from the first, so only the stored one gives the server's owners.
func TestFollowsAndSavesAStoredTable(t *testing.T) {
	server := servicetest.Start(t)
	const nodes = `{"algorithm": "partitioned", "replicas": 2, "nodes": [{"name": "a"}, {"name": "b", "down": true}, {"name": "c"}%s]}`
	server.Apply("kv", fmt.Sprintf(nodes, ""))
	server.Apply("kv", fmt.Sprintf(nodes, `, {"name": "d"}`))
	want, file := servicetest.Decode[api.PartitionList](server.Get("/partitions?set=kv")), filepath.Join(t.TempDir(), "kv.json")
	for _, url := range []string{server.URL, newBalancer(t, badGateway).URL} {
		f, err := follow.Start(t.Context(), follow.Config{Server: url, Set: "kv", File: file})
		if err != nil {
			t.Fatal(err)
		}
		f.Close()
		for i := range 200 {
			key := fmt.Sprint("user:", i)
			if got, row := f.Current().Nodes(key), want.Partitions[f.Current().Partition(key)]; !slices.Equal(got, row.Nodes) {
				t.Fatalf("%q is on %v, want %+v", key, got, row)
			}
		}
	}
}
