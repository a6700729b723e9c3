package registry

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
)

// A walk reads this many records at once, or fewer if they would pass walkBytes.
const (
	walkRecords = 256
	walkBytes   = 4 << 20
)

// allHeads reads every head at one moment, and makes sure that none is missing.
func allHeads(ctx context.Context, store Store) (view, []head, error) {
	v, heads, err := readHeads(ctx, store, Prefix(headPrefix))
	if err != nil {
		return view{}, nil, err
	}
	// Step from the first version of one set to that of the next.
	rest := Prefix(string(versions))
	for rest.Limit = 1; ; {
		found, err := store.Read(ctx, rest)
		if err != nil || len(found[0]) == 0 {
			return v, heads, err
		}
		name, _, _ := strings.Cut(strings.TrimPrefix(found[0][0].Key, string(versions)), "/")
		if _, known := slices.BinarySearchFunc(heads, name, func(h head, name string) int { return strings.Compare(h.Name, name) }); !known {
			if err := checkHeadless(ctx, store, name); err != nil {
				return view{}, nil, err
			}
		}
		rest.From = Prefix(versions.of(name)).To
	}
}

// checkHeadless returns ErrDamaged if a set has versions but no head. Taking
// it for a set that never existed would give its numbers out again.
func checkHeadless(ctx context.Context, store Store, name string) error {
	_, found, err := look(ctx, store, Key(headPrefix+name), versions.between(name, math.MaxInt64, 0, 1))
	if err == nil && len(found[0]) == 0 && len(found[1]) > 0 {
		return Damaged(store, "record %q is missing", headPrefix+name)
	}
	return err
}

// errGone says that a set was deleted during a walk.
var errGone = errors.New("the set has been deleted")

// walk visits the versions, then the topologies, then the activations that a
// set has gained between two of its heads. These records never change, so it
// needs no long transaction, and visit may be as slow as it likes.
func walk(ctx context.Context, store Store, since, h head, visit func(shelf, Entry) error) error {
	w := walker{store, h, visit}
	largest := int64(1)
	measuring := w
	measuring.visit = func(s shelf, e Entry) error {
		summary, err := decode[Summary](store, e)
		if err != nil {
			return err
		}
		largest = max(largest, summary.Size)
		return visit(s, e)
	}
	if err := measuring.shelf(ctx, versions, h.Latest, since.Latest, h.Versions-since.Versions, walkRecords); err != nil {
		return err
	}
	atOnce := int(min(walkRecords, 1+walkBytes/largest))
	if err := w.shelf(ctx, topologies, h.Latest, since.Latest, h.Versions-since.Versions, atOnce); err != nil {
		return err
	}
	return w.shelf(ctx, activations, h.Revision, since.Revision, h.Activations-since.Activations, walkRecords)
}

type walker struct {
	store Store
	head  head
	visit func(shelf, Entry) error
}

// shelf visits the records from newest down to older, of which there should be want.
func (w walker) shelf(ctx context.Context, s shelf, newest, older int64, want, atOnce int) error {
	page := s.between(w.head.Name, newest, older, atOnce)
	for seen := 0; seen < want; {
		found, err := w.store.Read(ctx, page, Key(headPrefix+w.head.Name))
		if err != nil {
			return err
		}
		current, err := decodeOne[head](w.store, headPrefix+w.head.Name, found[1])
		switch {
		case err != nil:
			return err
		case current.First != w.head.First:
			return errGone
		case len(found[0]) == 0:
			return Damaged(w.store, "%d of the records under %q are missing", want-seen, s.of(w.head.Name))
		}
		for _, e := range found[0] {
			if err := w.visit(s, e); err != nil {
				return err
			}
			page.From = e.Key + "\x00"
			seen++
		}
	}
	return nil
}
