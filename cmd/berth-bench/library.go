package main

import (
	"fmt"

	"example.com/berth/registry/topology"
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

func hrwRows(b *bench) {
	defer oneCore()()
	for _, s := range shapes {
		for _, n := range b.nodeCounts() {
			r := s.row("hrw, equal weights", n)
			r.doc, r.speedup = n == 100 && (s == lone || s.batch == usualBatch) || n == 1000 && s == usual, 2
			b.race(r, func() (_, _ contestant) { return s.berth(cluster("hrw", n)), goRendezvous(n, s.keys()) })
		}
	}
	weighted := func(name string, s shape, weigh func(*topology.Topology), documented int) {
		for _, n := range b.nodeCounts() {
			r, t := s.row(name, n), cluster("hrw", n, weigh)
			r.doc, r.speedup = n == documented, 2
			b.race(r, func() (_, _ contestant) { return s.berth(t), textbook(t, s.keys()) })
		}
	}
	weighted("hrw, all weights different", lone, differentWeights, 0)
	weighted("hrw, all weights different", usual, differentWeights, 100)
	weighted("hrw, three weights", usual, threeWeights, 0)
}

func ringRows(b *bench) {
	defer oneCore()()
	against := func(peer func(int, []string) contestant, s shape, n int, doc bool) {
		r := s.row("ring, 160 points", n)
		r.doc, r.speedup = doc, 2
		b.race(r, func() (_, _ contestant) { return s.berth(cluster("ring", n)), peer(n, s.keys()) })
	}
	for _, s := range shapes {
		for _, n := range b.nodeCounts() {
			against(groupcache, s, n, s == usual && n == 1000)
		}
	}
	for _, n := range b.nodeCounts() {
		if n <= 1000 { // past that, its table has too few partitions
			against(buraksezer, usual, n, false)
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
			r.doc, r.atMost = n == 100, map[string]float64{"hrw": 4, "ring": 2.5}[algorithm]
			b.againstOneOwner(r, usual, cluster(algorithm, n, threeReplicas(3)))
		}
	}
}
