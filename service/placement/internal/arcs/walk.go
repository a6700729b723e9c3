package arcs

import (
	"context"
	"math"
	"slices"
	"sync"

	"example.com/berth/registry/topology"
	"example.com/berth/service/placement/internal/engine"
	"example.com/berth/service/placement/internal/spread"
)

// A Walk ranks nodes in the order first met from a key's point on, passing over
// those that are not live, and chooses replicas from that ranking.
type Walk struct {
	*Ring
	// own lists each node's points. Only a long walk needs it, so the first one
	// builds it, for every view of the ring.
	own  func() [][]uint32
	plan *spread.Plan
	// known lists the later owners of every arc of the ring's first Walk, if they are
	// few. Where a walk ends is too hard for the CPU to guess.
	known   []uint16
	view    bool // the ring is another Walk's, and may hold nodes that are not live
	walkers sync.Pool
}

// NewWalk returns the engine for a ring that holds the points of t's live nodes.
func NewWalk(ctx context.Context, ring *Ring, t topology.Topology) *Walk {
	own := sync.OnceValue(func() [][]uint32 { return ring.pointsByNode(len(t.Nodes)) })
	w := &Walk{Ring: ring, own: own, plan: spread.NewPlan(t)}
	width := w.plan.Width
	if KnownBytes(width) == 0 {
		return w
	}
	known, ends, owners := make([]uint16, 0, w.Len()*(width-1)), make([]uint64, batch), make([]int32, batch*width)
	for first := 0; first < w.Len(); first += batch {
		engine.Yield(ctx)
		n := min(batch, w.Len()-first)
		w.Read(first, ends[:n], owners)
		for arc := range n {
			for _, owner := range owners[arc*width:][1:width] {
				known = append(known, uint16(owner))
			}
		}
	}
	w.known = known
	return w
}

// KnownBytes returns what a Walk holds for each point, beside its ring, to give so many owners.
func KnownBytes(width int) int64 {
	if width > 5 {
		return 0
	}
	return 2 * int64(width-1)
}

// Without returns the engine with some nodes down, in a time that hardly grows
// with the ring. It returns nil if that would change the rounds.
func (w *Walk) Without(nodes []int32) engine.Engine {
	plan := w.plan.Without(nodes)
	if plan == nil {
		return nil
	}
	return &Walk{Ring: w.Ring, own: w.own, plan: plan, known: w.known, view: true}
}

// View returns the engine for other replicas, or with more nodes down.
func (w *Walk) View(t topology.Topology) engine.Engine {
	return &Walk{Ring: w.Ring, own: w.own, plan: spread.NewPlan(t), view: true}
}

func (r *Ring) pointsByNode(nodes int) [][]uint32 {
	counts := make([]int, nodes)
	for point := range r.n {
		counts[r.node(point)]++
	}
	lists, room := make([][]uint32, nodes), make([]uint32, r.n)
	for node, count := range counts {
		lists[node], room = room[:0:count], room[count:]
	}
	for point := range r.n {
		lists[r.node(point)] = append(lists[r.node(point)], uint32(point))
	}
	return lists
}

// Size returns the bytes held, the lists that a long walk would build included.
func (w *Walk) Size() int64 {
	size := 64 * int64(len(w.plan.ZoneOf))
	if !w.view {
		size += w.Ring.Size() + 4*int64(w.n) + 2*int64(len(w.known))
	}
	return size
}

// Locate writes each key's owners.
func (w *Walk) Locate(owners []int32, keys []string) {
	if w.plan.Width == 1 {
		w.Ring.Locate(owners, keys)
		for i := 0; w.view && i < len(keys); i++ {
			if w.plan.ZoneOf[owners[i]] == 0 {
				owners[i] = w.Owner(keys[i])
			}
		}
		return
	}
	walker, width := w.walker(), w.plan.Width
	for len(keys) > 0 {
		n := min(batch, len(keys))
		w.hasher.SumAll(walker.hashes[:n], keys[:n])
		w.find(walker.points[:], owners, walker.hashes[:n])
		walker.chooseAll(owners[:n*width], walker.points[:n])
		owners, keys = owners[n*width:], keys[n:]
	}
	w.walkers.Put(walker)
}

// Owner returns a key's first owner.
func (w *Walk) Owner(key string) int32 {
	point := w.findOne(w.hasher.Sum(key))
	for next := point; next <= min(point+shortWalk, w.n); next++ {
		if node := w.node(next); w.plan.ZoneOf[node] != 0 {
			return node
		}
	}
	walker := w.walker()
	defer w.walkers.Put(walker)
	walker.choose(walker.owners, point)
	return walker.owners[0]
}

