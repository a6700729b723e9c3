package main

import (
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"example.com/berth/cmd/berth/internal/files"
	"example.com/berth/cmd/berth/internal/ref"
	"example.com/berth/cmd/berth/internal/render"
	"example.com/berth/service/keyio"
	"example.com/berth/service/preview"
)

// The flows that a diff holds, as in the API: by default, and at most.
const (
	someFlows = 1_000
	allFlows  = 100_000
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
			return report.run(cmd, sides[0], sides[1])
		},
	}
	report.register(cmd)
	exclude.register(cmd, "treat this `NODE` as down in the second REF")
	refs.register(cmd)
	return cmd
}

// diffFlags say how to measure a change and report it.
type diffFlags struct {
	keys   keyFlags
	moves  string
	guard  guardFlags
	format formatFlags
}

func (f *diffFlags) register(cmd *cobra.Command) {
	f.keys.register(cmd)
	cmd.Flags().BoolVar(&f.keys.format.Sizes, "sizes", false, "each line of --keys is a key, a tab and its size in bytes")
	cmd.Flags().StringVar(&f.moves, "moves", "", "write each key that moves to `FILE`, as JSON Lines")
	f.guard.registerBudget(cmd)
	f.format.registerReport(cmd)
}

// check refuses flags that make no sense with each other or with the other inputs.
func (f *diffFlags) check(inputs ...string) error {
	inputs = append(slices.Clone(inputs), f.keys.path)
	switch {
	case f.keys.path == "" && (f.keys != keyFlags{} || f.moves != ""):
		return usagef("--moves, --sizes, --distinct and --base64 need --keys FILE")
	case f.moves == "-":
		return usagef("--moves needs a file; --json prints the moves")
	case slices.ContainsFunc(inputs, func(input string) bool { return files.Same(f.moves, input) }):
		return usagef("--moves would overwrite %s, which is an input", f.moves)
	}
	return oneStdin(inputs...)
}

// run reports a change on standard output, and then holds it against the budget.
func (f *diffFlags) run(cmd *cobra.Command, before, after *ref.Ref) (err error) {
	var diff preview.Diff
	if f.format.json && f.keys.path != "" && f.moves == "" {
		err = render.JSONWithList(cmd.OutOrStdout(), "moves", func(w io.Writer) (any, error) {
			diff, err = f.count(cmd, before, after, w)
			return diff, err
		})
	} else if diff, err = f.measure(cmd, before, after); err == nil {
		err = f.format.print(cmd.OutOrStdout(), diff, f.plan(before, after, diff).Page())
	}
	if err != nil {
		return err
	}
	return f.within(before, after, diff)
}

// within holds a change against the budget, if there is one. A change that
// cannot be measured does not pass.
func (f *diffFlags) within(before, after *ref.Ref, diff preview.Diff) error {
	if f.guard.budget == nil || before == nil {
		return nil
	}
	if err := ref.Comparable(before, after); err != nil {
		return withHint(err, "leave out --max-moved to make the change all the same")
	}
	return diff.Within(*f.guard.budget)
}

// measure returns what moves. A new set has no before.
func (f *diffFlags) measure(cmd *cobra.Command, before, after *ref.Ref) (diff preview.Diff, err error) {
	switch {
	case before == nil:
		return ref.Creation(cmd.Context(), after)
	case f.keys.path == "":
		diff, err = preview.Compare(cmd.Context(), before.Lookup, after.Lookup, f.flows())
		return ref.Attribute(diff, before, after), err
	case f.moves == "":
		return f.count(cmd, before, after, nil)
	}
	err = files.Write(f.moves, func(w io.Writer) error {
		diff, err = f.count(cmd, before, after, w)
		return err
	})
	return diff, err
}

// count locates the keys on both sides, and writes those that move to w, if any.
func (f *diffFlags) count(cmd *cobra.Command, before, after *ref.Ref, w io.Writer) (diff preview.Diff, err error) {
	moves := keyio.Moves{Before: before.Lookup, After: after.Lookup, Lines: f.moves != ""}
	printing := w != nil && !moves.Lines && render.IsTerminal(cmd.OutOrStdout())
	err = f.keys.stream(cmd, !printing, func(keys keyio.Source) error {
		counter, err := moves.Count(cmd.Context(), w, keys)
		if err != nil {
			return err
		}
		// Nothing moves among no keys, and that would pass any budget.
		if diff = counter.Diff(f.flows()); diff.Keys.Total == 0 {
			return fmt.Errorf("%s holds no keys", ref.Label(f.keys.path))
		}
		return nil
	})
	return ref.Attribute(diff, before, after), err
}

func (f *diffFlags) flows() int {
	if f.format.all {
		return allFlows
	}
	return someFlows
}

func (f *diffFlags) plan(before, after *ref.Ref, diff preview.Diff) render.Plan {
	plan := render.Plan{To: after.Label, After: after.Topology(), Diff: diff, Budget: f.guard.budget, All: f.format.all}
	if before != nil {
		plan.From, plan.Before = before.Label, before.Topology()
		plan.Unknown = ref.Comparable(before, after) != nil
	}
	return plan
}
