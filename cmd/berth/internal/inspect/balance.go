package inspect

import (
	"context"
	"fmt"

	"example.com/berth/cmd/berth/internal/console"
	"example.com/berth/cmd/berth/internal/exit"
	"example.com/berth/cmd/berth/internal/files"
	"example.com/berth/cmd/berth/internal/ref"
	"example.com/berth/cmd/berth/internal/render"
	"example.com/berth/service/bulk"
	"example.com/berth/service/keyio"
	"example.com/berth/service/preview"
	"example.com/berth/service/scenario"
)

// Balance prints how evenly a REF spreads keys.
func Balance(ctx context.Context, con *console.Console, o Options, name string) error {
	r, err := resolveSized(ctx, con, o, name)
	if err != nil {
		return err
	}
	var result struct {
		scenario.Balance
		Fit *scenario.Fit `json:"capacity,omitzero"`
	}
	if o.Keys.Path == "" {
		result.Balance, err = r.Balance(ctx)
	} else {
		err = o.count(ctx, con, func(keys keyio.Source) (_ *preview.KeyCount, err error) {
			result.Balance, err = bulk.Balance(ctx, r.Side, keys)
			return result.Keys, err
		})
	}
	if err != nil {
		return err
	}
	result.Fit = o.Capacity.OfBalance(r.Side, result.Balance)
	if err := con.Print(result, render.Balance(r.Label, r.Topology(), result.Balance.Balance, result.Fit, con.All)); err != nil {
		return err
	}
	return exit.UnlessFits(result.Fit)
}

// Outages prints what the loss of each node or zone of a REF would do.
func Outages(ctx context.Context, con *console.Console, o Options, name string, by preview.Unit) error {
	r, err := resolveSized(ctx, con, o, name)
	if err != nil {
		return err
	}
	var result struct {
		scenario.OutageReport
		Fit *scenario.Fit `json:"capacity,omitzero"`
	}
	if o.Keys.Path == "" {
		result.OutageReport, err = r.Outages(ctx, by)
	} else {
		err = o.count(ctx, con, func(keys keyio.Source) (_ *preview.KeyCount, err error) {
			result.OutageReport, err = bulk.Outages(ctx, r.Side, by, keys)
			return result.Keys, err
		})
	}
	if err != nil {
		return err
	}
	result.Fit = o.Capacity.OfOutages(r.Side, result.OutageReport)
	if err := con.Print(result, render.Outages(r.Label, r.Topology(), result.OutageReport.OutageReport, result.Fit, con.All)); err != nil {
		return err
	}
	return exit.UnlessFits(result.Fit)
}

// resolveSized is resolve for a question of load, whose side may have the sizes of its partitions.
func resolveSized(ctx context.Context, con *console.Console, o Options, name string) (*ref.Ref, error) {
	if err := o.Keys.Check(o.Capacity > 0); err != nil {
		return nil, err
	}
	if err := files.OneStdin(name, o.Keys.Path, o.Keys.PartitionSizes); err != nil {
		return nil, err
	}
	r, err := resolve(ctx, con, o, name)
	if err == nil {
		r.Sizes, err = con.ReadSizes(ctx, o.Keys, r.Side)
	}
	return r, err
}

// count refuses a file without keys, which would fit anywhere.
func (o Options) count(ctx context.Context, con *console.Console, use func(keyio.Source) (*preview.KeyCount, error)) error {
	return con.ReadKeys(ctx, o.Keys, true, func(keys keyio.Source) error {
		counted, err := use(keys)
		if err == nil && counted.Total == 0 {
			return fmt.Errorf("%s holds no keys", files.Label(o.Keys.Path))
		}
		return err
	})
}
