package main

import (
	"context"
	"fmt"

	"example.com/berth/registry/topology"
	"example.com/berth/service/placement"
	"example.com/berth/service/preview"
)

// usualBatch is the batch of every row that names no other.
const usualBatch = 1000

// A shape is one way to call a lookup.
type shape struct {
	batch int
	long  bool
}

var (
	usual  = shape{batch: usualBatch}
	lone   = shape{batch: 1}
	shapes = []shape{lone, {batch: 100}, usual, {batch: keyCount}, {batch: usualBatch, long: true}}
)

func (s shape) keys() []string {
	if s.long {
		return longKeys()
	}
	return shortKeys()
}

func (s shape) row(name string, nodes int) row {
	r := row{name: name, detail: fmt.Sprintf("%s nodes, batch %s", count(nodes), count(s.batch)), unit: "key"}
	if s.long {
		r.detail += ", long keys"
	}
	return r
}

func (s shape) berth(t topology.Topology) contestant { return locating(compile(t), s.keys(), s.batch) }

// Targets, by the kernels in use and then by the number of nodes.
var (
	equalTargets    = map[string]map[int]float64{"AVX-512": {100: 20, 1000: 30}, "AVX2": {100: 12, 1000: 12}, "Go": {100: 1, 1000: 1}}
	weightedTargets = map[string]map[int]float64{"AVX-512": {100: 50, 1000: 120}, "AVX2": {100: 30, 1000: 30}}
	loneTargets     = map[int]float64{10: 2, 100: 6, 1000: 10}
)

func hrwRows(b *bench) {
	defer oneCore()()
	for _, s := range shapes {
		for _, n := range b.nodeCounts() {
			r := s.row("hrw, equal weights", n)
			switch s {
			case usual:
				r.speedup = equalTargets[placement.Kernels()][n]
			case lone:
				r.speedup = loneTargets[n]
			}
			b.race(r, func() (_, _ contestant) { return s.berth(cluster("hrw", n)), goRendezvous(n, s.keys()) })
		}
	}
	weighted := func(name string, s shape, weigh func(*topology.Topology), targets map[int]float64) {
		for _, n := range b.nodeCounts() {
			r, t := s.row(name, n), cluster("hrw", n, weigh)
			r.speedup = targets[n]
			b.race(r, func() (_, _ contestant) { return s.berth(t), textbook(t, s.keys()) })
		}
	}
	weighted("hrw, all weights different", lone, differentWeights, nil)
	weighted("hrw, all weights different", usual, differentWeights, weightedTargets[placement.Kernels()])
	weighted("hrw, three weights", usual, threeWeights, nil)
}

func ringRows(b *bench) {
	defer oneCore()()
	against := func(peer func(int, []string) contestant, s shape, n int, target float64) {
		r := s.row("ring, 160 points", n)
		if s == usual && n <= 1000 {
			r.speedup = target
		}
		b.race(r, func() (_, _ contestant) { return s.berth(cluster("ring", n)), peer(n, s.keys()) })
	}
	for _, s := range shapes {
		for _, n := range b.nodeCounts() {
			against(groupcache, s, n, 10)
		}
	}
	for _, n := range b.nodeCounts() {
		if n <= 1000 { // past that, its table has too few partitions
			against(buraksezer, usual, n, 2)
		}
	}
}

// againstOneOwner times replicas against Berth's own cost for one owner on the same nodes.
func (b *bench) againstOneOwner(r row, s shape, t topology.Topology) {
	b.race(r, func() (berth, peer contestant) {
		berth = s.berth(t)
		t.Replicas = 1
		return berth, contestant{"one owner", s.berth(t).run}
	})
}

func replicaRows(b *bench) {
	defer oneCore()()
	for _, algorithm := range []string{"hrw", "ring"} {
		for _, n := range b.nodeCounts() {
			r := usual.row(algorithm+", 3 replicas, 3 zones", n)
			r.atMost = 4
			b.againstOneOwner(r, usual, cluster(algorithm, n, threeReplicas(3)))
		}
	}
}

// diffRows adds one node. The peers' way to preview that is to locate many keys on both sides.
func diffRows(b *bench) {
	defer oneCore()()
	n, keys := b.sized(1000), b.sized(1_000_000)
	against := func(algorithm string, target float64, peer string, build func(n int) func(string) string) {
		r := row{name: algorithm + ", diff without keys", detail: fmt.Sprintf("%s nodes; peer locates %s keys", count(n), count(keys)), unit: "diff", speedup: target}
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
