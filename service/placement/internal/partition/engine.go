package partition

import (
	"example.com/berth/registry/topology"
	"example.com/berth/service/placement/internal/keyhash"
)

// An Engine locates keys in a table. Nothing in it may be changed.
type Engine struct {
	// Stored is the topology's table. Live is what lookups answer, given the down
	// nodes and the replicas asked for. They are one table if those change nothing.
	Stored, Live topology.Rows

	hasher keyhash.Hasher
	count  uint64
}

func newEngine(t topology.Topology, hasher keyhash.Hasher) *Engine {
	rows, err := t.Rows(Count(t), t.Table.Width()) // A variant's replicas may not be the table's.
	if err != nil {
		panic(err) // The table was checked when the topology was normalized.
	}
	return &Engine{Stored: rows, hasher: hasher, count: uint64(rows.Len())}
}

// Space names the key hash.
func (e *Engine) Space() string { return e.hasher.Space() }

// Partitions returns their number.
func (e *Engine) Partitions() int { return int(e.count) }

// Partition returns a key's partition.
func (e *Engine) Partition(key string) int { return of(e.hasher.Sum(key), e.count) }

func of(hash, count uint64) int { return int((hash >> 32) * count >> 32) }

// Owner returns a key's first owner.
func (e *Engine) Owner(key string) int32 { return e.Live.Owners[e.Partition(key)*e.Live.Width] }

// Locate writes each key's owners.
func (e *Engine) Locate(owners []int32, keys []string) {
	var buffer [128]uint64
	for len(keys) > 0 {
		hashes := buffer[:min(len(buffer), len(keys))]
		e.hasher.SumAll(hashes, keys[:len(hashes)])
		copyRows(owners, e.Live, hashes, e.count)
		owners, keys = owners[len(hashes)*e.Live.Width:], keys[len(hashes):]
	}
}

// copyRows spells out the usual widths, for which a call of copy costs more than the hash.
func copyRows(owners []int32, rows topology.Rows, hashes []uint64, count uint64) {
	switch table := rows.Owners; rows.Width {
	case 1:
		owners = owners[:len(hashes)]
		for i, hash := range hashes {
			owners[i] = table[of(hash, count)]
		}
	case 2:
		for i, hash := range hashes {
			*(*[2]int32)(owners[2*i:]) = [2]int32(table[2*of(hash, count):])
		}
	case 3:
		for i, hash := range hashes {
			*(*[3]int32)(owners[3*i:]) = [3]int32(table[3*of(hash, count):])
		}
	default:
		for i, hash := range hashes {
			copy(owners[i*rows.Width:], rows.Row(of(hash, count)))
		}
	}
}

// Size returns the bytes that the engine holds, at most.
func (e *Engine) Size() int64 {
	size := 4 * int64(cap(e.Stored.Owners))
	if &e.Live.Owners[0] != &e.Stored.Owners[0] {
		size += 4 * int64(cap(e.Live.Owners))
	}
	return size
}
