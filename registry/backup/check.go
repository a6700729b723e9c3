package backup

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/berth/registry"
	"example.com/berth/registry/internal/record"
	"example.com/berth/registry/kv"
	"example.com/berth/registry/topology"
)

// Contents counts what a store or a backup holds.
type Contents struct {
	Sets        int `json:"sets"`
	Versions    int `json:"versions"`
	Activations int `json:"activations"`
}

func (c *Contents) add(h record.Head) {
	if h.Exists() {
		c.Sets++
		c.Versions += h.Versions
		c.Activations += h.Activations
	}
}

// Check reads every record of every set. It returns ErrDamaged for the first
// that is missing, fails its checksum or contradicts the others, and for
// the first version to which verify objects. It writes nothing, and the
// store may be in use.
func Check(ctx context.Context, store kv.Store, verify func(registry.Version) error) (Contents, error) {
	format, err := record.Format(ctx, store)
	if err != nil {
		return Contents{}, err
	}
	if format == 0 {
		return Contents{}, fmt.Errorf("%s holds no registry", store)
	}
	store = record.Upgraded(store, format)
	_, heads, err := allHeads(ctx, store)
	if err != nil {
		return Contents{}, err
	}
	return checkSets(ctx, store, heads, verify)
}

func checkSets(ctx context.Context, store kv.Store, heads []record.Head, verify func(registry.Version) error) (Contents, error) {
	var contents Contents
	for _, h := range heads {
		if !h.Exists() {
			continue
		}
		a := &audit{store: store, head: h, verify: verify, summaries: map[string]registry.Summary{}}
		err := walk(ctx, store, record.Head{}, h, a.visit)
		if errors.Is(err, errGone) {
			continue
		}
		if err != nil {
			return Contents{}, err
		}
		if !a.consistent() {
			return Contents{}, kv.Damaged(store, "the history of set %q does not lead to its state", h.Name)
		}
		contents.add(h)
	}
	return contents, nil
}

// An audit checks that one set's records agree with each other.
type audit struct {
	store     kv.Store
	head      record.Head
	verify    func(registry.Version) error
	summaries map[string]registry.Summary // under the key of their topology
	history   []record.Activation         // newest first
}

func (a *audit) visit(kind *record.Kind, e kv.Entry) (err error) {
	var number int64
	switch kind {
	case record.Versions:
		var summary registry.Summary
		summary, err = record.Decode[registry.Summary](a.store, e)
		number, a.summaries[record.Topologies.Key(summary.Set, summary.Number)] = summary.Number, summary
	case record.Topologies:
		number, err = a.summaries[e.Key].Number, a.visitTopology(e)
	case record.Activations:
		var entry record.Activation
		entry, err = record.Decode[record.Activation](a.store, e)
		number, a.history = entry.Revision, append(a.history, entry)
	}
	if err == nil && e.Key != kind.Key(a.head.Name, number) {
		return kv.Damaged(a.store, "record %q is out of place", e.Key)
	}
	return err
}

func (a *audit) visitTopology(e kv.Entry) error {
	t, err := record.Decode[topology.Topology](a.store, e)
	if err != nil {
		return err
	}
	version := registry.Version{Summary: a.summaries[e.Key], Topology: t}
	if err := a.verify(version); err != nil {
		return kv.Damaged(a.store, "version %d of set %q: %v", version.Number, a.head.Name, err)
	}
	return nil
}

func (a *audit) has(version int64) bool {
	_, found := a.summaries[record.Topologies.Key(a.head.Name, version)]
	return found
}

// consistent replays the history, which must end at the head.
func (a *audit) consistent() bool {
	var top record.Activation
	var beneath []record.Activation
	for _, entry := range slices.Backward(a.history) {
		if entry.From != top.Version || !a.has(entry.Version) {
			return false
		}
		switch {
		case entry.Kind == string(registry.Activated) && entry.Beneath == top.Revision:
			beneath, top = append(beneath, top), entry
		case entry.Kind == string(registry.RolledBack) && len(beneath) > 1:
			beneath, top = beneath[:len(beneath)-1], beneath[len(beneath)-1]
		case entry.Kind != string(registry.Restored):
			return false
		}
		if entry.Version != top.Version {
			return false
		}
	}
	h := a.head
	return len(a.history) == h.Activations && len(a.summaries) == h.Versions && a.has(h.First) && a.has(h.Latest) &&
		h.Standing == top.Revision && h.Active == top.Version && h.Previous == top.From
}
