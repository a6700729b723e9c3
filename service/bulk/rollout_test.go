package bulk

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"example.com/berth/registry/topology"
	"example.com/berth/service/keyio"
	"example.com/berth/service/placement"
	"example.com/berth/service/scenario"
)

func shifting(t testing.TB, from, to *placement.Lookup, progress float64) *scenario.Locate {
	t.Helper()
	shift, err := placement.NewShift(from, to, progress)
	if err != nil {
		t.Fatal(err)
	}
	return &scenario.Locate{Side: scenario.Side{Lookup: from}, Shift: shift}
}

// randomSide has some of a few names, in any order. nginx gives the empty key no owner.
func randomSide(t *testing.T, random *rand.Rand) *placement.Lookup {
	names := []string{"a", "b", "c", "d", "=e", `"f"`, strings.Repeat("g", 200)}
	random.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	top := topology.Topology{Algorithm: []string{"hrw", "ring", "nginx-consistent"}[random.IntN(3)]}
	for _, name := range names[:3+random.IntN(5)] {
		top.Nodes = append(top.Nodes, topology.Node{Name: name})
	}
	if top.Algorithm != "nginx-consistent" {
		top.Replicas = 1 + random.IntN(3)
	}
	lookup, err := placement.Compile(top)
	if err != nil {
		t.Fatal(err)
	}
	return lookup
}

func TestResultsFollowARollout(t *testing.T) {
	type routed struct {
		Key   string   `json:"key"`
		Nodes []string `json:"nodes"`
		Also  []string `json:"also,omitempty"`
	}
	random := rand.New(rand.NewPCG(5, 6))
	for trial := range 60 {
		keys := append(strings.Fields(numbered([]int{5000, 50}[min(trial, 1)])), "")
		question := shifting(t, randomSide(t, random), randomSide(t, random), []float64{0.3, 0, 1}[trial%3])
		shift := question.Shift
		width := max(shift.From.Width(), shift.To.Width())
		padded := func(names []string) []string { return append(slices.Clone(names), make([]string, width-len(names))...) }
		var want []routed
		var wantRows [][]string
		for _, key := range keys {
			reads, others := shift.From.Nodes(key), shift.To.Nodes(key)
			if shift.Position(key) < shift.Progress {
				reads, others = others, reads
			}
			also := except(others, reads)
			want = append(want, routed{key, reads, also})
			wantRows = append(wantRows, slices.Concat([]string{key}, padded(reads), []string{""}, padded(also)))
		}

		wantText, _ := json.Marshal(want)
		if got := written(t, Results{Question: question}, listOf(t, keyio.Format{}, keys...)); got != string(wantText) {
			t.Fatalf("trial %d: got\n%.600s\nwant\n%.600s", trial, got, wantText)
		}
		got := written(t, Results{Question: question, TSV: true}, listOf(t, keyio.Format{}, keys...))
		if !slices.EqualFunc(readRows(t, got), wantRows, slices.Equal) {
			t.Fatalf("trial %d: got\n%.600q\nwant\n%.600s", trial, got, fmt.Sprintf("%q", wantRows))
		}
	}
}
