package main

import (
	"context"
	"fmt"

	"example.com/berth/service/placement"
	"example.com/berth/service/preview"
)

// previewRows times what Berth says of all keys at once, under every algorithm.
func previewRows(b *bench) {
	diffRows(b)
	ctx := context.Background()
	for _, algorithm := range placement.Algorithms() {
		for _, n := range []int{b.sized(100), b.sized(1000)} {
			alone := func(what string, answer func(before, after *placement.Lookup)) {
				b.race(row{name: algorithm.Name + ", " + what, detail: count(n) + " nodes", unit: "answer"}, func() (_, _ contestant) {
					before, after := compile(cluster(algorithm.Name, n)), compile(cluster(algorithm.Name, n+1))
					return once("Berth", func() { answer(before, after) }), contestant{}
				})
			}
			alone("diff", func(before, after *placement.Lookup) { must(preview.Compare(ctx, before, after, 1000)) })
			alone("steps", func(before, after *placement.Lookup) { must(preview.Steps(ctx, before, after, 0.01)) })
			alone("balance", func(before, _ *placement.Lookup) { must(preview.Measure(ctx, before)) })
			if algorithm.Limits.Down && (n <= 100 || algorithm.Limits.MaxReplicas > 1 || algorithm.Limits.MaxPoints > 0) { // The others build each loss anew.
				alone("outages", func(before, _ *placement.Lookup) { must(preview.TryOutages(ctx, before, preview.ByNode)) })
			}
		}
	}
	for _, c := range outageCases(b) {
		outageRows(b, c)
	}
}

// diffRows adds one node. The peers' way to preview that is to locate many keys on both sides.
func diffRows(b *bench) {
	defer oneCore()()
	n, keys := b.sized(1000), b.sized(1_000_000)
	against := func(algorithm string, target float64, peer string, build func(n int) func(string) string) {
		r := row{name: algorithm + ", diff without keys", detail: fmt.Sprintf("%s nodes; peer locates %s keys", count(n), count(keys)), unit: "diff", speedup: target, doc: algorithm == "ring"}
		b.race(r, func() (_, _ contestant) {
			before, after := compile(cluster(algorithm, n)), compile(cluster(algorithm, n+1))
			from, to, sample := build(n), build(n+1), shortKeys()
			return once("Berth", func() { must(preview.Compare(context.Background(), before, after, 1000)) }),
				once(peer, func() {
					flows := map[[2]string]int{}
					for i := range keys {
						key := sample[i%len(sample)]
						if was, is := from(key), to(key); was != is {
							flows[[2]string{was, is}]++
						}
					}
				})
		})
	}
	against("hrw", 100, "go-rendezvous", func(n int) func(string) string { return newRendezvous(n).Lookup })
	against("ring", 10, "groupcache", func(n int) func(string) string { return newGroupcache(n).Get })
}
