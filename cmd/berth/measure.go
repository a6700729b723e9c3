package main

import (
	"fmt"
	"io"
	"os"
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
	case files.Same(f.moves, os.Stdout.Name()), files.Same(f.moves, os.Stderr.Name()):
		return usagef("--moves would replace the file that the output goes to; give it one of its own")
	}
	return oneStdin(inputs...)
}

// planned is the API's diff with the revision, if any, to give --expect.
type planned struct {
	preview.Diff
	Revision int64 `json:"revision,omitzero"`
}

// run reports a change on standard output, and then holds it against the budget.
func (f *diffFlags) run(cmd *cobra.Command, c *change) (err error) {
	var diff preview.Diff
	if f.format.json && f.keys.path != "" && f.moves == "" {
		err = render.JSONWithList(cmd.OutOrStdout(), "moves", func(w io.Writer) (any, error) {
			diff, err = f.count(cmd, c, w)
			return planned{diff, c.revision}, err
		})
	} else if diff, err = f.measure(cmd, c); err == nil {
		err = f.format.print(cmd.OutOrStdout(), planned{diff, c.revision}, f.plan(c, diff).Page())
	}
	if err != nil {
		return err
	}
	return f.within(c, diff)
}

// within holds a change against the budget, if there is one. A change that
// cannot be measured does not pass.
func (f *diffFlags) within(c *change, diff preview.Diff) error {
	if f.guard.budget == nil || c.before == nil {
		return nil
	}
	if err := ref.Comparable(c.before, c.after); err != nil {
		return withHint(err, "leave out --max-moved to make the change all the same")
	}
	return diff.Within(*f.guard.budget)
}

// measure returns what moves. A new set has no before.
func (f *diffFlags) measure(cmd *cobra.Command, c *change) (diff preview.Diff, err error) {
	switch {
	case c.before == nil:
		return ref.Creation(cmd.Context(), c.set, c.after)
	case f.keys.path == "":
		diff, err = preview.Compare(cmd.Context(), c.before.Lookup, c.after.Lookup, f.flows())
		return ref.Attribute(diff, c.before, c.after), err
	case f.moves == "":
		return f.count(cmd, c, nil)
	}
	err = files.Write(f.moves, 0o666, func(w io.Writer) error {
		diff, err = f.count(cmd, c, w)
		return err
	})
	return diff, err
}

// count locates the keys on both sides, and writes those that move to w, if any.
func (f *diffFlags) count(cmd *cobra.Command, c *change, w io.Writer) (diff preview.Diff, err error) {
	moves := keyio.Moves{Before: c.before.Lookup, After: c.after.Lookup, Lines: f.moves != ""}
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
	return ref.Attribute(diff, c.before, c.after), err
}

func (f *diffFlags) flows() int {
	if f.format.all {
		return allFlows
	}
	return someFlows
}

func (f *diffFlags) plan(c *change, diff preview.Diff) render.Plan {
	plan := render.Plan{From: c.set, Revision: c.revision, To: c.after.Label, After: c.after.Topology(), Diff: diff, Budget: f.guard.budget, All: f.format.all}
	if c.before != nil {
		plan.From, plan.Before = c.before.Label, c.before.Topology()
		plan.Unknown = ref.Comparable(c.before, c.after) != nil
	}
	return plan
}
