package registry

import (
	"context"
	"slices"

	"example.com/berth/registry/internal/record"
	"example.com/berth/registry/kv"
)

// Pruned is the outcome of Prune.
type Pruned struct {
	Set         Set // as Prune left it
	Versions    int // how many were removed
	Activations int
	Kept        int // how many versions are left
}

// needs reports whether a version is one that is never pruned.
func (s Set) needs(version int64) bool { return version != 0 && slices.Contains(s.needed(), version) }

// needed returns those versions, among zeros.
func (s Set) needed() []int64 {
	return []int64{s.Latest, s.Active, s.Previous, s.Rollout.From, s.Rollout.To}
}

// Prune removes all but a set's newest keep versions, in one commit, and the history
// from before those. It spares the versions that are latest, active, in a rollout
// or next for a rollback. The revision stays, and no number is used again.
func (r *Registry) Prune(ctx context.Context, name string, keep int, expect *int64) (Pruned, error) {
	return write(r, name, WriteOptions{Expect: expect}, func(w *writer) (Pruned, error) {
		v, _, err := w.read(ctx)
		if err != nil || v.Head.Versions <= keep {
			return Pruned{Set: setOf(v.Head), Kept: v.Head.Versions}, err
		}
		pruned, err := w.prune(ctx, v, keep)
		if err != nil {
			err = w.retryIfChanged(ctx, v.Head, err)
		}
		return pruned, err
	})
}

func (w *writer) prune(ctx context.Context, v record.View, keep int) (Pruned, error) {
	h := &v.Head
	kept, err := w.keptVersions(ctx, *h, keep)
	if err != nil || len(kept) == h.Versions {
		return Pruned{Set: setOf(*h), Kept: h.Versions}, err
	}
	history, err := w.keptHistory(ctx, *h, kept)
	if err != nil {
		return Pruned{}, err
	}

	txn := kv.Txn{If: v.Conditions, Delete: []kv.Range{record.Activations.Between(w.name, history.oldest-1, 0, 0)}}
	bounds := append([]int64{0}, kept[:len(kept)-max(keep, 1)+1]...) // the rest have no gaps between them to clear
	for i, older := range bounds[:len(bounds)-1] {
		txn.Delete = append(txn.Delete, record.Versions.Between(w.name, bounds[i+1]-1, older, 0), record.Topologies.Between(w.name, bounds[i+1]-1, older, 0))
	}
	pruned := Pruned{Versions: h.Versions - len(kept), Activations: h.Activations - history.count, Kept: len(kept)}
	h.Oldest, h.Versions, h.Activations = kept[0], len(kept), history.count
	h.Pruned++
	txn.Put, pruned.Set = []kv.Entry{h.Entry()}, setOf(*h)
	return pruned, w.store.Commit(ctx, txn)
}

// keptVersions returns the numbers of the versions that are to stay, oldest first.
func (w *writer) keptVersions(ctx context.Context, h record.Head, keep int) ([]int64, error) {
	var kept []int64
	err := scan(ctx, w.Registry, record.Versions, w.name, h.Latest, func(s Summary) (int64, bool) {
		kept = append(kept, s.Number)
		return s.Number, len(kept) < keep
	})
	if err == nil && len(kept) < max(keep, 1) {
		err = kv.Damaged(w.store, "versions of set %q are missing", w.name)
	}
	kept = slices.DeleteFunc(append(kept, setOf(h).needed()...), func(n int64) bool { return n == 0 })
	slices.Sort(kept)
	return slices.Compact(kept), err
}

// A span is the newest entries of a history.
type span struct {
	oldest int64
	count  int
}

// keptHistory goes back until an entry names a version that is not to stay, but at
// least to the activation that a rollback would undo, and to an open rollout's start.
func (w *writer) keptHistory(ctx context.Context, h record.Head, versions []int64) (kept span, _ error) {
	inRollout := rolloutOf(h.Rollout).Open()
	err := scan(ctx, w.Registry, record.Activations, w.name, h.Revision, func(a Activation) (int64, bool) {
		_, stays := slices.BinarySearch(versions, a.Version)
		if !stays && !inRollout && a.Revision < h.Standing {
			return 0, false
		}
		inRollout = inRollout && a.Kind != RolloutStarted
		kept = span{a.Revision, kept.count + 1}
		return a.Revision, true
	})
	return kept, err
}

// scan visits a set's numbered records from newest down, for as long as visit says
// to go on. Visit also gives the record's number.
func scan[T any](ctx context.Context, r *Registry, kind *record.Kind, name string, newest int64, visit func(T) (int64, bool)) error {
	for before := newest + 1; ; {
		page, more, err := readPage[T](ctx, r, kind, name, before, 256)
		for _, item := range page {
			var goOn bool
			if before, goOn = visit(item); !goOn {
				return nil
			}
		}
		if !more {
			return err
		}
	}
}