// Read describes arcs from number first on.
func (w *Walk) Read(first int, ends []uint64, owners []int32) {
	if w.plan.Width == 1 && !w.view {
		w.Ring.Read(first, ends, owners)
		return
	}
	walker, width := w.walker(), w.plan.Width
	for i := range slices.Backward(ends) {
		ends[i] = w.value(first + i)
		switch {
		case w.known != nil && !w.view:
			w.recall(owners[i*width:][:width], first+i)
		case i == len(ends)-1:
			walker.pick(owners[i*width:][:width], first+i)
		default:
			walker.stepBack(owners[i*width:][:width], first+i)
		}
	}
	w.walkers.Put(walker)
}

func (w *Walk) recall(owners []int32, point int) {
	owners[0], owners = w.node(point), owners[1:]
	for place, owner := range w.known[point*len(owners):][:len(owners)] {
		owners[place] = int32(owner)
	}
}

// A walker is the scratch space of one goroutine.
type walker struct {
	*Walk
	picker *spread.Picker
	hashes [batch]uint64
	points [batch]uint32
	owners []int32
	turn   uint64   // counts the walks
	met    []uint64 // by zone: the last turn that met it
	ahead  []uint64 // steps to a node, in the high half, and the node
}

func (w *Walk) walker() *walker {
	if pooled, ok := w.walkers.Get().(*walker); ok {
		return pooled
	}
	met := make([]uint64, len(w.plan.Zones))
	met[0] = math.MaxUint64 // nodes that are not live are never new
	return &walker{Walk: w, picker: w.plan.NewPicker(), owners: make([]int32, w.plan.Width), met: met}
}

// shortWalk is the number of steps, beyond one an owner, that most walks stay within.
const shortWalk = 32

func (w *walker) chooseAll(owners []int32, points []uint32) {
	width := w.plan.Width
	if w.known == nil {
		for i, point := range points {
			w.choose(owners[i*width:][:width], int(point))
		}
		return
	}
	for i, point := range points {
		w.recall(owners[i*width:][:width], int(point))
	}
	// Only a key that has lost an owner gets others.
	for i := 0; w.view && i < len(owners); i++ {
		if w.plan.ZoneOf[owners[i]] == 0 {
			w.choose(owners[i-i%width:][:width], int(points[i/width]))
		}
	}
}

func (w *walker) choose(owners []int32, point int) {
	if !w.plan.OneRound() || !w.firstOfEachZone(owners, point) {
		w.pick(owners, point)
	}
}

// firstOfEachZone is pick for the usual case, in which the owners are the first
// nodes of different zones and lie close by. It reports whether they did.
func (w *walker) firstOfEachZone(owners []int32, point int) bool {
	w.turn++
	turn, met, zoneOf, found := w.turn, w.met, w.plan.ZoneOf, 0
	for _, word := range w.words[point:min(point+len(owners)+shortWalk, w.n)] {
		node := int32(word&nodeMask) - 1
		last := &met[zoneOf[node]]
		owners[found] = node
		if *last < turn {
			found++
		}
		*last = max(*last, turn)
		if found == len(owners) {
			return true
		}
	}
	return false
}

// pick walks until the owners are complete, or until it is quicker to ask each
// node still in question where its next point is.
func (w *walker) pick(owners []int32, point int) {
	w.picker.Start(owners)
	for steps := len(owners) + shortWalk; ; steps *= 2 {
		for range steps {
			if point == w.n {
				point = 0
			}
			if w.picker.Offer(w.node(point)) {
				return
			}
			point++
		}
		if len(w.plan.Zones) <= steps && w.inQuestion() <= steps/8 {
			w.jump(point)
			return
		}
	}
}

// stepBack is pick for the point before the one just picked. Its ranking only
// puts one node in front, so its owners are among that node and the last ones.
func (w *walker) stepBack(owners []int32, point int) {
	w.owners = append(w.owners[:0], w.picker.Ranked()...)
	w.picker.Start(owners)
	for i, done := 0, w.picker.Offer(w.node(point)); !done; i++ {
		done = w.picker.Offer(w.owners[i])
	}
}

func (w *walker) inQuestion() (nodes int) {
	for zone, members := range w.plan.Zones {
		if w.picker.Open(int32(zone)) && (len(members) > 1 || !w.picker.Taken(members[0])) {
			nodes += len(members)
		}
	}
	return nodes
}

// jump offers the nodes still in question in the order that a walk from point
// would meet them.
func (w *walker) jump(point int) {
	own := w.own()
	w.ahead = w.ahead[:0]
	for zone, members := range w.plan.Zones {
		if !w.picker.Open(int32(zone)) {
			continue
		}
		for _, node := range members {
			next := uint64(own[node][0]) + uint64(w.n)
			if i, _ := slices.BinarySearch(own[node], uint32(point)); i < len(own[node]) {
				next = uint64(own[node][i])
			}
			w.ahead = append(w.ahead, next<<32|uint64(node))
		}
	}
	slices.Sort(w.ahead)
	for _, entry := range w.ahead {
		if w.picker.Offer(int32(entry)) {
			return
		}
	}
}
