package storetest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"example.com/berth/registry/kv"
)

func entries(pairs ...string) (list []kv.Entry) {
	for pair := range slices.Chunk(pairs, 2) {
		list = append(list, kv.Entry{Key: pair[0], Value: []byte(pair[1])})
	}
	return list
}

func testRanges(t *testing.T, newStore NewStore) {
	ctx, store := t.Context(), newStore(t)
	check(t, store.Commit(ctx, kv.Txn{Put: entries("b/2", "\x00\xff", "a", "1", "b/1", "@", "b", "=", "b0", "5")}))
	equal(t, "ranges",
		must(store.Read(ctx,
			kv.Key("b"), kv.Key("c"), kv.Prefix("b/"),
			kv.Range{From: "a", To: "b/2"}, kv.Range{From: "b", To: "z", Limit: 2},
			kv.Range{From: "b", To: "b"}, kv.Range{From: "z", To: "a"},
		))(t),
		[][]kv.Entry{
			entries("b", "="), nil, entries("b/1", "@", "b/2", "\x00\xff"),
			entries("a", "1", "b", "=", "b/1", "@"), entries("b", "=", "b/1", "@"),
			nil, nil,
		})

	dump(t, store)[0].Value[0] = 'x' // a value is the reader's own
	check(t, store.Commit(ctx, kv.Txn{Delete: []kv.Range{kv.Prefix("b/"), kv.Key("none"), {From: "a0", To: "b"}}, Put: entries("b", "new")}))
	equal(t, "after a deletion", dump(t, store), entries("a", "1", "b", "new", "b0", "5"))
}

func testConditions(t *testing.T, newStore NewStore) {
	ctx, store := t.Context(), newStore(t)
	check(t, store.Commit(ctx, kv.Txn{If: []kv.Entry{{Key: "a"}}, Put: entries("a", "1", "b", "2")}))
	for _, conditions := range [][]kv.Entry{{{Key: "a"}}, entries("a", "2"), entries("c", "1"), entries("a", "1", "b", "22")} {
		err := store.Commit(ctx, kv.Txn{If: conditions, Delete: []kv.Range{kv.Prefix("a")}, Put: entries("c", "3")})
		refused(t, err, kv.ErrConflict)
	}
	equal(t, "after conflicts", dump(t, store), entries("a", "1", "b", "2"))

	ended, cancel := context.WithCancel(ctx)
	cancel()
	refused(t, store.Commit(ended, kv.Txn{Put: entries("c", "3")}), context.Canceled)
	refused(t, errOf(store.Read(ended, kv.Key("a"))), context.Canceled)
}

// testSnapshots has writers count up two keys together.
func testSnapshots(t *testing.T, newStore NewStore) {
	ctx, store := t.Context(), newStore(t)
	const writers, each = 4, 10
	check(t, store.Commit(ctx, kv.Txn{Put: entries("a", "+", "z", "+")}))
	var group sync.WaitGroup
	for range writers {
		group.Go(func() {
			for done := 0; done < each; {
				found, err := store.Read(ctx, kv.Key("a"), kv.Key("z"))
				if err != nil || !bytes.Equal(found[0][0].Value, found[1][0].Value) {
					t.Errorf("read %q, %v; want two equal values", found, err)
					return
				}
				next := string(found[0][0].Value) + "+"
				if err := store.Commit(ctx, kv.Txn{If: found[0], Put: entries("a", next, "z", next)}); err == nil {
					done++
				} else if !errors.Is(err, kv.ErrConflict) {
					t.Error(err)
					return
				}
			}
		})
	}
	group.Wait()
	equal(t, "count", len(dump(t, store)[0].Value), 1+writers*each)
}

// testLargestCommit takes a transaction to each of its limits.
func testLargestCommit(t *testing.T, newStore NewStore) {
	ctx, store := t.Context(), newStore(t)
	noise := make([]byte, kv.MaxValue)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // it never fails

	deleting := kv.Txn{Put: []kv.Entry{{Key: "largest", Value: noise}}}
	putting := kv.Txn{Put: []kv.Entry{{Key: "large", Value: noise[:kv.BatchBytes+1]}}}
	for i := range kv.MaxParts - 1 {
		deleting.Delete = append(deleting.Delete, kv.Prefix(fmt.Sprintf("none/%02d", i)))
		size := kv.BatchBytes / (kv.MaxParts - 1)
		putting.Put = append(putting.Put, kv.Entry{Key: fmt.Sprintf("small/%02d", i), Value: noise[i : i+size]})
	}
	putting.Put[1].Value = noise[:2*kv.BatchBytes]
	check(t, store.Commit(ctx, deleting))
	check(t, store.Commit(ctx, putting))
	want := slices.Insert(putting.Put, 1, deleting.Put...)
	if !slices.EqualFunc(dump(t, store), want, func(a, b kv.Entry) bool { return a.Key == b.Key && bytes.Equal(a.Value, b.Value) }) {
		t.Fatal("large values came back changed")
	}

	check(t, store.Commit(ctx, kv.Txn{Delete: []kv.Range{kv.Prefix("")}}))
	refused(t, store.Commit(ctx, kv.Txn{If: entries("a", "1"), Put: putting.Put[:1]}), kv.ErrConflict)
	equal(t, "entries left", len(dump(t, store)), 0)
}

func testWatch(t *testing.T, newStore NewStore) {
	ctx, store := t.Context(), newStore(t)
	check(t, store.Commit(ctx, kv.Txn{Put: entries("before", "1")}))
	calls, ended, enough := make(chan []string), make(chan error, 1), errors.New("enough")
	go func() {
		ended <- store.Watch(ctx, func(keys []string) error {
			calls <- keys
			if slices.Contains(keys, "last") {
				return enough
			}
			return nil
		})
	}()
	equal(t, "keys of the first call", len(receive(t, calls)), 0)

	// Nobody takes the calls during these commits.
	check(t, store.Commit(ctx, kv.Txn{Put: entries("a", "1", "b", "2")}))
	check(t, store.Commit(ctx, kv.Txn{Delete: []kv.Range{kv.Prefix("before")}}))
	refused(t, store.Commit(ctx, kv.Txn{If: entries("a", "0"), Put: entries("refused", "1")}), kv.ErrConflict)
	check(t, store.Commit(ctx, kv.Txn{Put: entries("last", "3")}))
	var keys []string
	for !slices.Contains(keys, "last") {
		call := receive(t, calls)
		equal(t, "a later call has keys", len(call) > 0, true)
		keys = append(keys, call...)
	}
	equal(t, "keys", slices.Sorted(slices.Values(keys)), []string{"a", "b", "last"})
	refused(t, receive(t, ended), enough)

	short, cancel := context.WithCancel(ctx)
	refused(t, store.Watch(short, func([]string) error { cancel(); return nil }), context.Canceled)
}
