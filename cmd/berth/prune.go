package main

import (
	"context"

	"github.com/spf13/cobra"

	"example.com/berth/cmd/berth/internal/change"
	"example.com/berth/cmd/berth/internal/console"
)

func pruneCommand() *cobra.Command {
	c := newCommand(&cobra.Command{
		Use:   "prune SET",
		Short: "Remove a set's old versions and history",
		Long: `Remove all but a set's newest versions, and the history from before those.

A version that is active, in a rollout or next for a rollback stays, and no number
is used again. To prune after every write, give the server --keep-versions.`,
		Example: "  berth prune cache --keep 100\n  berth prune cache --keep 100 --yes",
	})
	var o change.Options
	keep := c.Flags().Int("keep", 0, "keep the newest `N` versions")
	c.yesFlag()
	c.expectFlag(&o)
	c.jsonFlag()
	c.serverFlags(&o.Refs.Server)
	return c.run(func(ctx context.Context, con *console.Console, args []string) error {
		return change.Prune(ctx, con, o, args[0], *keep)
	})
}
