package main

import (
	"fmt"
	"runtime"
	"testing"
)

// otherRows times library calls that have no target of their own, and measures memory.
func otherRows(b *bench) {
	defer oneCore()()
	n := b.sized(1000)
	for _, algorithm := range []string{"hrw", "ring"} {
		b.againstOneOwner(usual.row(algorithm+", 3 replicas, no zones", n), usual, cluster(algorithm, n, threeReplicas(0)))
		b.againstOneOwner(usual.row(algorithm+", 3 replicas, many zones", n), usual, cluster(algorithm, n, threeReplicas(max(4, n/10))))
		b.againstOneOwner(usual.row(algorithm+", weights, 3 replicas", n), usual, cluster(algorithm, n, differentWeights, threeReplicas(3)))
		b.againstOneOwner(lone.row(algorithm+", weights, 3 replicas", n), lone, cluster(algorithm, n, differentWeights, threeReplicas(3)))
		excludeRow(b, algorithm, n)
		allocationRow(b, algorithm, n)
	}

	large := b.sized(10_000)
	b.race(row{name: "ring, compile", detail: count(large) + " nodes, 160 points", unit: "ring", doc: true}, func() (_, _ contestant) {
		t := cluster("ring", large)
		return once("Berth", func() { compile(t) }), once("groupcache", func() { newGroupcache(large) })
	})
	b.figure(row{name: "ring, memory", detail: count(large) + " nodes, 160 points", unit: "B/point", doc: true, atMost: 16}, func() float64 {
		t := cluster("ring", large)
		before := heapInUse()
		lookup := compile(t)
		held := heapInUse() - before
		runtime.KeepAlive(lookup)
		runtime.KeepAlive(t)
		return held / float64(large*ringPoints)
	})
}

// excludeRow pays for a new view of the topology with every batch, as a request does.
func excludeRow(b *bench, algorithm string, n int) {
	r := usual.row(algorithm+", exclude one node", n)
	if algorithm == "ring" {
		r.atMost = 1.5
	}
	b.race(r, func() (_, _ contestant) {
		lookup, excluded := compile(cluster(algorithm, n)), nodeNames(1)
		next, owners := windows(shortKeys(), usualBatch), make([]int32, usualBatch)
		return contestant{run: func() int {
			must(lookup.With(0, excluded)).Locate(owners, next())
			return usualBatch
		}}, contestant{"no exclude", usual.berth(lookup.Topology()).run}
	})
}

func allocationRow(b *bench, algorithm string, n int) {
	r := row{name: algorithm + ", allocations", detail: fmt.Sprintf("%s nodes, weights, 3 replicas", count(n)), unit: "a batch"}
	b.figure(r, func() float64 {
		berth := usual.berth(cluster(algorithm, n, differentWeights, threeReplicas(3)))
		return testing.AllocsPerRun(20, func() { berth.run() })
	})
}

func heapInUse() float64 {
	runtime.GC()
	runtime.GC() // pools let go only at the second
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
