package registry

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/go-json-experiment/json"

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
	New     bool // false if the draft equalled the latest version, which Version then is
}

// Put stores a draft as a set's next version, making the set if need be. If the
// topology wholly equals the latest version's, that version stands in for it,
// and is activated if the draft says so. A refused Put stores nothing.
func (r *Registry) Put(ctx context.Context, name string, draft Draft, change Change) (Stored, error) {
	body, err := json.Marshal(draft.Topology, json.Deterministic(true))
	if err != nil {
		return Stored{}, fmt.Errorf("encoding the topology: %w", err)
	}
	if len(body)+checksumSize > MaxValue {
		return Stored{}, fmt.Errorf("%w: it has %d bytes as JSON, and the limit is %d MiB", ErrTooLarge, len(body), MaxValue>>20)
	}
	digest := fmt.Sprintf("%x", sha256.Sum256(body))
	return write(r, name, change, func(w *writer) (Stored, error) {
		v, _, err := lookAt(ctx, r.store, name)
		if err != nil {
			return Stored{}, err
		}
		if err := w.expected(v.head); err != nil {
			return Stored{}, err
		}
		if v.head.Digest == digest {
			return w.putAgain(ctx, v, draft)
		}
		v.head.Name, v.head.Digest = name, digest
		return w.putNew(ctx, v, draft, body)
	})
}

func (w *writer) putNew(ctx context.Context, v view, draft Draft, body []byte) (Stored, error) {
	h := &v.head
	summary := Summary{
		Set: w.name, Comment: w.Comment, Checksum: draft.Checksum,
		Algorithm: draft.Topology.Algorithm, Nodes: len(draft.Topology.Nodes), Size: int64(len(body)),
	}
	activate := draft.Activate || h.Active == 0
	if activate {
		if err := w.guard(ctx, *h, summary); err != nil {
			return Stored{}, err
		}
	}

	summary.Number, summary.Created = v.after(h.Latest), now()
	if h.Active == 0 {
		h.First, h.Deleted = summary.Number, false
	}
	h.Latest = summary.Number
	h.Versions++
	records := []Entry{
		encode(versions.key(w.name, h.Latest), summary),
		seal(topologies.key(w.name, h.Latest), body),
	}
	if activate {
		records = append(records, v.record(Activated, h.Latest, w.Comment))
	}
	return Stored{Version{summary, draft.Topology}, h.Set, true}, w.commit(ctx, v, records...)
}

// putAgain answers a draft that equals the latest version.
func (w *writer) putAgain(ctx context.Context, v view, draft Draft) (Stored, error) {
	latest, err := w.Summary(ctx, w.name, v.head.Latest)
	if err != nil {
		return Stored{}, w.unlessMoved(ctx, v.head, err)
	}
	stored := Stored{Version: Version{latest, draft.Topology}, Set: v.head.Set}
	if !draft.Activate {
		return stored, w.confirm(ctx, v)
	}
	stored.Set, err = w.activate(ctx, v, latest.Number)
	return stored, err
}
