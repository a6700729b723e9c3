package registry

import (
	"context"
	"errors"
	"fmt"

	"example.com/berth/migrations"
)

// A view is what one read saw of the records that change.
type view struct {
	root root
	head head    // zero unless a set was named and has ever existed
	seen []Entry // conditions that hold for as long as the view is current
}

// peek reads the ranges together with the records that say how to take them.
func peek(ctx context.Context, store Store, ranges ...Range) (view, [][]Entry, error) {
	found, err := store.Read(ctx, append([]Range{Key(formatKey), Key(rootKey)}, ranges...)...)
	if err != nil {
		return view{}, nil, err
	}
	if _, err := readFormat(store, found[0]); err != nil {
		return view{}, nil, err
	}
	root, err := decodeOne[root](store, rootKey, found[1])
	if err != nil {
		return view{}, nil, err
	}
	return view{root: root, seen: []Entry{found[0][0], found[1][0]}}, found[2:], nil
}

// look is peek, but shows nothing of a restore that has not finished.
func look(ctx context.Context, store Store, ranges ...Range) (view, [][]Entry, error) {
	v, found, err := peek(ctx, store, ranges...)
	if err == nil && v.root.Restoring != "" {
		err = fmt.Errorf("%w: a restore into %s has not finished; if it was interrupted, run `berth restore` again", ErrUnavailable, store)
	}
	return v, found, err
}

// lookAt is look, with the head of a set that may not exist.
func lookAt(ctx context.Context, store Store, name string, ranges ...Range) (view, [][]Entry, error) {
	if err := CheckName(name); err != nil {
		return view{}, nil, err
	}
	v, found, err := look(ctx, store, append([]Range{Key(headPrefix + name)}, ranges...)...)
	if err != nil {
		return view{}, nil, err
	}
	seen := Entry{Key: headPrefix + name}
	if len(found[0]) > 0 {
		seen = found[0][0]
		v.head, err = decode[head](store, seen)
	} else {
		err = checkHeadless(ctx, store, name)
	}
	v.seen = append(v.seen, seen)
	return v, found[1:], err
}

// lookIn is lookAt for a set that must exist.
func lookIn(ctx context.Context, store Store, name string, ranges ...Range) (view, [][]Entry, error) {
	v, found, err := lookAt(ctx, store, name, ranges...)
	if err == nil && !v.head.exists() {
		err = fmt.Errorf("%w: %q", ErrNoSet, name)
	}
	return v, found, err
}

// after returns the version number or revision that follows n.
func (v view) after(n int64) int64 { return max(n, v.root.Floor) + 1 }

func readFormat(store Store, found []Entry) (int, error) {
	format, err := decodeOne[int](store, formatKey, found)
	if err != nil {
		return 0, err
	}
	if format < 1 {
		return 0, Damaged(store, "there is no format %d", format)
	}
	if err := migrations.Known(format); err != nil {
		return 0, fmt.Errorf("%s was %w", store, err)
	}
	return format, nil
}

// migrating is a Store as the migrations see it.
type migrating struct{ store Store }

func (m migrating) Format(ctx context.Context) (int, error) {
	first := Prefix("")
	first.Limit = 1
	found, err := m.store.Read(ctx, Key(formatKey), first)
	if err != nil || len(found[1]) == 0 {
		return 0, err
	}
	return readFormat(m.store, found[0])
}

func (m migrating) Advance(ctx context.Context, format int, records migrations.Records) error {
	txn := Txn{If: []Entry{{Key: formatKey}}, Put: []Entry{encode(formatKey, format)}}
	if format > 1 {
		txn.If[0] = encode(formatKey, format-1)
	}
	for key, body := range records {
		txn.Put = append(txn.Put, seal(key, []byte(body)))
	}
	if err := m.store.Commit(ctx, txn); !errors.Is(err, ErrConflict) {
		return err
	}
	return nil
}
