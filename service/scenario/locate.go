package scenario

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/berth/registry/topology"
)

// A Locate is a question of which nodes own keys.
type Locate struct {
	Side Side
	// Compared, unless nil, gives each key a second list of owners.
	Compared *Side
}

// NewLocate applies a variant to a side, and its replicas and exclusions to the
// compared one too. An excluded node must be on at least one of them.
func NewLocate(c Compiler, side Side, compared *Side, v Variant) (l Locate, err error) {
	if compared == nil {
		l.Side, err = side.Vary(c, v)
		return l, err
	}
	exclude := v.Exclude
	v.Exclude = withoutForeign(exclude, side, *compared)
	if l.Side, err = side.Vary(c, v); err != nil {
		return l, err
	}
	second, err := compared.Vary(c, Variant{Replicas: v.Replicas, Exclude: withoutForeign(exclude, *compared, side)})
	l.Compared = &second
	return l, err
}

// withoutForeign leaves out the names that only the other side has. A name that
// neither has stays, to be refused.
func withoutForeign(names []string, own, other Side) []string {
	if len(names) == 0 {
		return nil
	}
	foreign := make(map[string]bool, len(names))
	for _, name := range names {
		foreign[name] = false
	}
	mark := func(nodes []topology.Node, value bool) {
		for i := range nodes {
			if _, asked := foreign[nodes[i].Name]; asked {
				foreign[nodes[i].Name] = value
			}
		}
	}
	mark(other.Topology().Nodes, true)
	mark(own.Topology().Nodes, false)
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return foreign[name] })
}

// A Head is what a reply says beside its results. Set, Version and Checksum name
// the stored version that was asked, whatever the variant.
type Head struct {
	Set      string `json:"set,omitzero"`
	Version  int64  `json:"version,omitzero"`
	Checksum string `json:"checksum"`
	// Degraded means that on either side, too few nodes are live to give each key all its owners.
	Degraded bool `json:"degraded,omitzero"`
	Stale    bool `json:"stale,omitzero"`
}

// Head returns the head of the reply.
func (l *Locate) Head() Head {
	second := cmp.Or(l.Compared, &l.Side)
	h := Head{
		Set: l.Side.Set, Version: l.Side.Version, Checksum: l.Side.StoredChecksum,
		Degraded: l.Side.Degraded() || second.Degraded(), Stale: l.Side.Stale || second.Stale,
	}
	if h.Checksum == "" {
		h.Checksum = l.Side.Checksum()
	}
	return h
}

// AppendJSON appends the head as a JSON object that is left open for more fields.
// For a lone key, an encoder would cost more than the answer.
func (h Head) AppendJSON(out []byte) []byte {
	out = append(out, '{')
	if h.Set != "" {
		out, _ = jsontext.AppendQuote(append(out, `"set":`...), h.Set) // A set's name is ASCII.
		out = append(strconv.AppendInt(append(out, `,"version":`...), h.Version, 10), ',')
	}
	out = append(append(append(out, `"checksum":"`...), h.Checksum...), '"')
	if h.Degraded {
		out = append(out, `,"degraded":true`...)
	}
	if h.Stale {
		out = append(out, `,"stale":true`...)
	}
	return out
}
