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
			if algorithm.Limits.Down && (n <= 100 || algorithm.Limits.MaxReplicas > 1) { // The others build each loss anew.
				alone("outages", func(before, _ *placement.Lookup) { must(preview.TryOutages(ctx, before, preview.ByNode)) })
			}
		}
	}
	n := b.sized(1000)
	outageRows(b, "hrw", "one owner", cluster("hrw", n), false)
	outageRows(b, "twemproxy-ketama", "one owner", cluster("twemproxy-ketama", b.sized(100)), true)
	for _, algorithm := range []string{"hrw", "ring"} {
		for _, zones := range []int{0, 3, 5} {
			t := cluster(algorithm, n, threeWeights, threeReplicas(zones))
			outageRows(b, algorithm, fmt.Sprintf("3 replicas, %d zones", zones), t, algorithm == "hrw" && zones == 3)
		}
	}
}

// outageRows tries the loss of every node, over all keys and on given ones, against a balance.
func outageRows(b *bench, name, detail string, t topology.Topology, doc bool) {
	ctx := context.Background()
	r := row{name: name + ", outages", detail: count(len(t.Nodes)) + " nodes, " + detail, unit: "answer", atMost: 3, doc: doc}
	b.race(r, func() (_, _ contestant) {
		lookup := compile(t)
		return once("Berth", func() { must(preview.TryOutages(ctx, lookup, preview.ByNode)) }),
			once("a balance", func() { must(preview.Measure(ctx, lookup)) })
	})
	r.name, r.doc = r.name+" on keys", false
	b.race(r, func() (_, _ contestant) {
		lookup, keys := compile(t), shortKeys()[:b.sized(keyCount)]
		return once("Berth", func() {
				counter := must(preview.NewOutageCounter(lookup, preview.ByNode))
				check(counter.Add(ctx, keys, nil))
				must(counter.Report(ctx))
			}), once("a balance", func() {
				counter := preview.NewCounter(lookup, lookup)
				counter.Add(keys, nil, nil)
				counter.Balance()
			})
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
