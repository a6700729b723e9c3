package preview

import (
	"context"
	"slices"

	"example.com/berth/registry/topology"
	"example.com/berth/service/internal/cpu"
	"example.com/berth/service/placement"
)

// TryOutages is the function [TryOutages] with loads that go by bytes.
func (s Sizes) TryOutages(ctx context.Context, lookup *placement.Lookup, by Unit) (OutageReport, error) {
	if lookup.Table() == nil {
		return TryOutages(ctx, lookup, by)
	}
	t, err := newTrial(lookup, by)
	if err != nil {
		return OutageReport{}, err
	}
	return t.tryTable(ctx, s)
}

// A partitionLoad is a partition's keys, and what a ledger counts of them.
type partitionLoad struct{ keys, amount float64 }

func (t *trial) tryTable(ctx context.Context, sizes Sizes) (OutageReport, error) {
	l, loads := newLedger(t), slices.Repeat([]partitionLoad{{1, 1}}, t.after.table.Live.Len())
	for partition, size := range sizes {
		l.sized, loads[partition].amount = true, float64(size)
	}
	if err := l.enterTable(ctx, loads); err != nil {
		return OutageReport{}, err
	}
	return l.outages(Exact), nil
}

// addToTable adds keys up by partition, since all of one have the same fate.
func (c *OutageCounter) addToTable(ctx context.Context, keys []string, sizes []int64) {
	cpu.Lock(ctx, &c.mu)
	defer c.mu.Unlock()
	if c.totals.Total += int64(len(keys)); c.loads == nil {
		c.loads = make([]partitionLoad, c.after.table.Live.Len())
	}
	for i, key := range keys {
		load, amount := &c.loads[c.after.Partition(key)], 1.0
		if len(sizes) > 0 {
			amount, c.ledger.sized, c.totals.BytesTotal = float64(sizes[i]), true, addBytes(c.totals.BytesTotal, sizes[i])
		}
		load.keys, load.amount = load.keys+1, load.amount+amount
	}
}

func (c *OutageCounter) flushTable(ctx context.Context) error {
	loads := c.loads
	if c.loads = nil; loads == nil {
		return nil
	}
	return c.ledger.enterTable(ctx, loads)
}

// enterTable records what a table's nodes hold, and what each loss does.
func (l *ledger) enterTable(ctx context.Context, loads []partitionLoad) (err error) {
	table := l.after.table
	var heirs topology.Rows
	if l.by == ByNode {
		if heirs, err = l.after.TableHeirs(ctx); err != nil {
			return err
		}
	}
	for partition, load := range loads {
		owners := table.Live.Row(partition)
		if l.hold(owners, load.keys, load.amount); l.by == ByNode && owners[0] != placement.NoOwner {
			l.bequeath(owners, heirs.Row(partition), load.keys, load.amount)
		}
	}
	for at, loss := range l.losses {
		if l.by == ByNode || len(loss.numbers) == len(l.alive) {
			break
		}
		view, err := l.without(ctx, loss)
		if err != nil {
			return err
		}
		after := view.Table().Live
		for partition, load := range loads {
			l.compare(at, table.Live.Row(partition), after.Row(partition), load.keys, load.amount)
		}
	}
	if table.Fixed {
		clear(l.moved) // The keys have no owner, and no other takes them.
	}
	return nil
}
