package inspect

import (
	"context"

	"example.com/berth/cmd/berth/internal/console"
	"example.com/berth/cmd/berth/internal/render"
	"example.com/berth/service/preview"
)

// Balance prints how evenly a REF spreads keys.
func Balance(ctx context.Context, con *console.Console, o Options, name string) error {
	r, err := resolve(ctx, con, o, name)
	if err != nil {
		return err
	}
	balance, err := preview.Measure(ctx, r.Lookup)
	if err != nil {
		return err
	}
	balance.Set, balance.Version, balance.Stale = r.Set, r.Version, r.Stale
	return con.Print(balance, render.Balance(r.Label, r.Topology(), balance, con.All))
}
