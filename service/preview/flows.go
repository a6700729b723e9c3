package preview

import (
	"cmp"
	"maps"
	"slices"
)

type flow struct {
	from, to int32
	amount   float64
}

// A ranking keeps the largest flows of those offered.
type ranking struct {
	limit int
	floor float64 // no smaller flow can be among them
	flows []flow
}

func (r *ranking) offer(f flow) {
	if f.amount < r.floor || r.limit == 0 {
		return
	}
	r.flows = append(r.flows, f)
	if len(r.flows)/2 > r.limit {
		r.floor = r.sorted()[r.limit-1].amount
	}
}

func (r *ranking) sorted() []flow {
	slices.SortFunc(r.flows, func(a, b flow) int {
		return cmp.Or(cmp.Compare(b.amount, a.amount), cmp.Compare(a.from, b.from), cmp.Compare(a.to, b.to))
	})
	r.flows = r.flows[:min(len(r.flows), r.limit)]
	return r.flows
}

// The bounds on a flowTable's memory, each about 16 MiB.
const (
	maxDenseFlows  = 1 << 21
	maxSparseFlows = 400_000
	flowTableBytes = 24 << 20
)

// A flowTable adds up flows: in a map while few pairs of nodes have one, then
// in a matrix. With too many nodes for a matrix, a full map follows only the
// flows that it has met, which the large ones are first to be.
type flowTable struct {
	nodes      int64
	sparse     map[int64]float64
	dense      []float64
	incomplete bool
	calculated int // flows, by addFlows
}

func newFlowTable(nodes int) *flowTable {
	return &flowTable{nodes: int64(nodes), sparse: map[int64]float64{}}
}

func (t *flowTable) add(from, to int32, amount float64) {
	cell := int64(from)*t.nodes + int64(to)
	switch {
	case t.dense != nil:
		t.dense[cell] += amount
	case len(t.sparse) == maxSparseFlows && t.sparse[cell] == 0:
		t.incomplete = true
	default:
		t.sparse[cell] += amount
		if cells := t.nodes * t.nodes; cells <= maxDenseFlows && int64(len(t.sparse)) > cells/64 {
			t.dense = make([]float64, cells)
			for cell, amount := range t.sparse {
				t.dense[cell] = amount
			}
			t.sparse = nil
		}
	}
}

// afford reports whether there is time to calculate so many more flows.
func (t *flowTable) afford(flows int) bool {
	t.calculated += flows
	t.incomplete = t.incomplete || t.calculated > 1<<25
	return !t.incomplete
}

// rank offers the flows to a ranking, and returns how many there are.
func (t *flowTable) rank(r *ranking) (count int) {
	for f := range t.all {
		count++
		r.offer(f)
	}
	return count
}

// all yields the flows, in the same order every time.
func (t *flowTable) all(yield func(flow) bool) {
	at := func(cell int64, amount float64) flow {
		return flow{int32(cell / t.nodes), int32(cell % t.nodes), amount}
	}
	for _, cell := range slices.Sorted(maps.Keys(t.sparse)) {
		if !yield(at(cell, t.sparse[cell])) {
			return
		}
	}
	for cell, amount := range t.dense {
		if amount > 0 && !yield(at(int64(cell), amount)) {
			return
		}
	}
}
