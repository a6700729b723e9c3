package registry

import (
	"context"
	"errors"
	"fmt"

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
// that is missing, fails its checksum or names one that does not exist, and
// for the first version to which verify objects. It writes nothing, and the
// store may be in use.
func Check(ctx context.Context, store Store, verify func(Version) error) (Contents, error) {
	if format, err := (migrating{store}).Format(ctx); err != nil {
		return Contents{}, err
	} else if format == 0 {
		return Contents{}, fmt.Errorf("%s holds no registry", store)
	}
	_, heads, err := readHeads(ctx, store, Prefix(headPrefix))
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
		a := audit{store: store, name: h.Name, verify: verify, summaries: map[string]Summary{}, named: map[string]bool{}}
		a.expect(versions, h.First, h.Active, h.Latest, h.Previous)
		a.expect(activations, h.Revision, h.Standing)
		err := walk(ctx, store, head{}, h, a.visit)
		if errors.Is(err, errGone) {
			continue
		}
		if err != nil {
			return Contents{}, err
		}
		for key, found := range a.named {
			if !found {
				return Contents{}, Damaged(store, "record %q is missing", key)
			}
		}
		contents.add(h)
	}
	return contents, nil
}

// An audit follows the links between one set's records.
type audit struct {
	store     Store
	name      string
	verify    func(Version) error
	summaries map[string]Summary // under the key of their topology
	named     map[string]bool    // whether each key that some record names has been found
}

func (a audit) expect(s shelf, numbers ...int64) {
	for _, n := range numbers {
		if key := s.key(a.name, n); n != 0 && !a.named[key] {
			a.named[key] = false
		}
	}
}

func (a audit) visit(s shelf, e Entry) error {
	a.named[e.Key] = true
	switch s {
	case versions:
		summary, err := decode[Summary](a.store, e)
		a.summaries[topologies.key(a.name, summary.Number)] = summary
		a.expect(topologies, summary.Number)
		return err
	case topologies:
		t, err := decode[topology.Topology](a.store, e)
		if err != nil {
			return err
		}
		version := Version{a.summaries[e.Key], t}
		if err := a.verify(version); err != nil {
			return Damaged(a.store, "version %d of set %q: %v", version.Number, a.name, err)
		}
		return nil
	default:
		entry, err := decode[activation](a.store, e)
		a.expect(versions, entry.Version, entry.From)
		a.expect(activations, entry.Beneath)
		return err
	}
}
