package render

import (
	"cmp"
	"maps"
	"slices"

	"example.com/berth/registry/topology"
	"example.com/berth/service/preview"
)

const (
	shortTransfers = 20
	shortRanges    = 8
)

// Transfers gathers the partitions that a change moves, by pair of nodes.
type Transfers map[[2]string]*transfer

// A transfer goes from one node to another. One of the two is "" for copies
// that are only dropped, or only made.
type transfer struct {
	ranges topology.Ranges
	count  int
	bytes  int64
}

// Add takes moves in order of partition. New owners replace the old ones in order.
func (t Transfers) Add(move preview.PartitionMove) error {
	for i := range max(len(move.Copy), len(move.Drop)) {
		var pair [2]string
		for side, names := range [][]string{move.Drop, move.Copy} {
			if i < len(names) {
				pair[side] = names[i]
			}
		}
		if t[pair] == nil {
			t[pair] = new(transfer)
		}
		t[pair].ranges.Add(move.Partition)
		t[pair].count++
		t[pair].bytes += move.Size
	}
	return nil
}

// partitionNoun is the algorithm's own word.
func (p Plan) partitionNoun() string {
	if p.After.Algorithm == "redis-cluster" {
		return "slot"
	}
	return "partition"
}

func (p Plan) partitionTotals() []line {
	totals := p.Diff.Partitions
	text := line{say(normal, "Exact: the owners differ for %s of %s", whole(totals.Moved), count(totals.Total, p.partitionNoun()))}
	if p.replicated() {
		text = append(text, say(normal, "; copies to make: %s", whole(totals.Copies)))
	}
	if totals.BytesTotal == 0 {
		return []line{text}
	}
	return []line{text, {say(normal, "To copy: %s; one copy of every %s is %s", size(totals.BytesCopied), p.partitionNoun(), size(totals.BytesTotal))}}
}

// transfers lists the partitions that go between each pair of nodes, the most first.
func (p Plan) transfers(page *Page) {
	pairs := slices.SortedFunc(maps.Keys(p.Transfers), func(a, b [2]string) int {
		return cmp.Or(p.Transfers[b].count-p.Transfers[a].count, slices.Compare(a[:], b[:]))
	})
	b := block{title: "To move", table: &table{columns: []column{{"from", false}, {}, {"to", false}, {"count", true}, {"size", true}, {p.partitionNoun() + "s", false}}}}
	if !p.All && len(pairs) > shortTransfers {
		pairs, b.note = pairs[:shortTransfers], "… and "+count(len(pairs)-shortTransfers, "more pair")+"; "
	}
	cut := b.note != ""
	for _, pair := range pairs {
		t := p.Transfers[pair]
		row := []line{nameOr(pair[0], "(new copy)"), {say(dim, "→")}, nameOr(pair[1], "(dropped)"), cell(whole(t.count)), nil, cell(t.ranges.String())}
		if p.Diff.Partitions.BytesTotal > 0 {
			row[4] = cell(size(t.bytes))
		}
		if !p.All && len(t.ranges) > shortRanges {
			row[5], cut = cell(t.ranges[:shortRanges].String()+" …"), true
		}
		b.table.rows = append(b.table.rows, row)
	}
	if cut {
		b.note += "--all lists them all"
	}
	page.blocks = append(page.blocks, b)
}

func nameOr(node, otherwise string) line {
	if node == "" {
		return line{say(dim, "%s", otherwise)}
	}
	return line{name(normal, node)}
}
