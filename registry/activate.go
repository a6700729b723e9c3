package registry

import (
	"context"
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
		if v.Head.Previous == 0 {
			return Set{}, fmt.Errorf("%w: no version of set %q was active before version %d", ErrNoRollback, name, v.Head.Active)
		}
		beneath, err := w.beneathTop(ctx, v.Head)
		if err != nil {
			return Set{}, w.retryIfChanged(ctx, v.Head, err)
		}
		if err := w.guardStored(ctx, v.Head, beneath.Version); err != nil {
			return Set{}, err
		}
		v.Head.Standing, v.Head.Previous = beneath.Revision, beneath.From
		return w.advance(ctx, v, RolledBack, beneath.Version)
	})
}

// beneathTop returns the activation that stands once the last one is undone.
func (w *writer) beneathTop(ctx context.Context, h record.Head) (record.Activation, error) {
	top, err := w.activation(ctx, h.Standing)
	if err != nil {
		return record.Activation{}, err
	}
	return w.activation(ctx, top.Beneath)
}

func (w *writer) activation(ctx context.Context, revision int64) (record.Activation, error) {
	key := record.Activations.Key(w.name, revision)
	found, err := w.store.Read(ctx, kv.Key(key))
	if err != nil {
		return record.Activation{}, err
	}
	return record.DecodeOne[record.Activation](w.store, key, found[0])
}

// Delete removes a set with its versions and history, if it is at the expected
// revision. The deletion takes a revision of its own, which the returned Set
// has, and a later set of the same name goes on counting from there.
func (r *Registry) Delete(ctx context.Context, name string, expect int64) (Set, error) {
	return r.update(ctx, name, WriteOptions{Expect: &expect}, func(w *writer, v record.View) (Set, error) {
		v.Head = record.Head{Name: name, Latest: v.Head.Latest, Revision: v.Next(v.Head.Revision), Updated: record.Now(), Deleted: true}
		return w.commit(ctx, v)
	})
}
