package registry

import (
	"context"

	"example.com/berth/registry/internal/record"
	"example.com/berth/registry/kv"
)

// An Edit is given a set as it is, and returns the drafts that are to take the
// place of some of its versions, by their numbers. It runs as a [Guard] does, and
// again whenever the write starts over. A nil Edit changes nothing.
type Edit func(ctx context.Context, set Set) (map[int64]Draft, error)

// Patch stores what edit makes of the active version and activates it, in one
// commit. In a rollout it does that for both sides, and waits for no client.
func (r *Registry) Patch(ctx context.Context, name string, edit Edit, options WriteOptions) (Set, error) {
	return r.update(ctx, name, options, func(w *writer, v record.View) (Set, error) {
		edited, err := w.edit(ctx, v.Head, edit)
		switch {
		case err != nil:
			return Set{}, err
		case len(edited) == 0:
			return w.unchanged(ctx, v)
		case rolloutOf(v.Head.Rollout).Open():
			return w.patchSides(ctx, v, edited)
		}
		active, records, err := w.replace(ctx, &v, v.Head.Active, edited)
		if err != nil {
			return Set{}, err
		}
		return w.advance(ctx, v, Activated, active, records...)
	})
}

func (w *writer) patchSides(ctx context.Context, v record.View, edited map[int64]encodedDraft) (Set, error) {
	active := v.Head.Active
	var records []kv.Entry
	for _, side := range []*int64{&v.Head.Rollout.From, &v.Head.Rollout.To} {
		draft, changed := edited[*side]
		if !changed {
			continue
		}
		if *side == v.Head.Active {
			if err := w.guard(ctx, v.Head, w.summarize(draft)); err != nil {
				return Set{}, err
			}
			active = v.Next(v.Head.Latest)
		}
		summary, added := w.addVersion(&v, draft)
		*side, records = summary.Number, append(records, added...)
	}
	return w.advance(ctx, v, RolloutPatched, active, records...)
}

func (w *writer) edit(ctx context.Context, h record.Head, edit Edit) (map[int64]encodedDraft, error) {
	if edit == nil {
		return nil, nil
	}
	drafts, err := edit(ctx, setOf(h))
	if err != nil {
		return nil, w.retryIfChanged(ctx, h, err)
	}
	edited := map[int64]encodedDraft{}
	for number, draft := range drafts {
		if edited[number], err = encodeDraft(draft); err != nil {
			return nil, err
		}
	}
	return edited, nil
}

// replace returns the version that stands for a stored one after an edit, with its
// records if it is new. The guard has agreed to it.
func (w *writer) replace(ctx context.Context, v *record.View, number int64, edited map[int64]encodedDraft) (int64, []kv.Entry, error) {
	draft, changed := edited[number]
	if !changed {
		return number, nil, w.guardStored(ctx, v.Head, number)
	}
	if draft.digest == v.Head.Digest {
		return v.Head.Latest, nil, w.guardStored(ctx, v.Head, v.Head.Latest)
	}
	if err := w.guard(ctx, v.Head, w.summarize(draft)); err != nil {
		return 0, nil, err
	}
	summary, records := w.addVersion(v, draft)
	return summary.Number, records, nil
}
