package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"example.com/berth/cmd/berth/internal/ref"
	"example.com/berth/cmd/berth/internal/render"
	"example.com/berth/cmd/berth/internal/verify"
)

func verifyCommand() *cobra.Command {
	var (
		refs    refFlags
		exclude excludeFlag
		format  formatFlags
	)
	cmd := &cobra.Command{
		Use:     "verify REF FILE",
		GroupID: groupInspect,
		Short:   "Hold a topology against observed pairs of key and node",
		Long: `Hold a topology against observed pairs of key and node, to prove the model
before trusting a preview. The exit status is 1 if any pair is wrong.

Each line of FILE is a key and a node's name or address, with a tab, a comma
or a space between.

` + refHelp,
		Example: `  berth verify cache observed.tsv
  cut -f 3,7 access.log | berth verify nginx.conf -`,
		Args:              arguments,
		ValidArgsFunction: completer(&refs.server),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := oneStdin(args...); err != nil {
				return err
			}
			r, err := refs.resolveOne(cmd, args[0], exclude)
			if err != nil {
				return err
			}
			report, err := checkPairs(cmd, r, args[1])
			if err != nil {
				return err
			}
			if err := format.print(cmd.OutOrStdout(), report, render.Verification(r.Label, report)); err != nil {
				return err
			}
			return verdict(report)
		},
	}
	format.registerJSON(cmd)
	exclude.register(cmd, "treat this `NODE` as down, as it was when the pairs were seen")
	refs.register(cmd)
	return cmd
}

func checkPairs(cmd *cobra.Command, r *ref.Ref, path string) (report verify.Report, err error) {
	err = stream(cmd, path, true, func(in io.Reader) error {
		if report, err = verify.Check(cmd.Context(), r.Lookup, in); err != nil {
			return fmt.Errorf("%s: %w", ref.Label(path), err)
		}
		return nil
	})
	return report, err
}

func verdict(report verify.Report) error {
	switch {
	case report.Wrong > 0:
		return withHint(errors.New("the model does not match what was observed"),
			"check that the key is exactly what the program hashes, and that no node was down at the time (--exclude)")
	case report.Right == 0:
		return errors.New("no pair could be checked")
	}
	return nil
}
