package main

import (
	"slices"

	"github.com/spf13/cobra"

	"example.com/berth/cmd/berth/internal/ref"
)

func diffCommand() *cobra.Command {
	var (
		refs    refFlags
		exclude excludeFlag
		report  diffFlags
	)
	cmd := &cobra.Command{
		Use:     "diff REF REF",
		GroupID: groupInspect,
		Short:   "Show what moves between two topologies",
		Long:    "Show what moves between two topologies.\n\n" + refHelp,
		Example: `  berth diff old.yaml new.yaml
  berth diff cache@1 cache@2 --max-moved 10%
  berth diff nginx.conf nginx.new.conf --keys urls.txt --distinct
  berth diff cache new.csv --keys sizes.tsv --sizes --moves moves.jsonl`,
		Args:              arguments,
		ValidArgsFunction: completer(&refs.server),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := report.check(args...); err != nil {
				return err
			}
			if !refs.settings.IsZero() && !slices.ContainsFunc(args, ref.IsFile) {
				return withHint(usagef("--algorithm, --replicas and --option are for files, and neither REF is one"),
					"to price a switch, try 'berth plan SET --algorithm NAME'")
			}
			sides, err := refs.resolve(cmd, args...)
			if err != nil {
				return err
			}
			if err := exclude.apply(sides[1]); err != nil {
				return err
			}
			if err := ref.Comparable(sides[0], sides[1]); err != nil {
				return err
			}
			return report.run(cmd, &change{before: sides[0], after: sides[1]})
		},
	}
	report.register(cmd)
	exclude.register(cmd, "treat this `NODE` as down in the second REF")
	refs.register(cmd)
	return cmd
}
