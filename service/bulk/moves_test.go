package bulk

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"example.com/berth/service/keyio"
	"example.com/berth/service/placement"
	"example.com/berth/service/scenario"
)

type move struct {
	Key  string   `json:"key"`
	From []string `json:"from"`
	To   []string `json:"to"`
	Copy []string `json:"copy"`
	Drop []string `json:"drop"`
	Size int      `json:"size"`
}

func change(before, after *placement.Lookup) scenario.Change {
	return scenario.Change{Before: scenario.Side{Lookup: before}, After: scenario.Side{Lookup: after}}
}

func except(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}

func TestMovesAgreeWithLocatingEachKey(t *testing.T) {
	const keys = 20_000
	before, after := compile(t, 2, "a", "b", "c", "d", "e", `"f"`), compile(t, 2, "new", `"f"`, "e", "d", "c", "b")
	var text strings.Builder
	var lines, items []move
	for i := range keys {
		key := fmt.Sprintf("\"k\"\t\x1b%d", i)
		if i == 0 {
			key = "first" // A tab in this row could as well start another column.
		}
		fmt.Fprintf(&text, "%s\t%d\n", key, i)
		if from, to := before.Nodes(key), after.Nodes(key); !slices.Equal(from, to) {
			items = append(items, move{Key: key, From: from, To: to})
			lines = append(lines, move{key, from, to, except(to, from), except(from, to), i})
		}
	}

	for _, want := range [][]move{lines, items} {
		moves := Moves{Change: change(before, after), Lines: want[0].Copy != nil}
		var out bytes.Buffer
		counter, err := moves.Count(t.Context(), &out, keyio.NewReader(strings.NewReader(text.String()), keyio.Format{Sizes: true}))
		if err != nil {
			t.Fatal(err)
		}
		array := out.String()
		if moves.Lines {
			array = "[" + strings.ReplaceAll(strings.TrimSuffix(array, "\n"), "\n", ",") + "]"
		}
		var got []move
		if err := json.Unmarshal([]byte(array), &got, json.RejectUnknownMembers(true)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("lines %v: got %d moves, want %d, or they differ: %v\n%.300s", moves.Lines, len(got), len(want), err, array)
		}
		if tally := counter.Diff(0).Keys; tally.Total != keys || tally.BytesTotal != keys*(keys-1)/2 {
			t.Errorf("lines %v: counted %+v", moves.Lines, tally)
		}
	}
}

func TestMovesOfNothing(t *testing.T) {
	lookup := compile(t, 1, "a", "b")
	for _, text := range []string{"", "a\nb\n"} {
		var out bytes.Buffer
		_, err := Moves{Change: change(lookup, lookup)}.Count(t.Context(), &out, stream(text))
		if err != nil || out.String() != "[]" {
			t.Errorf("%q: got %q, %v", text, &out, err)
		}
	}
}
