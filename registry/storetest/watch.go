package storetest

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.com/berth/registry"
	"example.com/berth/registry/backup"
	"example.com/berth/registry/kv"
)

// A Recorder is a registry.Watcher that notes each call in a line.
type Recorder struct {
	lines  chan string
	refuse atomic.Bool
	cutOff bool
}

// Watch watches r until the test ends.
func Watch(t *testing.T, r *registry.Registry) *Recorder {
	d := &Recorder{lines: make(chan string, 100)}
	var watching sync.WaitGroup
	watching.Go(func() { r.Watch(t.Context(), d) })
	t.Cleanup(watching.Wait)
	return d
}

// Changed notes "cache 2" or "cache 3 deleted", with the revision.
func (d *Recorder) Changed(_ context.Context, set registry.Set) error {
	switch {
	case d.refuse.Load():
		return errors.New("no room")
	case set.Deleted:
		d.lines <- fmt.Sprintf("%s %d deleted", set.Name, set.Revision)
	default:
		d.lines <- fmt.Sprintf("%s %d", set.Name, set.Revision)
	}
	return nil
}

// CaughtUp notes "caught up".
func (d *Recorder) CaughtUp() {
	d.cutOff = false
	d.lines <- "caught up"
}

// CutOff notes "cut off", once for each outage.
func (d *Recorder) CutOff(error) {
	if !d.cutOff {
		d.lines <- "cut off"
	}
	d.cutOff = true
}

// Expect waits for the next lines, which must be these.
func (d *Recorder) Expect(t *testing.T, lines ...string) {
	t.Helper()
	for _, want := range lines {
		equal(t, "the watcher was told", receive(t, d.lines), want)
	}
}

func testWatchSets(t *testing.T, newStore NewStore) {
	ctx, store := t.Context(), newStore(t)
	r := open(t, store)
	put(t, r, "a", "1", "2")
	recorder := Watch(t, open(t, store))
	recorder.Expect(t, "a 2", "caught up")

	must(r.Put(ctx, "a", draft("not active"), none))(t)
	put(t, r, "b", "1")
	recorder.Expect(t, "b 1")
	must(r.Rollback(ctx, "a", none))(t)
	recorder.Expect(t, "a 3")
	must(r.Delete(ctx, "a", 3))(t)
	recorder.Expect(t, "a 4 deleted")
	put(t, r, "a", "1")
	recorder.Expect(t, "a 5")
}

func testWatchSetsOutage(t *testing.T, newStore NewStore) {
	r := open(t, newStore(t))
	put(t, r, "a", "1")
	put(t, r, "same", "1")
	recorder := Watch(t, r)
	recorder.Expect(t, "a 1", "same 1", "caught up")

	recorder.refuse.Store(true)
	put(t, r, "a", "2")
	recorder.Expect(t, "cut off")
	put(t, r, "a", "3")
	recorder.refuse.Store(false)
	line := receive(t, recorder.lines)
	if line == "a 2" { // read before the last change, and told after it
		recorder.Expect(t, "caught up", "a 3")
		return
	}
	equal(t, "the watcher was told", line, "a 3")
	recorder.Expect(t, "caught up")
}

// testWatchSetsLostStore wipes the store under a watcher, which must keep what it
// has until a restore says otherwise.
func testWatchSetsLostStore(t *testing.T, newStore NewStore) {
	ctx, store := t.Context(), newStore(t)
	r := open(t, store)
	put(t, r, "a", "1")
	saved := save(t, r)
	put(t, r, "later", "1")
	recorder := Watch(t, r)
	recorder.Expect(t, "a 1", "later 1", "caught up")

	check(t, store.Commit(ctx, kv.Txn{Delete: []kv.Range{kv.Prefix("")}}))
	open(t, store) // a server that starts now makes an empty registry
	recorder.Expect(t, "cut off")
	must(backup.Restore(ctx, store, strings.NewReader(saved), anyVersion))(t)
	revision := must(r.Set(ctx, "a"))(t).Revision
	recorder.Expect(t, fmt.Sprint("a ", revision), fmt.Sprint("later ", revision-1, " deleted"), "caught up")
}

func testWait(t *testing.T, newStore NewStore) {
	ctx, r := t.Context(), open(t, newStore(t))
	// outcome gives what each of many waiters gets when the change is made.
	outcome := func(after int64, change func()) string {
		const waiters = 20
		results := make(chan string, waiters)
		for range waiters {
			go func() {
				set, err := r.Wait(ctx, "cache", after, time.Hour)
				results <- fmt.Sprint(set.Revision, errors.Is(err, registry.ErrNoSet))
			}()
		}
		put(t, r, "other", fmt.Sprint(after))
		equal(t, "waiters that left early", len(results), 0)
		change()
		first := receive(t, results)
		for range waiters - 1 {
			equal(t, "another waiter", receive(t, results), first)
		}
		return first
	}
	equal(t, "making", outcome(0, func() { put(t, r, "cache", "a") }), "1 false")
	equal(t, "activating", outcome(1, func() { put(t, r, "cache", "b") }), "2 false")

	equal(t, "behind", must(r.Wait(ctx, "cache", 1, time.Hour))(t).Revision, 2)
	equal(t, "ahead", must(r.Wait(ctx, "cache", 9, time.Hour))(t).Revision, 2)
	equal(t, "time up", must(r.Wait(ctx, "cache", 2, time.Millisecond))(t).Revision, 2)
	leaving, cancel := context.WithTimeout(ctx, 20*time.Millisecond)
	defer cancel()
	refused(t, errOf(r.Wait(leaving, "cache", 2, time.Hour)), context.DeadlineExceeded)

	equal(t, "deleting", outcome(2, func() { must(r.Delete(ctx, "cache", 2))(t) }), "0 true")
	equal(t, "making again", outcome(0, func() { put(t, r, "cache", "a") }), "4 false")
}
