package registry

import (
	"context"
	"errors"
	"fmt"
	"unicode/utf8"
)

// MaxComment is the length of the longest comment, in bytes.
const MaxComment = 4096

// A Guard may refuse to make a version active, and its error is returned as it
// is. From is the version active now, or 0 for a new set.
//
// A Guard runs outside any transaction, so it may be slow and may call the
// Registry. If the set's revision has moved by the time of the commit, it is
// asked again. For a version that is about to be stored, to.Number is 0.
type Guard func(ctx context.Context, from int64, to Summary) error

// A Change holds the terms of a write. Its zero value sets none.
type Change struct {
	Comment string
	Expect  *int64 // the revision that the set must be at; 0 means that it must not exist
	Guard   Guard  // asked only if the active version would change
}

// A writer carries one call through its attempts to commit.
type writer struct {
	*Registry
	Change
	name     string
	approved [2]int64 // the revision and version for which the guard last agreed
	asked    bool
}

// write runs attempt until it has committed, or failed for a reason other than a race.
func write[T any](r *Registry, name string, change Change, attempt func(*writer) (T, error)) (none T, err error) {
	if len(change.Comment) > MaxComment {
		return none, fmt.Errorf("%w: it has %d bytes, and the limit is %d", ErrBadComment, len(change.Comment), MaxComment)
	}
	if !utf8.ValidString(change.Comment) {
		return none, fmt.Errorf("%w: it is not UTF-8", ErrBadComment)
	}
	w := &writer{Registry: r, Change: change, name: name}
	for {
		result, err := attempt(w)
		if err == nil {
			return result, nil
		}
		if !errors.Is(err, ErrConflict) {
			return none, err
		}
	}
}

// expected holds a head against the caller's expectation.
func (w *writer) expected(h head) error {
	switch {
	case w.Expect == nil:
	case !h.exists() && *w.Expect != 0:
		return fmt.Errorf("%w: set %q does not exist, but revision %d was expected", ErrStale, w.name, *w.Expect)
	case h.exists() && *w.Expect == 0:
		return fmt.Errorf("%w: set %q exists already, at revision %d", ErrStale, w.name, h.Revision)
	case h.exists() && *w.Expect != h.Revision:
		return fmt.Errorf("%w: set %q is at revision %d, not %d", ErrStale, w.name, h.Revision, *w.Expect)
	}
	return nil
}

// begin reads a set that must exist and be as expected.
func (w *writer) begin(ctx context.Context) (view, error) {
	v, _, err := lookIn(ctx, w.store, w.name)
	if err != nil {
		return view{}, err
	}
	return v, w.expected(v.head)
}

// guard asks whether h may move to a version, unless it has been asked just that.
func (w *writer) guard(ctx context.Context, h head, to Summary) error {
	question := [2]int64{h.Revision, to.Number}
	if w.Guard == nil || w.asked && w.approved == question {
		return nil
	}
	if err := w.Guard(ctx, h.Active, to); err != nil {
		return w.unlessMoved(ctx, h, err)
	}
	w.approved, w.asked = question, true
	return nil
}

// guardStored is guard for a version that should be in the store.
func (w *writer) guardStored(ctx context.Context, h head, number int64) error {
	to, err := w.Summary(ctx, w.name, number)
	if err != nil {
		return w.unlessMoved(ctx, h, err)
	}
	return w.guard(ctx, h, to)
}

// unlessMoved returns a refusal that was reached after h was read, provided that
// the revision still stands. Otherwise the refusal may be about a state that is
// gone, such as a version deleted under the guard, and the attempt starts over.
func (w *writer) unlessMoved(ctx context.Context, h head, refusal error) error {
	if errors.Is(refusal, ErrUnavailable) {
		return refusal
	}
	if v, _, err := lookAt(ctx, w.store, w.name); err == nil && v.head.Revision != h.Revision {
		return ErrConflict
	}
	return refusal
}

// commit stores the view's head and the records, if the view is still current.
func (w *writer) commit(ctx context.Context, v view, records ...Entry) error {
	txn := Txn{If: v.seen, Put: append(records, encode(headPrefix+w.name, v.head))}
	if v.head.Deleted {
		txn.Delete = shelves(w.name)
	}
	if !v.root.Used {
		v.root.Used = true
		txn.Put = append(txn.Put, encode(rootKey, v.root))
	}
	return w.store.Commit(ctx, txn)
}

// confirm ends a write that finds nothing to change. It may be repeating one
// whose commit is visible but failed to reach the disk, so it too must commit.
func (w *writer) confirm(ctx context.Context, v view) error {
	return w.store.Commit(ctx, Txn{If: v.seen})
}

// record moves the view's head to a new revision with the given active version,
// and returns the entry for its history.
func (v *view) record(kind Kind, version int64, comment string) Entry {
	h := &v.head
	a := activation{Activation: Activation{
		Revision: v.after(h.Revision), Kind: kind, Version: version, From: h.Active, Time: now(), Comment: comment,
	}}
	if kind == Activated {
		a.Beneath, h.Standing, h.Previous = h.Standing, a.Revision, h.Active
	}
	h.Active, h.Revision, h.Updated = version, a.Revision, a.Time
	h.Activations++
	return encode(activations.key(h.Name, a.Revision), a)
}
