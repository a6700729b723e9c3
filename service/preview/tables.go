package preview

import (
	"context"

	"example.com/berth/service/internal/cpu"
	"example.com/berth/service/placement"
)

// PartitionTotals counts the partitions in a diff between two tables.
type PartitionTotals struct {
	Total int `json:"total"`
	// Moved counts those whose list of owners differs in any way, and Copies the copies to make.
	Moved  int `json:"moved"`
	Copies int `json:"copies"`
	// With sizes, BytesTotal counts each partition once, and BytesCopied once for each new copy.
	BytesTotal  int64 `json:"bytes_total,omitzero"`
	BytesCopied int64 `json:"bytes_copied,omitzero"`
}

// Tables reports whether two lookups have tables over one key hash, so that what
// moves between them is a list of partitions.
func Tables(before, after *placement.Lookup) bool {
	if before == nil {
		return false
	}
	was, is := before.Table(), after.Table()
	return was != nil && is != nil && was.Space == is.Space
}

// A piece is the keys that two partitions have in common, one of each side. That
// is all of the second, unless the number of partitions falls or changes oddly.
type piece struct {
	partition int // afterwards
	from, to  []int32
	amount    float64
	size      int64
}

// pieces yields those in the pair's range, in order.
func (p *pair) pieces(yield func(piece) bool) {
	before, after := p.before.table.Holders, p.after.table.Holders
	n, m := int64(before.Len()), int64(after.Len())
	// Of n*m equal parts of the keys, a partition has m before, and n afterwards.
	for start := int64(0); start < n*m; {
		was, is := start/m, start/n
		end := min((was+1)*m, (is+1)*n)
		next := piece{int(is), before.Row(int(was)), after.Row(int(is)), float64(end - start), 0}
		if p.sizes != nil {
			size, parts := p.sizes[was], func(size, at int64) int64 { return size/m*(at-was*m) + size%m*(at-was*m)/m }
			next.size = parts(size, end) - parts(size, start)
		}
		if p.only.Contains(float64(is)/float64(m)) && !yield(next) {
			return
		}
		start = end
	}
}

// tallyTables goes through two tables together.
func tallyTables(ctx context.Context, p *pair) (*tally, error) {
	t, count := newTally(p, Exact), float64(p.after.table.Holders.Len())
	t.partitions = new(PartitionTotals)
	seen, moved := -1, -1 // the last partition of each kind
	for piece := range p.pieces {
		if piece.partition%1024 == 0 {
			if err := cpu.Yield(ctx); err != nil {
				return nil, err
			}
		}
		if piece.partition != seen {
			seen, t.partitions.Total = piece.partition, t.partitions.Total+1
		}
		t.partitions.BytesTotal = addBytes(t.partitions.BytesTotal, piece.size)
		if !t.add(piece.from, piece.to, piece.amount, piece.size) {
			continue
		}
		t.partitions.Copies += len(t.gaining)
		if piece.partition != moved {
			moved, t.partitions.Moved = piece.partition, t.partitions.Moved+1
		} else if p.marking {
			t.marks = t.marks[:len(t.marks)-1] // A partition shifts whole.
		}
		if p.marking {
			t.mark(float64(piece.partition+1) / count)
		}
	}
	for _, node := range t.nodes {
		t.partitions.BytesCopied = addBytes(t.partitions.BytesCopied, node.bytesGained)
	}
	return t, nil
}

// A PartitionMove is a partition whose owners differ. It has the number that it has afterwards.
type PartitionMove struct {
	Partition int      `json:"partition"`
	From      []string `json:"from"`
	To        []string `json:"to"`
	// Copy lists the owners that are new to it, and Drop those that lose it.
	Copy []string `json:"copy"`
	Drop []string `json:"drop"`
	// Size is its bytes, if sizes were given.
	Size int64 `json:"size,omitzero"`
}

// Sizes holds the bytes of each partition of a table, before any change. It may be nil.
type Sizes []int64

// PartitionMoves calls use for each partition in the range whose owners differ, in
// order, until that fails. The lookups must have [Tables].
func (c Comparison) PartitionMoves(use func(PartitionMove) error) error {
	p := c.pair()
	t := newTally(p, Exact)
	names := func(numbers []int32) []string {
		names := make([]string, len(numbers))
		for i, number := range numbers {
			names[i] = p.names[number]
		}
		return names
	}
	for piece := range p.pieces {
		if p.same(piece.from, piece.to) {
			continue
		}
		t.exchange(piece.from, piece.to)
		if err := use(PartitionMove{piece.partition, c.Before.Names(piece.from), c.After.Names(piece.to), names(t.gaining), names(t.losing), piece.size}); err != nil {
			return err
		}
	}
	return nil
}
