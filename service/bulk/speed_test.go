package bulk

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"example.com/berth/service/keyio"
)

const benchKeys = 1000

// variedKeys returns many lists of keys of about 25 bytes, so that the CPU cannot
// learn their lengths.
func variedKeys(suffix string) [][]string {
	random := rand.New(rand.NewPCG(1, 2))
	prefixes := []string{"user:", "session:eu:", "cart:", "/images/thumbs/", "feed:home:page:"}
	lists := make([][]string, 32)
	for i := range lists {
		for range benchKeys {
			lists[i] = append(lists[i], fmt.Sprint(prefixes[random.IntN(len(prefixes))], random.Uint64()>>random.IntN(40), suffix))
		}
	}
	return lists
}

func BenchmarkResults(b *testing.B) {
	names := strings.Fields(strings.ReplaceAll(numbered(100), "key:", "cache-"))
	for _, test := range []struct {
		name, suffix string
		results      Results
	}{
		{"json", "", Results{Question: ask(compile(b, 1, names...), nil)}},
		{"json-unicode", "é中", Results{Question: ask(compile(b, 1, names...), nil)}},
		{"json-replicas", "", Results{Question: ask(compile(b, 3, names...), nil)}},
		{"json-rollout", "", Results{Question: shifting(b, compile(b, 1, names[:80]...), compile(b, 1, names...), 0.5)}},
		{"json-rollout-replicas", "", Results{Question: shifting(b, compile(b, 3, names[:80]...), compile(b, 3, names...), 0.5)}},
		{"tsv", "", Results{Question: ask(compile(b, 1, names...), nil), TSV: true}},
	} {
		b.Run(test.name, func(b *testing.B) {
			var lists []*keyio.List
			for _, keys := range variedKeys(test.suffix) {
				lists = append(lists, listOf(b, keyio.Format{}, keys...))
			}
			for i := 0; b.Loop(); i++ {
				list := *lists[i%len(lists)]
				if err := test.results.Write(b.Context(), io.Discard, &list); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
