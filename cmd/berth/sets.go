package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"example.com/berth/api"
	"example.com/berth/cmd/berth/internal/render"
	"example.com/berth/service/nodefile"
)

func setsCommand() *cobra.Command {
	var (
		server serverFlags
		format formatFlags
	)
	cmd := &cobra.Command{
		Use:               "sets",
		GroupID:           groupInspect,
		Short:             "List the sets",
		Example:           "  berth sets\n  berth sets --json",
		Args:              arguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			client, err := server.connect()
			if err != nil {
				return err
			}
			sets, err := client.Sets(cmd.Context())
			if err != nil {
				return err
			}
			if len(sets) == 0 && !format.json {
				note(cmd, "there are no sets yet; make one with 'berth apply SET FILE --create'")
				return nil
			}
			return format.print(cmd.OutOrStdout(), api.SetPage{Sets: sets}, render.Sets(sets))
		},
	}
	format.registerJSON(cmd)
	server.register(cmd)
	return cmd
}

// A history is a set's record with the API's two lists.
type history struct {
	*api.Set
	Versions    []api.VersionSummary `json:"versions"`
	Activations []api.Activation     `json:"activations"`
}

func historyCommand() *cobra.Command {
	var (
		server serverFlags
		format formatFlags
		limit  uint16
	)
	cmd := &cobra.Command{
		Use:               "history SET",
		GroupID:           groupInspect,
		Short:             "List a set's versions and activations",
		Example:           "  berth history cache\n  berth history cache --limit 0 --json",
		Args:              arguments,
		ValidArgsFunction: completer(&server),
		RunE: func(cmd *cobra.Command, args []string) error {
			client, err := server.connect()
			if err != nil {
				return err
			}
			set, err := client.Set(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			versions, err := client.Versions(cmd.Context(), set.Set, int(limit))
			if err != nil {
				return err
			}
			activations, err := client.Activations(cmd.Context(), set.Set, int(limit))
			if err != nil {
				return err
			}
			return format.print(cmd.OutOrStdout(), history{set, versions.Versions, activations.Activations}, render.History(set, versions, activations))
		},
	}
	cmd.Flags().Uint16Var(&limit, "limit", 20, "list the newest `N` of each; 0 lists all")
	format.registerJSON(cmd)
	server.register(cmd)
	return cmd
}

func showCommand() *cobra.Command {
	var (
		refs   refFlags
		format formatFlags
	)
	cmd := &cobra.Command{
		Use:     "show REF",
		GroupID: groupInspect,
		Short:   "Print a topology as a node file",
		Long:    "Print a topology, with its defaults filled in, as a file that apply takes back unchanged.\n\n" + refHelp,
		Example: `  berth show cache > nodes.yaml
  berth show cache@3 --json
  berth show nginx.conf --pool images`,
		Args:              arguments,
		ValidArgsFunction: completer(&refs.server),
		RunE: func(cmd *cobra.Command, args []string) error {
			r, err := refs.resolveOne(cmd, args[0], nil)
			if err != nil {
				return err
			}
			out := cmd.OutOrStdout()
			asStored := r.Record != nil && refs.settings.IsZero()
			switch {
			case format.json && asStored:
				return render.JSON(out, r.Record)
			case format.json:
				return render.JSON(out, r.Topology())
			case asStored:
				fmt.Fprintf(out, "# %s\n", render.Plain(r.Label))
			}
			return nodefile.Write(out, r.Topology())
		},
	}
	format.registerJSON(cmd)
	refs.register(cmd)
	return cmd
}
