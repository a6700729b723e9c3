package storetest

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"

	"example.com/berth/registry"
	"example.com/berth/registry/backup"
	"example.com/berth/registry/internal/record"
	"example.com/berth/registry/kv"
)

// formatOne fills a store as the first release would have, with more sets than one commit takes.
func formatOne(t *testing.T, store kv.Store) (sets int) {
	seal := func(key, body string) kv.Entry { return record.Seal(key, []byte(body)) }
	check(t, store.Commit(t.Context(), kv.Txn{Put: []kv.Entry{seal("format", "1"), seal("root", `{"used":true,"floor":0}`)}}))
	for ; sets < kv.MaxParts+3; sets++ {
		name, seven := fmt.Sprint("s", sets), "/7ffffffffffffff8"
		check(t, store.Commit(t.Context(), kv.Txn{Put: []kv.Entry{
			seal("set/"+name, `{"set":"`+name+`","first":7,"active":7,"latest":7,"revision":7,"standing":7,"versions":1,"activations":1}`),
			seal("version/"+name+seven, `{"set":"`+name+`","version":7}`),
			seal("topology/"+name+seven, `{"nodes":[{"name":"a"}]}`),
			seal("activation/"+name+seven, `{"revision":7,"kind":"activate","version":7}`),
		}}))
	}
	return sets
}

// testMigration lets a migration die after each of its commits in turn.
func testMigration(t *testing.T, newStore NewStore) {
	ctx, dead := t.Context(), errors.New("killed")
	for last := 0; ; last++ {
		store := newStore(t)
		sets := formatOne(t, store)
		_, err := registry.Open(ctx, &intercepted{Store: store, before: func(commit int) error {
			if commit > last {
				return dead
			}
			return nil
		}})
		before := dump(t, store)
		equal(t, "sets that a check finds", must(backup.Check(ctx, store, anyVersion))(t).Sets, sets)
		equal(t, "store after the check", dump(t, store), before)

		var starting errgroup.Group
		for range 2 {
			starting.Go(func() error { return record.Migrate(ctx, store) })
		}
		check(t, starting.Wait())
		all, _, _ := open(t, store).Sets(ctx, "", 1000)
		equal(t, "sets that know their oldest version", len(slices.DeleteFunc(all, func(s registry.Set) bool { return s.Oldest != 7 })), sets)
		if err == nil {
			equal(t, "it took several commits", last > 2, true)
			return
		}
		refused(t, err, dead)
	}
}
