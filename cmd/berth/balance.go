package main

import (
	"context"

	"github.com/spf13/cobra"

	"example.com/berth/cmd/berth/internal/console"
	"example.com/berth/cmd/berth/internal/inspect"
)

func balanceCommand() *cobra.Command {
	c := newCommand(&cobra.Command{
		Use:   "balance REF",
		Short: "Show each node's share of the keys beside its share of the weight",
		Long:  "Show each node's and zone's share of the keys beside its share of the weight.\n\n" + refHelp,
		Example: `  berth balance cache
  berth balance nodes.txt --algorithm ring --option points=160`,
	})
	var o inspect.Options
	c.reportFlags()
	c.excludeFlag(&o.Exclude, "treat this `NODE` as down")
	c.refFlags(&o.Refs)
	return c.run(func(ctx context.Context, con *console.Console, args []string) error {
		return inspect.Balance(ctx, con, o, args[0])
	})
}
