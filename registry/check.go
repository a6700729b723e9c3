package registry

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/berth/registry/topology"
)

// Contents counts what a store or a backup holds.
type Contents struct {
	Sets        int `json:"sets"`
	Versions    int `json:"versions"`
	Activations int `json:"activations"`
}

func (c *Contents) add(h head) {
	if h.exists() {
		c.Sets++
		c.Versions += h.Versions
		c.Activations += h.Activations
	}
}

// Check reads every record of every set. It returns ErrDamaged for the first
// that is missing, fails its checksum or contradicts the others, and for
// the first version to which verify objects. It writes nothing, and the
// store may be in use.
func Check(ctx context.Context, store Store, verify func(Version) error) (Contents, error) {
	if format, err := (migrating{store}).Format(ctx); err != nil {
		return Contents{}, err
	} else if format == 0 {
		return Contents{}, fmt.Errorf("%s holds no registry", store)
	}
	_, heads, err := allHeads(ctx, store)
	if err != nil {
		return Contents{}, err
	}
	return checkSets(ctx, store, heads, verify)
}

func checkSets(ctx context.Context, store Store, heads []head, verify func(Version) error) (Contents, error) {
	var contents Contents
	for _, h := range heads {
		if !h.exists() {
			continue
		}
		a := &audit{store: store, head: h, verify: verify, summaries: map[string]Summary{}}
		err := walk(ctx, store, head{}, h, a.visit)
		if errors.Is(err, errGone) {
			continue
		}
		if err != nil {
			return Contents{}, err
		}
		if !a.consistent() {
			return Contents{}, Damaged(store, "the history of set %q does not lead to its state", h.Name)
		}
		contents.add(h)
	}
	return contents, nil
}

// An audit holds one set's records against each other.
type audit struct {
	store     Store
	head      head
	verify    func(Version) error
	summaries map[string]Summary // under the key of their topology
	history   []activation       // newest first
}

func (a *audit) visit(s shelf, e Entry) (err error) {
	var number int64
	switch s {
	case versions:
		var summary Summary
		summary, err = decode[Summary](a.store, e)
		number, a.summaries[topologies.key(summary.Set, summary.Number)] = summary.Number, summary
	case topologies:
		number, err = a.summaries[e.Key].Number, a.visitTopology(e)
	case activations:
		var entry activation
		entry, err = decode[activation](a.store, e)
		number, a.history = entry.Revision, append(a.history, entry)
	}
	if err == nil && e.Key != s.key(a.head.Name, number) {
		return Damaged(a.store, "record %q is out of place", e.Key)
	}
	return err
}

func (a *audit) visitTopology(e Entry) error {
	t, err := decode[topology.Topology](a.store, e)
	if err != nil {
		return err
	}
	version := Version{a.summaries[e.Key], t}
	if err := a.verify(version); err != nil {
		return Damaged(a.store, "version %d of set %q: %v", version.Number, a.head.Name, err)
	}
	return nil
}

func (a *audit) has(version int64) bool {
	_, found := a.summaries[topologies.key(a.head.Name, version)]
	return found
}

// consistent replays the history, which must end at the head.
func (a *audit) consistent() bool {
	var top activation
	var beneath []activation
	for _, entry := range slices.Backward(a.history) {
		if entry.From != top.Version || !a.has(entry.Version) {
			return false
		}
		switch {
		case entry.Kind == Activated && entry.Beneath == top.Revision:
			beneath, top = append(beneath, top), entry
		case entry.Kind == RolledBack && len(beneath) > 1:
			beneath, top = beneath[:len(beneath)-1], beneath[len(beneath)-1]
		case entry.Kind != Restored:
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
