package registry

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/go-json-experiment/json"

	"example.com/berth/registry/internal/record"
	"example.com/berth/registry/kv"
	"example.com/berth/registry/topology"
)

// A Draft is a version to be stored.
type Draft struct {
	Topology topology.Topology // checked and normalized
	Checksum string            // of its placement
	Activate bool              // a set's first version becomes active without it
}

// Stored is the outcome of Put.
type Stored struct {
	Version Version
	Set     Set  // as Put left it
	New     bool // false if the draft equalled a stored version, which Version then is
}

// Put stores a draft as a set's next version, making the set if need be. If the
// topology wholly equals the latest version's, that version stands in for it,
// and is activated if the draft says so. Nor is a version made or activated only to
// replace an active one that is equal. A refused Put stores nothing.
func (r *Registry) Put(ctx context.Context, name string, draft Draft, options WriteOptions) (Stored, error) {
	encoded, err := encodeDraft(draft)
	if err != nil {
		return Stored{}, err
	}
	return write(r, name, options, func(w *writer) (Stored, error) {
		v, _, err := record.ReadHead(ctx, r.store, name)
		if err != nil {
			return Stored{}, err
		}
		if err := w.checkExpect(v.Head); err != nil {
			return Stored{}, err
		}
		switch same, err := w.sameVersion(ctx, v.Head, encoded); {
		case err != nil:
			return Stored{}, w.retryIfChanged(ctx, v.Head, err)
		case same != 0:
			return w.putAgain(ctx, v, draft, same)
		}
		v.Head.Name = name
		return w.putNew(ctx, v, encoded)
	})
}

// An encodedDraft is ready to be stored.
type encodedDraft struct {
	Draft
	body   []byte
	digest string
}

func encodeDraft(draft Draft) (encodedDraft, error) {
	body, err := json.Marshal(draft.Topology, json.Deterministic(true))
	if err != nil {
		return encodedDraft{}, fmt.Errorf("encoding the topology: %w", err)
	}
	if len(body)+record.ChecksumSize > kv.MaxValue {
		return encodedDraft{}, fmt.Errorf("%w: it has %d bytes as JSON, and the limit is %d MiB", ErrTooLarge, len(body), kv.MaxValue>>20)
	}
	return encodedDraft{draft, body, fmt.Sprintf("%x", sha256.Sum256(body))}, nil
}

// summarize describes a draft that has no number yet.
func (w *writer) summarize(draft encodedDraft) Summary {
	return Summary{
		Set: w.name, Comment: w.Comment, Checksum: draft.Checksum,
		Algorithm: draft.Topology.Algorithm, Nodes: len(draft.Topology.Nodes), Size: int64(len(draft.body)),
	}
}

// addVersion makes a draft the view's latest version, and returns its records.
func (w *writer) addVersion(v *record.View, draft encodedDraft) (Summary, []kv.Entry) {
	h, summary := &v.Head, w.summarize(draft)
	summary.Number, summary.Created = v.Next(h.Latest), record.Now()
	if h.Active == 0 {
		h.First, h.Oldest, h.Deleted = summary.Number, summary.Number, false
	}
	h.Latest, h.Digest = summary.Number, draft.digest
	h.Versions++
	return summary, []kv.Entry{
		record.Encode(record.Versions.Key(w.name, h.Latest), summary),
		record.Seal(record.Topologies.Key(w.name, h.Latest), draft.body),
	}
}

func (w *writer) putNew(ctx context.Context, v record.View, draft encodedDraft) (stored Stored, err error) {
	activate := draft.Activate || v.Head.Active == 0
	if activate {
		if err := checkNoRollout(v.Head); err != nil {
			return Stored{}, err
		}
		if err := w.guard(ctx, v.Head, w.summarize(draft)); err != nil {
			return Stored{}, err
		}
	}
	summary, records := w.addVersion(&v, draft)
	stored = Stored{Version: Version{summary, draft.Topology}, New: true}
	if activate {
		stored.Set, err = w.advance(ctx, v, Activated, summary.Number, records...)
	} else {
		stored.Set, err = w.commit(ctx, v, records...)
	}
	return stored, err
}

// sameVersion returns the version that stands in for a draft, or 0.
func (w *writer) sameVersion(ctx context.Context, h record.Head, draft encodedDraft) (int64, error) {
	if draft.Activate && h.Active != h.Latest && h.Exists() {
		active, err := w.Summary(ctx, w.name, h.Active)
		if err != nil {
			return 0, err
		}
		if active.Checksum == draft.Checksum && active.Size == int64(len(draft.body)) {
			if version, err := w.Version(ctx, w.name, h.Active); err != nil || version.Topology.Equal(draft.Topology) {
				return h.Active, err
			}
		}
	}
	if h.Digest == draft.digest {
		return h.Latest, nil
	}
	return 0, nil
}

// putAgain answers a draft that equals a stored version.
func (w *writer) putAgain(ctx context.Context, v record.View, draft Draft, number int64) (Stored, error) {
	same, err := w.Summary(ctx, w.name, number)
	if err != nil {
		return Stored{}, w.retryIfChanged(ctx, v.Head, err)
	}
	stored := Stored{Version: Version{same, draft.Topology}}
	if draft.Activate {
		stored.Set, err = w.activate(ctx, v, number)
	} else {
		stored.Set, err = w.unchanged(ctx, v)
	}
	return stored, err
}
