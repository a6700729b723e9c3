package main

import (
	"context"
	"fmt"
	"os"

	"example.com/berth/registry"
	"example.com/berth/registry/boltstore"
	"example.com/berth/service/placement"
)

// storeRows shows whether a long history slows a set's next version. Every write is synced.
func storeRows(b *bench) {
	var undo []func() error
	defer func() {
		for _, step := range undo {
			check(step())
		}
	}()
	storing := func(name string, history int) contestant {
		dir := must(os.MkdirTemp("", "berth-bench"))
		r := must(registry.Open(context.Background(), must(boltstore.Open(dir))))
		undo = append(undo, r.Close, func() error { return os.RemoveAll(dir) })

		t, versions := must(placement.Normalize(cluster("hrw", 100))), 0
		checksum := compile(t).Checksum()
		put := func() {
			versions++
			t.Nodes[0].Address = fmt.Sprintf("host-%d.test", versions) // or nothing would be stored
			must(r.Put(context.Background(), "cache", registry.Draft{Topology: t, Checksum: checksum, Activate: true}, registry.WriteOptions{}))
		}
		for range history {
			put()
		}
		return once(name, put)
	}

	versions := b.sized(10_000)
	r := row{name: "store a version", detail: fmt.Sprintf("100 nodes, after %s versions", count(versions)), unit: "version"}
	b.race(r, func() (_, _ contestant) { return storing("Berth", versions), storing("a new set", 0) })
}
