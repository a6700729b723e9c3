package main

import (
	"context"
	"fmt"

	"example.com/berth/registry/topology"
	"example.com/berth/service/placement"
	"example.com/berth/service/preview"
)

// previewRows times what Berth says of all keys at once, under every algorithm.
func previewRows(b *bench) {
	diffRows(b)
	ctx := context.Background()
	for _, algorithm := range placement.Algorithms() {
		for _, n := range []int{b.sized(30), b.sized(1000)} {
			alone := func(what string, answer func(before, after *placement.Lookup)) {
				b.race(row{name: algorithm.Name + ", " + what, detail: count(n) + " nodes", unit: "answer"}, func() (_, _ contestant) {
					before, after := compile(cluster(algorithm.Name, n)), compile(cluster(algorithm.Name, n+1))
					return once("Berth", func() { answer(before, after) }), contestant{}
				})
			}
			alone("diff", func(before, after *placement.Lookup) { must(preview.Compare(ctx, before, after, 1000)) })
			alone("steps", func(before, after *placement.Lookup) { must(preview.Steps(ctx, before, after, 0.01)) })
			alone("balance", func(before, _ *placement.Lookup) { must(preview.Measure(ctx, before)) })
			if algorithm.Limits.Down {
				alone("outages", func(before, _ *placement.Lookup) { must(preview.TryOutages(ctx, before, preview.ByNode)) })
			}
		}
	}
	for _, algorithm := range []string{"hrw", "ring"} {
		outageRow(b, cluster(algorithm, b.sized(100), differentWeights, threeReplicas(3)))
	}
}

// outageRow tries the loss of every node, against the diff of one.
func outageRow(b *bench, t topology.Topology) {
	r := row{name: t.Algorithm + ", every outage", detail: count(len(t.Nodes)) + " nodes, weights, 3 replicas", unit: "answer", doc: t.Algorithm == "hrw"}
	b.race(r, func() (_, _ contestant) {
		ctx, lookup := context.Background(), compile(t)
		without := must(lookup.With(0, nodeNames(1)))
		return once("Berth", func() { must(preview.TryOutages(ctx, lookup, preview.ByNode)) }),
			once("the diff of one", func() { must(preview.Compare(ctx, lookup, without, 1000)) })
	})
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
