// Package rendezvous is the engine of hrw: every live node draws a cost for a key, and the
// cheapest nodes own it.
//
// The simple version, in package plain, computes every cost and sorts. Here a key takes one of
// three paths, and all give the same owners:
//
//   - With equal weights the highest score wins, so one owner needs no cost at all (this file).
//   - Otherwise keys go through in rows of 32, ranked by rough costs. Those decide nearly every
//     key, and show which ones they do not (tickets.go).
//   - Those keys, and keys that come alone, get true costs for the few nodes that a cheap bound
//     cannot rule out (exact.go).
//
// The loops over nodes are kernels. kernels.go says what each does, in plain Go.
package rendezvous

import (
	"sync"

	"example.com/berth/registry/topology"
	"example.com/berth/service/placement/internal/engine"
	"example.com/berth/service/placement/internal/kernel"
	"example.com/berth/service/placement/internal/keyhash"
)

//go:generate go run -C ../asmgen . -out ../rendezvous/kernels_amd64.s rendezvous

// batch is the number of keys hashed at once.
const batch = 4 * rowKeys

type table struct {
	hasher     keyhash.Hasher
	first, all *race // for a key's first owner, and for all of them
}

// scratch is the working memory of one call.
type scratch struct {
	hashes     [batch]uint64
	keys       [batch]uint32
	zone, best [maxRowWidth + 1]row
	candidates []candidate
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// New returns the hrw engine for a checked topology.
func New(t topology.Topology) engine.Engine { return newTable(t, kernel.Best) }

func newTable(t topology.Topology, set kernel.Set) *table {
	live := engine.ByName(t, engine.Live(t))
	e := &table{hasher: keyhash.XXH64.WithTag(t.Options.Text(engine.HashTag.Name))}
	e.first = newRace(t, set, [][]int32{live}, []int32{0, 1})
	e.all = e.first
	if engine.Width(t) > 1 {
		zones, rounds := zonesAndRounds(t)
		e.all = newRace(t, set, zones, rounds)
	}
	return e
}

// Locate writes each key's owners.
func (e *table) Locate(owners []int32, keys []string) {
	width := e.all.width
	if len(keys) == 1 && width == 1 {
		owners[0] = e.Owner(keys[0])
		return
	}
	s := scratches.Get().(*scratch)
	for len(keys) > 0 {
		n := min(len(keys), batch)
		e.hasher.SumAll(s.hashes[:n], keys[:n])
		for i, hash := range s.hashes[:n] {
			s.keys[i] = uint32(hash >> 32)
		}
		e.all.locate(s, owners[:n*width], n)
		owners, keys = owners[n*width:], keys[n:]
	}
	scratches.Put(s)
}

// Owner returns one key's first owner.
func (e *table) Owner(key string) int32 {
	r, k := e.first, uint32(e.hasher.Sum(key)>>32)
	if r.equal {
		return winner(r.set, &r.columns, r.n, k)
	}
	var owner [1]int32
	s := scratches.Get().(*scratch)
	r.exact(s, owner[:], k)
	scratches.Put(s)
	return owner[0]
}

// Size returns the bytes that the engine holds, at most.
func (e *table) Size() int64 {
	if e.all == e.first {
		return e.first.size()
	}
	return e.first.size() + e.all.size()
}

// locate writes the owners of the first n of s.keys.
func (r *race) locate(s *scratch, owners []int32, n int) {
	if r.equal && r.width == 1 {
		rows := n - n%rowKeys
		winners(r.set, &r.columns, r.n, s.keys[:rows], owners)
		for i := rows; i < n; i++ {
			owners[i] = winner(r.set, &r.columns, r.n, s.keys[i])
		}
		return
	}
	i := 0
	for ; n-i >= r.fewestInRow; i += rowKeys {
		r.byTickets(s, owners[i*r.width:min(n, i+rowKeys)*r.width], (*row)(s.keys[i:]))
	}
	for ; i < n; i++ {
		r.exact(s, owners[i*r.width:][:r.width], s.keys[i])
	}
}
