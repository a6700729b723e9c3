package registry

import (
	"context"
	"errors"
	"fmt"
	"unicode/utf8"

	"example.com/berth/registry/internal/record"
	"example.com/berth/registry/kv"
)

// MaxComment is the length of the longest comment, in bytes.
const MaxComment = 4096

// A Guard may refuse to make a version active, and its error is returned as it
// is. From is the set as it is now, whose Active is 0 if it is new.
//
// A Guard runs outside any transaction, so it may be slow and may call the
// Registry. If the set's revision has moved by the time of the commit, it is
// asked again. For a version that is about to be stored, to.Number is 0.
type Guard func(ctx context.Context, from Set, to Summary) error

// WriteOptions are the conditions of a write, and its comment. All are optional.
type WriteOptions struct {
	Comment string
	Expect  *int64 // the revision that the set must be at; 0 means that it must not exist
	Guard   Guard  // asked only if the active version would change, or a rollout start
}

// A writer carries one call through its attempts to commit.
type writer struct {
	*Registry
	WriteOptions
	name     string
	approved [2]int64 // the revision and version for which the guard last agreed
	asked    bool
}

// write runs attempt until it has committed, or failed for a reason other than a race.
func write[T any](r *Registry, name string, options WriteOptions, attempt func(*writer) (T, error)) (none T, err error) {
	if len(options.Comment) > MaxComment {
		return none, fmt.Errorf("%w: it has %d bytes, and the limit is %d", ErrBadComment, len(options.Comment), MaxComment)
	}
	if !utf8.ValidString(options.Comment) {
		return none, fmt.Errorf("%w: it is not UTF-8", ErrBadComment)
	}
	w := &writer{Registry: r, WriteOptions: options, name: name}
	for {
		result, err := attempt(w)
		if err == nil {
			return result, nil
		}
		if !errors.Is(err, kv.ErrConflict) {
			return none, err
		}
	}
}

// checkExpect returns ErrStale unless the set is at the expected revision.
func (w *writer) checkExpect(h record.Head) error {
	switch {
	case w.Expect == nil:
	case !h.Exists() && *w.Expect != 0:
		return fmt.Errorf("%w: set %q does not exist, but revision %d was expected", ErrStale, w.name, *w.Expect)
	case h.Exists() && *w.Expect == 0:
		return fmt.Errorf("%w: set %q exists already, at revision %d", ErrStale, w.name, h.Revision)
	case h.Exists() && *w.Expect != h.Revision:
		return fmt.Errorf("%w: set %q is at revision %d, not %d", ErrStale, w.name, h.Revision, *w.Expect)
	}
	return nil
}

// guard asks whether h may move to a version, unless it has been asked just that.
func (w *writer) guard(ctx context.Context, h record.Head, to Summary) error {
	question := [2]int64{h.Revision, to.Number}
	if w.Guard == nil || w.asked && w.approved == question {
		return nil
	}
	if err := w.Guard(ctx, setOf(h), to); err != nil {
		return w.retryIfChanged(ctx, h, err)
	}
	w.approved, w.asked = question, true
	return nil
}

// guardStored is guard for a version that should be in the store.
func (w *writer) guardStored(ctx context.Context, h record.Head, number int64) error {
	to, err := w.Summary(ctx, w.name, number)
	if err != nil {
		return w.retryIfChanged(ctx, h, err)
	}
	return w.guard(ctx, h, to)
}

// retryIfChanged returns a refusal that was reached after h was read, provided that
// the revision still stands. Otherwise the refusal may be about a state that is
// gone, such as a version deleted under the guard, and the attempt starts over.
func (w *writer) retryIfChanged(ctx context.Context, h record.Head, refusal error) error {
	if errors.Is(refusal, ErrUnavailable) {
		return refusal
	}
	if v, _, err := record.ReadHead(ctx, w.store, w.name); err == nil && (v.Head.Revision != h.Revision || v.Head.Pruned != h.Pruned) {
		return kv.ErrConflict
	}
	return refusal
}

// commit stores the view's head and the records, if the view is still current.
func (w *writer) commit(ctx context.Context, v record.View, records ...kv.Entry) (Set, error) {
	txn := kv.Txn{If: v.Conditions, Put: append(records, v.Head.Entry())}
	if v.Head.Deleted {
		txn.Delete = record.OfSet(w.name)
	}
	if !v.Root.Used {
		v.Root.Used = true
		txn.Put = append(txn.Put, record.Encode(record.RootKey, v.Root))
	}
	return setOf(v.Head), w.store.Commit(ctx, txn)
}

// unchanged ends a write that finds nothing to change. It may be repeating one
// whose commit is visible but failed to reach the disk, so it too must commit.
func (w *writer) unchanged(ctx context.Context, v record.View) (Set, error) {
	return setOf(v.Head), w.store.Commit(ctx, kv.Txn{If: v.Conditions})
}

// advance commits a new revision, at which the given version is active.
func (w *writer) advance(ctx context.Context, v record.View, kind Kind, version int64, records ...kv.Entry) (Set, error) {
	entry := v.Advance(string(kind), version, w.Comment, kind != RolledBack)
	return w.commit(ctx, v, append(records, entry)...)
}

// read is readSet for a set that must also be at the expected revision.
func (w *writer) read(ctx context.Context, ranges ...kv.Range) (record.View, [][]kv.Entry, error) {
	v, found, err := w.readSet(ctx, w.name, ranges...)
	if err == nil {
		err = w.checkExpect(v.Head)
	}
	return v, found, err
}

// update is write for a set that must exist and be as expected.
func (r *Registry) update(ctx context.Context, name string, options WriteOptions, attempt func(*writer, record.View) (Set, error)) (Set, error) {
	return write(r, name, options, func(w *writer) (Set, error) {
		v, _, err := w.read(ctx)
		if err != nil {
			return Set{}, err
		}
		return attempt(w, v)
	})
}
