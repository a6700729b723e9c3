package follow

import (
	"slices"
	"sync"
	"sync/atomic"

	"example.com/berth/registry/topology"
	"example.com/berth/service/placement"
)

// A Route says where one operation on one key goes. Its nodes must not be
// changed, and its slices are reused once it is Done.
type Route struct {
	// Read holds the key's owners, best first.
	Read []*topology.Node
	// Write holds those and then, during a rollout, the other side's. A write or
	// a delete must reach all of them.
	Write []*topology.Node
	// Revision is the set's that the route is for.
	Revision int64

	lease *lease
	turn  uint64
}

// Route begins an operation on a key. Call [Route.Done] when the operation has
// ended, with all its retries: until then, a rollout waits. It allocates nothing.
//
// It fails only for a named client that a rollout would not wait for, with
// [ErrNotJoined], [ErrEvicted], [ErrNameTaken] or [ErrClosed].
func (f *Follower) Route(key string) (Route, error) {
	l := leases.Get().(*lease)
	e := f.gate.enter(l.stripe)
	l.open = &e.open[l.stripe].Int64
	route := Route{Revision: e.snapshot.Revision, lease: l, turn: l.turn.Load()}
	if e.refusal != nil {
		route.Done()
		return Route{}, e.refusal
	}
	l.key[0], l.nodes = key, l.nodes[:0]
	if shift := e.snapshot.shift; shift == nil {
		l.addNodes(e.snapshot.Lookup, l.locate(&l.reads, e.snapshot.Lookup))
		route.Read = l.nodes
	} else {
		shifted := shift.Position(key) < shift.Progress
		own, other := shift.Sides(shifted)
		l.addNodes(own, l.locate(&l.reads, own))
		route.Read = l.nodes
		l.also = shift.Also(l.also[:0], l.reads, l.locate(&l.others, other), shifted)
		l.addNodes(other, l.also)
	}
	l.key[0] = ""
	route.Read, route.Write = slices.Clip(route.Read), slices.Clip(l.nodes)
	return route, nil
}

// Done ends the operation. Calling it again, or on the zero Route, does nothing.
func (r Route) Done() {
	if l := r.lease; l != nil && l.turn.CompareAndSwap(r.turn, r.turn+1) {
		l.open.Add(-1)
		leases.Put(l)
	}
}

// A lease is the memory of one open Route.
type lease struct {
	turn   atomic.Uint64 // counts its routes, so that an old one cannot end a later one
	stripe uint32
	open   *atomic.Int64

	key                 [1]string
	reads, others, also []int32
	nodes               []*topology.Node
}

var (
	leasesMade atomic.Uint32
	// A pool tends to give each core the same lease, and so a stripe of its own.
	leases = sync.Pool{New: func() any {
		room := make([]int32, 48) // whole cache lines, which no other core's lease shares
		return &lease{
			stripe: leasesMade.Add(1) % stripes, nodes: make([]*topology.Node, 0, 16),
			reads: room[:0:16], others: room[16:16:32], also: room[32:32],
		}
	}}
)

func (l *lease) locate(owners *[]int32, lookup *placement.Lookup) []int32 {
	*owners = slices.Grow((*owners)[:0], lookup.Width())[:lookup.Width()]
	lookup.Locate(*owners, l.key[:])
	return *owners
}

func (l *lease) addNodes(lookup *placement.Lookup, owners []int32) {
	nodes := lookup.Topology().Nodes
	for _, owner := range owners {
		if owner != placement.NoOwner {
			l.nodes = append(l.nodes, &nodes[owner])
		}
	}
}
