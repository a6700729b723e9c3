package registry

import (
	"context"
	"fmt"
)

// Activate makes a stored version the active one. If it is active already, and
// the set is as expected, nothing changes.
func (r *Registry) Activate(ctx context.Context, name string, version int64, change Change) (Set, error) {
	return write(r, name, change, func(w *writer) (Set, error) {
		v, err := w.begin(ctx)
		if err != nil {
			return Set{}, err
		}
		return w.activate(ctx, v, version)
	})
}

func (w *writer) activate(ctx context.Context, v view, version int64) (Set, error) {
	if version == v.head.Active {
		return v.head.Set, w.confirm(ctx, v)
	}
	if err := w.guardStored(ctx, v.head, version); err != nil {
		return Set{}, err
	}
	entry := v.record(Activated, version, w.Comment)
	return v.head.Set, w.commit(ctx, v, entry)
}

// Rollback undoes the last activation that still stands, so that the set's
// Previous version is active. A rollback is not itself undone by the next:
// two go back two activations.
func (r *Registry) Rollback(ctx context.Context, name string, change Change) (Set, error) {
	return write(r, name, change, func(w *writer) (Set, error) {
		v, err := w.begin(ctx)
		if err != nil {
			return Set{}, err
		}
		if v.head.Previous == 0 {
			return Set{}, fmt.Errorf("%w: no version of set %q was active before version %d", ErrNoRollback, name, v.head.Active)
		}
		beneath, err := w.beneathTop(ctx, v.head)
		if err != nil {
			return Set{}, w.unlessMoved(ctx, v.head, err)
		}
		if err := w.guardStored(ctx, v.head, beneath.Version); err != nil {
			return Set{}, err
		}
		v.head.Standing, v.head.Previous = beneath.Revision, beneath.From
		entry := v.record(RolledBack, beneath.Version, w.Comment)
		return v.head.Set, w.commit(ctx, v, entry)
	})
}

// beneathTop returns the activation that stands once the last one is undone.
func (w *writer) beneathTop(ctx context.Context, h head) (activation, error) {
	top, err := w.activation(ctx, h.Standing)
	if err != nil {
		return activation{}, err
	}
	return w.activation(ctx, top.Beneath)
}

func (w *writer) activation(ctx context.Context, revision int64) (activation, error) {
	key := activations.key(w.name, revision)
	found, err := w.store.Read(ctx, Key(key))
	if err != nil {
		return activation{}, err
	}
	return decodeOne[activation](w.store, key, found[0])
}

// Delete removes a set with its versions and history, if it is at the expected
// revision. The deletion takes a revision of its own, which the returned Set
// has, and a later set of the same name goes on counting from there.
func (r *Registry) Delete(ctx context.Context, name string, expect int64) (Set, error) {
	return write(r, name, Change{Expect: &expect}, func(w *writer) (Set, error) {
		v, err := w.begin(ctx)
		if err != nil {
			return Set{}, err
		}
		v.head = head{Set: Set{Name: name, Latest: v.head.Latest, Revision: v.after(v.head.Revision), Updated: now(), Deleted: true}}
		return v.head.Set, w.commit(ctx, v)
	})
}
