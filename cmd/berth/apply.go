package main

import (
	"github.com/spf13/cobra"

	"example.com/berth/api"
	"example.com/berth/cmd/berth/internal/edit"
)

func applyCommand() *cobra.Command {
	var (
		proposal  proposalFlags
		flags     changeFlags
		storeOnly bool
	)
	cmd := &cobra.Command{
		Use:     "apply SET [FILE]",
		GroupID: groupChange,
		Short:   "Plan a change, confirm it, then store and activate it",
		Long: `Plan a change, confirm it, then store and activate it. If the set changes
meanwhile, nothing is stored and the exit status is 4.

` + proposalHelp,
		Example: `  berth apply cache nodes.yaml --create
  berth apply cache nodes.yaml --yes --max-moved 10% --expect 7 -m "Add cache-d"
  berth apply cache --weight cache-a=2
  berth apply cache nodes.yaml --no-activate`,
		Args:              arguments,
		ValidArgsFunction: completer(&proposal.refs.server),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := proposal.check(args); err != nil {
				return err
			}
			c, err := proposal.propose(cmd, args, flags.guard)
			if err != nil {
				return err
			}
			return flags.store(cmd, c, !storeOnly)
		},
	}
	flags.register(cmd)
	cmd.Flags().BoolVar(&storeOnly, "no-activate", false, "only store the version, for 'berth activate' to use later")
	proposal.register(cmd)
	proposal.refs.register(cmd)
	cmd.MarkFlagsMutuallyExclusive("create", "no-activate")
	return cmd
}

func downCommand() *cobra.Command {
	return stateCommand("down", "Mark nodes as down, so that others take their keys",
		func(nodes []string) edit.List { return edit.List{Down: nodes} })
}

func upCommand() *cobra.Command {
	return stateCommand("up", "Mark nodes as up again",
		func(nodes []string) edit.List { return edit.List{Up: nodes} })
}

// stateCommand returns a command that applies an edit of the named nodes.
func stateCommand(verb, short string, edits func(nodes []string) edit.List) *cobra.Command {
	cmd := &cobra.Command{
		Use:     verb + " SET NODE...",
		Short:   short,
		Long:    short + ". This stores and activates a new version.",
		Example: "  berth " + verb + " cache cache-b\n  berth " + verb + ` cache cache-b cache-c --yes -m "Rack 7"`,
	}
	var flags changeFlags
	flags.register(cmd)
	return changing(cmd, &flags.guard, func(c *change, nodes []string) error {
		if err := c.derive(c.before.Topology(), edits(nodes), "proposal"); err != nil {
			return err
		}
		return flags.store(cmd, c, true)
	})
}

// store reviews a change and stores its topology. It asks first only if the
// version is to become active.
func (f *changeFlags) store(cmd *cobra.Command, c *change, activate bool) error {
	question, err := f.review(cmd, c)
	if err != nil {
		return err
	}
	if c.before != nil && c.before.Topology().Equal(c.after.Topology()) {
		return f.done(cmd, c.before.Record, "%s stays active, at revision %d.", c.before.Label, c.revision)
	}
	if activate {
		if err := f.confirm(cmd, question); err != nil {
			return err
		}
	}
	params := api.StoreVersionParams{Activate: &activate, Comment: &f.comment, Expect: &c.revision}
	v, err := c.client.Store(cmd.Context(), c.set, c.after.Topology(), params)
	switch {
	case err != nil:
		return c.failed(err)
	case activate:
		return f.done(cmd, v, "%s@%d is now active, at revision %d.", v.Set, v.Version, v.Revision)
	}
	return f.done(cmd, v, "%s@%d is stored. To activate it: berth activate %[1]s %[2]d", v.Set, v.Version)
}
