package placement_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/berth/registry/topology"
	"example.com/berth/service/placement"
)

func compile(t testing.TB, top topology.Topology) *placement.Lookup {
	t.Helper()
	lookup, err := placement.Compile(top)
	if err != nil {
		t.Fatal(err)
	}
	return lookup
}

func locate(lookup *placement.Lookup, keys []string) [][]int32 {
	owners := make([]int32, len(keys)*lookup.Width())
	lookup.Locate(owners, keys)
	return slices.Collect(slices.Chunk(owners, lookup.Width()))
}

// If a vector fails, the code is wrong: these files never change.
func TestVectors(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*/*.json")
	if len(paths) == 0 {
		t.Fatal("no vectors")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			data, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			var vector struct {
				Topology jsontext.Value `json:"topology"`
				Keys     []string       `json:"keys"`
				Owners   [][]int32      `json:"owners"`
			}
			if err := json.Unmarshal(data, &vector); err != nil || len(vector.Keys) == 0 {
				t.Fatalf("%d keys, error %v", len(vector.Keys), err)
			}
			top, err := topology.Parse(vector.Topology)
			if err != nil {
				t.Fatal(err)
			}
			lookup := compile(t, top)
			for i, got := range locate(lookup, vector.Keys) {
				key, want := vector.Keys[i], vector.Owners[i]
				if !slices.Equal(got, want) || lookup.Owner(key) != int(want[0]) {
					t.Fatalf("key %q: owners %v, first %d, want %v", key, got, lookup.Owner(key), want)
				}
			}
		})
	}
}
