package main

import (
	"github.com/spf13/cobra"

	"example.com/berth/cmd/berth/internal/render"
	"example.com/berth/service/preview"
)

func balanceCommand() *cobra.Command {
	var (
		refs    refFlags
		exclude excludeFlag
		format  formatFlags
	)
	cmd := &cobra.Command{
		Use:     "balance REF",
		GroupID: groupInspect,
		Short:   "Show each node's share of the keys beside its share of the weight",
		Long:    "Show each node's and zone's share of the keys beside its share of the weight.\n\n" + refHelp,
		Example: `  berth balance cache
  berth balance nodes.txt --algorithm ring --option points=160`,
		Args:              arguments,
		ValidArgsFunction: completer(&refs.server),
		RunE: func(cmd *cobra.Command, args []string) error {
			r, err := refs.resolveOne(cmd, args[0], exclude)
			if err != nil {
				return err
			}
			balance, err := preview.Measure(cmd.Context(), r.Lookup)
			if err != nil {
				return err
			}
			balance.Set, balance.Version, balance.Stale = r.Set, r.Version, r.Stale
			return format.print(cmd.OutOrStdout(), balance, render.Balance(r.Label, r.Topology(), balance, format.all))
		},
	}
	format.registerReport(cmd)
	exclude.register(cmd, "treat this `NODE` as down")
	refs.register(cmd)
	return cmd
}
