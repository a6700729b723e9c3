// Package placement answers which nodes own a key.
//
// [Compile] turns a topology into an immutable [Lookup]. The package is pure: it
// reads no clock, disk or network. Its rules are a file format, so a topology
// gives the same owners in every release, on every CPU and by every code path;
// a better rule gets a new name. docs/placement.md spells them out.
//
// Every error about a topology is a [*topology.Error].
package placement

import (
	"context"
	"slices"
	"sync"

	"example.com/berth/registry/topology"
	"example.com/berth/service/internal/spell"
	"example.com/berth/service/placement/internal/engine"
)

// NoOwner is the owner of a key that has no fixed one, as when nginx would
// fall back to round robin.
const NoOwner = engine.NoOwner

// A Lookup locates keys in one topology. It never changes, and is safe for
// concurrent use. An owner is an index into the topology's nodes.
type Lookup struct {
	engine    engine.Engine
	width     int
	topology  topology.Topology
	algorithm *engine.Algorithm
	checksum  func() string
	spelled   func() *spell.Names
}

// Compile checks a topology and builds its Lookup, which keeps no reference to t.
func Compile(t topology.Topology) (*Lookup, error) { return CompileContext(context.Background(), t) }

// CompileContext is [Compile] that stops when ctx ends. The largest rings take seconds.
func CompileContext(ctx context.Context, t topology.Topology) (*Lookup, error) {
	t, algorithm, err := normalize(t)
	if err != nil {
		return nil, err
	}
	e, err := algorithm.New(ctx, t)
	if err != nil {
		return nil, err
	}
	spelled := sync.OnceValue(func() *spell.Names { return spell.NewNames(t.Nodes) })
	return newLookup(algorithm, t, e, spelled), nil
}

func newLookup(algorithm *engine.Algorithm, t topology.Topology, e engine.Engine, spelled func() *spell.Names) *Lookup {
	l := &Lookup{engine: e, width: engine.Width(t), topology: t, algorithm: algorithm, spelled: spelled}
	l.checksum = sync.OnceValue(l.sum)
	return l
}

// With returns a Lookup that gives other replicas, unless that is 0, and treats
// the excluded nodes as down. Owners keep their indexes.
func (l *Lookup) With(replicas int, exclude []string) (*Lookup, error) {
	return l.WithContext(context.Background(), replicas, exclude)
}

// WithContext is [Lookup.With] that stops when ctx ends.
func (l *Lookup) WithContext(ctx context.Context, replicas int, exclude []string) (*Lookup, error) {
	if during, ok := l.engine.(*reads); ok {
		return during.with(replicas, exclude)
	}
	t := l.topology
	if replicas < 0 {
		return nil, topology.Errorf("replicas", "replicas is %d; it must be at least 1", replicas)
	}
	if replicas > 0 {
		t.Replicas = replicas
	}
	if t.Replicas == l.topology.Replicas && len(exclude) == 0 {
		return l, nil
	}
	var err error
	if t.Nodes, err = markDown(t.Nodes, exclude); err != nil {
		return nil, err
	}
	if err := check(l.algorithm, t); err != nil {
		return nil, err
	}
	if viewer, ok := l.engine.(engine.Viewer); ok {
		return newLookup(l.algorithm, t, viewer.View(t), l.spelled), nil
	}
	e, err := l.algorithm.New(ctx, t)
	if err != nil {
		return nil, err
	}
	return newLookup(l.algorithm, t, e, l.spelled), nil
}

func markDown(nodes []topology.Node, names []string) ([]topology.Node, error) {
	if len(names) == 0 {
		return nodes, nil
	}
	unmet := make(map[string]bool, len(names))
	for _, name := range names {
		unmet[name] = true
	}
	nodes = slices.Clone(nodes)
	for i, node := range nodes {
		if unmet[node.Name] {
			nodes[i].Down = true
			delete(unmet, node.Name)
		}
	}
	for _, name := range names {
		if unmet[name] {
			return nil, topology.Errorf("exclude", "cannot exclude %.80q: there is no node of that name", name)
		}
	}
	return nodes, nil
}

// Locate writes the owners of each key, [Lookup.Width] of them and the first
// owner first, into owners. It panics if that is too short. It allocates
// nothing, keeps no key, and is fastest with a hundred keys or more.
func (l *Lookup) Locate(owners []int32, keys []string) {
	l.engine.Locate(owners[:len(keys)*l.width:len(owners)], keys)
}

// Owner returns the first owner of one key.
func (l *Lookup) Owner(key string) int { return int(l.engine.Owner(key)) }

// Nodes returns the names of one key's owners. It allocates; [Lookup.Locate]
// and [Lookup.Owner] do not.
func (l *Lookup) Nodes(key string) []string {
	owners := make([]int32, l.width)
	l.Locate(owners, []string{key})
	return l.Names(owners)
}

// Names returns the names of owners, leaving out [NoOwner].
func (l *Lookup) Names(owners []int32) []string {
	names := make([]string, 0, len(owners))
	for _, owner := range owners {
		if owner != NoOwner {
			names = append(names, l.topology.Nodes[owner].Name)
		}
	}
	return names
}

// Spelled returns the names as package bulk writes them, quoted once and for all.
func (l *Lookup) Spelled() *spell.Names { return l.spelled() }

// CheckKeys refuses keys that the algorithm cannot place, to which Locate gives
// [NoOwner]. Most algorithms take every key.
func (l *Lookup) CheckKeys(keys []string) error {
	if l.algorithm.CheckKey == nil {
		return nil
	}
	for _, key := range keys {
		if err := l.algorithm.CheckKey(l.topology.Options, key); err != nil {
			return topology.Errorf("keys", "key %.80q: %v", key, err)
		}
	}
	return nil
}

// Width returns the number of owners that each key has.
func (l *Lookup) Width() int { return l.width }

// Degraded reports whether so many nodes are down that keys have fewer owners
// than the replicas asked for.
func (l *Lookup) Degraded() bool { return l.width < l.topology.Replicas }

// Topology returns the normalized topology, in which excluded nodes are down.
// The caller must not change it.
func (l *Lookup) Topology() topology.Topology { return l.topology }
