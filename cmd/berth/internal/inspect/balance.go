package inspect

import (
	"context"

	"example.com/berth/cmd/berth/internal/console"
	"example.com/berth/cmd/berth/internal/render"
)

// Balance prints how evenly a REF spreads keys.
func Balance(ctx context.Context, con *console.Console, o Options, name string) error {
	r, err := resolve(ctx, con, o, name)
	if err != nil {
		return err
	}
	balance, err := r.Balance(ctx)
	if err != nil {
		return err
	}
	return con.Print(balance, render.Balance(r.Label, r.Topology(), balance.Balance, con.All))
}
