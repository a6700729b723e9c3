package change

import (
	"context"
	"fmt"
	"io"

	"example.com/berth/cmd/berth/internal/exit"
	"example.com/berth/cmd/berth/internal/files"
	"example.com/berth/cmd/berth/internal/render"
	"example.com/berth/service/bulk"
	"example.com/berth/service/keyio"
	"example.com/berth/service/preview"
	"example.com/berth/service/scenario"
)

// measure returns what moves.
func (c *change) measure(ctx context.Context) (diff scenario.Diff, err error) {
	switch {
	case c.Moves == "":
		return c.list(ctx, nil)
	case c.Keys.Path == "" && !c.sides().HasPartitions():
		return diff, exit.Usagef("--moves needs --keys FILE, unless both sides have a table of partitions")
	}
	err = files.Write(c.Moves, 0o666, func(w io.Writer) error {
		diff, err = c.list(ctx, w)
		return err
	})
	return diff, err
}

// list returns what moves, and writes the keys or else the partitions that do to w, if any.
func (c *change) list(ctx context.Context, w io.Writer) (diff scenario.Diff, err error) {
	if c.Keys.Path != "" {
		return c.count(ctx, w)
	}
	if c.before != nil {
		if c.before.Sizes, err = c.con.ReadSizes(ctx, c.Keys, c.before.Side); err != nil {
			return diff, err
		}
	}
	switch diff, err = c.sides().Diff(ctx, c.flows()); {
	case err != nil || w == nil:
		return diff, err
	case c.Moves != "":
		return diff, bulk.WritePartitionMoves(w, c.sides())
	}
	return diff, bulk.WriteArray(w, c.sides().PartitionMoves)
}

// count locates the keys on both sides, and writes those that move to w, if any.
func (c *change) count(ctx context.Context, w io.Writer) (diff scenario.Diff, err error) {
	moves := bulk.Moves{Change: c.sides(), Lines: c.Moves != ""}
	printing := w != nil && !moves.Lines && render.IsTerminal(c.con.Out)
	err = c.con.ReadKeys(ctx, c.Keys, !printing, func(keys keyio.Source) error {
		counter, err := moves.Count(ctx, w, keys)
		if err != nil {
			return err
		}
		// Nothing moves among no keys, and that would pass any budget. A range may well be empty.
		if diff = c.sides().Counted(counter, c.flows()); diff.Keys.Total == 0 && (c.Range == preview.Range{} || c.Budget != nil) {
			return fmt.Errorf("%s holds no keys", files.Label(c.Keys.Path))
		}
		return nil
	})
	return diff, err
}

func (c *change) flows() int {
	if c.con.All {
		return scenario.MaxFlows
	}
	return scenario.DefaultFlows
}
