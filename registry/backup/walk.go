package backup

import (
	"context"
	"errors"
	"slices"
	"strings"

	"example.com/berth/registry"
	"example.com/berth/registry/internal/record"
	"example.com/berth/registry/kv"
)

// A walk reads this many records at once, or fewer if they would pass walkBytes.
const (
	walkRecords = 256
	walkBytes   = 4 << 20
)

// allHeads reads every head at one moment, and makes sure that none is missing.
func allHeads(ctx context.Context, store kv.Store) (record.View, []record.Head, error) {
	v, heads, err := record.ReadHeads(ctx, store, record.Heads.All())
	if err != nil {
		return record.View{}, nil, err
	}
	sets, err := setsWith(ctx, store, record.Versions)
	for _, name := range sets {
		if _, known := findHead(heads, name); !known && err == nil {
			err = record.CheckHeadless(ctx, store, name)
		}
	}
	return v, heads, err
}

func findHead(heads []record.Head, name string) (record.Head, bool) {
	if i, found := slices.BinarySearchFunc(heads, name, func(h record.Head, name string) int { return strings.Compare(h.Name, name) }); found {
		return heads[i], true
	}
	return record.Head{}, false
}

// setsWith returns the names of the sets that have records of these kinds.
func setsWith(ctx context.Context, store kv.Store, kinds ...*record.Kind) (sets []string, _ error) {
	for _, kind := range kinds {
		rest := kind.All()
		for rest.Limit = walkRecords; ; {
			found, err := store.Read(ctx, rest)
			if err != nil {
				return nil, err
			}
			if len(found[0]) == 0 {
				break
			}
			for _, e := range found[0] {
				is, set := record.ParseKey(e.Key)
				if is != kind {
					return nil, kv.Damaged(store, "record %.200q is out of place", e.Key)
				}
				sets, rest.From = append(sets, set), kind.Of(set).To
			}
			sets = slices.Compact(sets)
		}
	}
	slices.Sort(sets)
	return slices.Compact(sets), nil
}

// errGone says that a set was deleted or pruned during a walk.
var errGone = errors.New("the set has been deleted or pruned")

// continues reports whether a later head still has all the records of an earlier one.
func continues(earlier, later record.Head) bool {
	return earlier.First == later.First && earlier.Pruned == later.Pruned
}

// walkClients visits the roster and the clients of each set that has had any, as
// they are at one moment for that set.
func walkClients(ctx context.Context, store kv.Store, visit func(set string, clients []record.Client, entries []kv.Entry) error) error {
	sets, err := setsWith(ctx, store, record.Rosters, record.Clients)
	if err != nil {
		return err
	}
	for _, set := range sets {
		found, err := store.Read(ctx, record.Rosters.Of(set), record.Clients.Of(set))
		if err != nil {
			return err
		}
		clients, err := record.DecodeClients(store, set, found[0], found[1])
		if err != nil {
			return err
		}
		if err := visit(set, clients, slices.Concat(found...)); err != nil {
			return err
		}
	}
	return nil
}

// walk visits the numbered records that a set has gained between two of its heads,
// kind by kind. They never change, so it needs no long transaction, and visit may
// be as slow as it likes.
func walk(ctx context.Context, store kv.Store, since, h record.Head, visit func(*record.Kind, kv.Entry) error) error {
	w := walker{store: store, since: since, head: h, visit: visit, largest: 1}
	for _, kind := range record.Kinds {
		if kind.Extent == nil {
			continue
		}
		if err := w.walkKind(ctx, kind); err != nil {
			return err
		}
	}
	return nil
}

type walker struct {
	store       kv.Store
	since, head record.Head
	visit       func(*record.Kind, kv.Entry) error
	largest     int64 // of the topologies, as their summaries give it
}

func (w *walker) walkKind(ctx context.Context, kind *record.Kind) error {
	newest, count := kind.Extent(w.head)
	older, counted := kind.Extent(w.since)
	page := kind.Between(w.head.Name, newest, older, walkRecords)
	if kind == record.Topologies {
		page.Limit = int(min(walkRecords, 1+walkBytes/w.largest))
	}
	for missing := count - counted; missing > 0; {
		entries, err := w.read(ctx, page)
		if err != nil {
			return err
		}
		if len(entries) == 0 {
			return kv.Damaged(w.store, "%d of the records under %q are missing", missing, kind.Of(w.head.Name).From)
		}
		for _, e := range entries {
			if kind == record.Versions {
				summary, _ := record.Decode[registry.Summary](w.store, e) // damage is for visit to report
				w.largest = max(w.largest, summary.Size)
			}
			if err := w.visit(kind, e); err != nil {
				return err
			}
			page.From = kv.Key(e.Key).To
			missing--
		}
	}
	return nil
}

// read reads a page, provided that the set is still the same.
func (w *walker) read(ctx context.Context, page kv.Range) ([]kv.Entry, error) {
	own := record.Heads.Of(w.head.Name)
	found, err := w.store.Read(ctx, page, own)
	if err != nil {
		return nil, err
	}
	current, err := record.DecodeOne[record.Head](w.store, own.From, found[1])
	if err == nil && !continues(w.head, current) {
		err = errGone
	}
	return found[0], err
}
