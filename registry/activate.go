package registry

import (
	"context"
	"errors"
	"fmt"

	"example.com/berth/registry/internal/record"
	"example.com/berth/registry/kv"
)

// Activate makes a stored version the active one. If it is active already, and
// the set is as expected, nothing changes.
func (r *Registry) Activate(ctx context.Context, name string, version int64, options WriteOptions) (Set, error) {
	return r.update(ctx, name, options, func(w *writer, v record.View) (Set, error) {
		return w.activate(ctx, v, version)
	})
}

func (w *writer) activate(ctx context.Context, v record.View, version int64) (Set, error) {
	if err := checkNoRollout(v.Head); err != nil {
		return Set{}, err
	}
	if version == v.Head.Active {
		return w.unchanged(ctx, v)
	}
	if err := w.guardStored(ctx, v.Head, version); err != nil {
		return Set{}, err
	}
	return w.advance(ctx, v, Activated, version)
}

// Rollback undoes the last activation that still stands, so that the set's
// Previous version is active. A rollback is not itself undone by the next:
// two go back two activations.
func (r *Registry) Rollback(ctx context.Context, name string, options WriteOptions) (Set, error) {
	return r.update(ctx, name, options, func(w *writer, v record.View) (Set, error) {
		if err := checkNoRollout(v.Head); err != nil {
			return Set{}, err
		}
		if v.Head.Previous == 0 {
			return Set{}, fmt.Errorf("%w: set %q has no version that was active before version %d", ErrNoRollback, name, v.Head.Active)
		}
		target := v.Head.Previous
		if err := w.guardStored(ctx, v.Head, target); err != nil {
			return Set{}, err
		}
		if err := w.pop(ctx, &v.Head); err != nil {
			return Set{}, w.retryIfChanged(ctx, v.Head, err)
		}
		return w.advance(ctx, v, RolledBack, target)
	})
}

// pop takes the top off the stack of activations that stand. The stack ends
// where an activation or its version has been pruned.
func (w *writer) pop(ctx context.Context, h *record.Head) error {
	top, err := w.activation(ctx, h.Standing, false)
	if err != nil {
		return err
	}
	beneath, err := w.activation(ctx, top.Beneath, h.Pruned > 0)
	if err != nil {
		return err
	}
	if _, err = w.Summary(ctx, w.name, beneath.From); errors.Is(err, ErrNoVersion) {
		beneath.From, err = 0, nil
	}
	h.Standing, h.Previous = top.Beneath, beneath.From
	return err
}

func (w *writer) activation(ctx context.Context, revision int64, optional bool) (record.Activation, error) {
	key := record.Activations.Key(w.name, revision)
	found, err := w.store.Read(ctx, kv.Key(key))
	if err != nil || optional && len(found[0]) == 0 {
		return record.Activation{}, err
	}
	return record.DecodeOne[record.Activation](w.store, key, found[0])
}

// Protect turns a set's protection on or off.
func (r *Registry) Protect(ctx context.Context, name string, protected bool, options WriteOptions) (Set, error) {
	return r.update(ctx, name, options, func(w *writer, v record.View) (Set, error) {
		if v.Head.Protected == protected {
			return w.unchanged(ctx, v)
		}
		kind := Unprotected
		v.Head.Protected = protected
		if protected {
			kind = Protected
		}
		return w.advance(ctx, v, kind, v.Head.Active)
	})
}

// Delete removes a set with its versions, history and clients, if it is at the expected
// revision. The deletion takes a revision of its own, which the returned Set
// has, and a later set of the same name goes on counting from there.
func (r *Registry) Delete(ctx context.Context, name string, expect int64) (Set, error) {
	return r.update(ctx, name, WriteOptions{Expect: &expect}, func(w *writer, v record.View) (Set, error) {
		if err := checkNoRollout(v.Head); err != nil {
			return Set{}, err
		}
		v.Head = record.Head{Name: name, Latest: v.Head.Latest, Revision: v.Next(v.Head.Revision), Updated: record.Now(), Deleted: true}
		return w.commit(ctx, v)
	})
}
