package e2e

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/berth/cmd/berth/internal/berthtest"
	"example.com/berth/service/placement"
	"example.com/berth/service/preview"
	"example.com/berth/service/servicetest"
)

// Answers recorded from the real programs survive storage, a restart and the API.
func TestRecordedAnswersThroughTheServer(t *testing.T) {
	type recording struct {
		Topology jsontext.Value `json:"topology"`
		Keys     []string       `json:"keys"`
		Owners   [][]int        `json:"owners"`
		nodes    []string
	}
	paths, _ := filepath.Glob("../../../service/placement/testdata/profiles/*.json")
	if len(paths) == 0 {
		t.Fatal("no recordings")
	}
	dir, recordings := t.TempDir(), make([]recording, len(paths))
	server := berthtest.Start(t, "--data", dir)
	for i, path := range paths {
		r := &recordings[i]
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if err := json.Unmarshal(data, r); err != nil {
			t.Fatal(err)
		}
		for _, node := range server.Store(fmt.Sprint("set", i), string(r.Topology)).Topology.Nodes {
			r.nodes = append(r.nodes, node.Name)
		}
	}
	server.Stop()

	server = berthtest.Start(t, "--data", dir)
	for i, r := range recordings {
		located := servicetest.Decode[locatedNodes](server.Do("POST", fmt.Sprint("/locate?set=set", i), keysBody(t, r.Keys)))
		for k, key := range r.Keys {
			if got, want := located.Results[k].Nodes, r.nodes[r.Owners[k][0]]; !slices.Equal(got, []string{want}) {
				t.Fatalf("%s, key %q: got %v, want %s", paths[i], key, got, want)
			}
		}
	}
}

// What a diff or a balance says without keys agrees with counting keys.
func TestPreviewsUnderEveryAlgorithm(t *testing.T) {
	server := berthtest.Start(t)
	addresses, random := make([]string, 8000), rand.New(rand.NewPCG(1, 2)) // which every algorithm takes
	for i := range addresses {
		addresses[i] = fmt.Sprintf("%d.%d.%d.%d", random.IntN(256), random.IntN(256), random.IntN(256), random.IntN(256))
	}
	keys := keysBody(t, addresses)
	const near = 0.03 // over five standard errors
	for _, algorithm := range placement.Algorithms() {
		set := algorithm.Name
		server.Store(set, `{"algorithm": "`+set+`", "nodes": [{"name": "a"}, {"name": "b"}, {"name": "c"}]}`)
		server.Store(set, `{"algorithm": "`+set+`", "nodes": [{"name": "a"}, {"name": "c"}, {"name": "d"}, {"name": "e"}]}`)
		changes := []string{"to=2", "algorithm=nginx-consistent"}
		if algorithm.Limits.Down {
			changes = append(changes, "exclude=b")
		}
		balance := servicetest.Decode[preview.Balance](server.Get("/balance?set=" + set))
		for _, change := range changes {
			path := "/diff?set=" + set + "&" + change
			predicted := servicetest.Decode[preview.Diff](server.Get(path))
			counted := servicetest.Decode[preview.Diff](server.Do("POST", path, keys))
			if math.Abs(predicted.Moved-counted.Moved) > near || math.Abs(balance.Nodes[0].Keys-counted.Nodes[0].Before) > near {
				t.Errorf("%s: %v moves and a has %v, but by counting %v and %v",
					path, predicted.Moved, balance.Nodes[0].Keys, counted.Moved, counted.Nodes[0].Before)
			}
			if isRing := algorithm.Limits.MaxPoints > 0; isRing && change == "to=2" && predicted.Method != preview.Exact {
				t.Errorf("%s: the method is %s, want exact", path, predicted.Method)
			}
		}
	}
}

func keysBody(t *testing.T, keys []string) string {
	t.Helper()
	body, err := json.Marshal(map[string][]string{"keys": keys})
	if err != nil {
		t.Fatal(err)
	}
	return string(body)
}
