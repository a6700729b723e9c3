package change

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"example.com/berth/cmd/berth/internal/console"
	"example.com/berth/cmd/berth/internal/exit"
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

// Plan reports what [Apply] would do.
func Plan(ctx context.Context, con *console.Console, o Options, set, file string) error {
	if err := checkFiles(o, file); err != nil {
		return err
	}
	if o.Create && o.Keys.Path != "" {
		return exit.Usagef("--keys does not go with --create, as a new set has no keys to move")
	}
	c, err := propose(ctx, con, o, set, file)
	if err != nil {
		return err
	}
	return c.report(ctx)
}

// Diff reports what moves between two REFs, with the excluded nodes down in the second.
func Diff(ctx context.Context, con *console.Console, o Options, from, to string, exclude []string) error {
	if err := checkFiles(o, from, to); err != nil {
		return err
	}
	if !o.Refs.Settings.IsZero() && !ref.IsFile(from) && !ref.IsFile(to) {
		set, _, _ := strings.Cut(from, "@")
		return exit.WithHint(exit.Usagef("--algorithm, --replicas and --option are for files, and neither REF is one"),
			"to price a switch, try 'berth plan %s --algorithm NAME'", set)
	}
	sides, err := o.Refs.Resolve(ctx, con, from, to)
	if err != nil {
		return err
	}
	if err := sides[1].Exclude(exclude); err != nil {
		return err
	}
	if err := ref.Comparable(sides[0], sides[1]); err != nil {
		return err
	}
	c := &change{Options: o, con: con, before: sides[0], after: sides[1]}
	return c.report(ctx)
}

// checkFiles refuses files that make no sense with each other.
func checkFiles(o Options, inputs ...string) error {
	inputs = append(inputs, o.Keys.Path)
	switch {
	case o.Keys.Path == "" && (o.Keys != console.KeyFile{} || o.Moves != ""):
		return exit.Usagef("--moves, --sizes, --distinct and --base64 need --keys FILE")
	case o.Moves == "-":
		return exit.Usagef("--moves needs a file; --json prints the moves")
	case slices.ContainsFunc(inputs, func(input string) bool { return files.Same(o.Moves, input) }):
		return exit.Usagef("--moves would overwrite %s, which is an input", o.Moves)
	case files.Same(o.Moves, os.Stdout.Name()), files.Same(o.Moves, os.Stderr.Name()):
		return exit.Usagef("--moves would replace the file that the output goes to; give it one of its own")
	}
	return files.OneStdin(inputs...)
}

// planJSON is the API's diff with the revision, if any, to give --expect.
type planJSON struct {
	preview.Diff
	Revision int64 `json:"revision,omitzero"`
}

// report prints the plan as the command's result, and then checks it.
func (c *change) report(ctx context.Context) (err error) {
	var diff preview.Diff
	if c.con.JSON && c.Keys.Path != "" && c.Moves == "" {
		err = render.JSONWithList(c.con.Out, "moves", func(w io.Writer) (any, error) {
			diff, err = c.count(ctx, w)
			return planJSON{diff, c.revision}, err
		})
	} else if diff, err = c.measure(ctx); err == nil {
		err = c.con.Print(planJSON{diff, c.revision}, c.plan(diff).Page())
	}
	if err != nil {
		return err
	}
	return c.check(diff)
}

// review shows the plan to a person, and then checks it.
func (c *change) review(ctx context.Context) (render.Plan, error) {
	diff, err := c.measure(ctx)
	if err != nil {
		return render.Plan{}, err
	}
	plan := c.plan(diff)
	if err := c.con.Show(plan.Page()); err != nil {
		return plan, err
	}
	return plan, c.check(diff)
}

// check refuses a change that is over the budget, or that cannot be measured against it.
func (c *change) check(diff preview.Diff) error {
	if c.Budget == nil || c.before == nil {
		return nil
	}
	if err := ref.Comparable(c.before, c.after); err != nil {
		return exit.WithHint(err, "leave out --max-moved to make the change all the same")
	}
	if err := diff.Within(*c.Budget); err != nil {
		return exit.WithHint(err, "make the change in smaller steps, or raise --max-moved")
	}
	return nil
}

// measure returns what moves.
func (c *change) measure(ctx context.Context) (diff preview.Diff, err error) {
	switch {
	case c.before == nil:
		return ref.Creation(ctx, c.set, c.after)
	case c.Keys.Path == "":
		diff, err = preview.Compare(ctx, c.before.Lookup, c.after.Lookup, c.flows())
		return ref.Attribute(diff, c.before, c.after), err
	case c.Moves == "":
		return c.count(ctx, nil)
	}
	err = files.Write(c.Moves, 0o666, func(w io.Writer) error {
		diff, err = c.count(ctx, w)
		return err
	})
	return diff, err
}

// count locates the keys on both sides, and writes those that move to w, if any.
func (c *change) count(ctx context.Context, w io.Writer) (diff preview.Diff, err error) {
	moves := keyio.Moves{Before: c.before.Lookup, After: c.after.Lookup, Lines: c.Moves != ""}
	printing := w != nil && !moves.Lines && render.IsTerminal(c.con.Out)
	err = c.con.ReadKeys(ctx, c.Keys, !printing, func(keys keyio.Source) error {
		counter, err := moves.Count(ctx, w, keys)
		if err != nil {
			return err
		}
		// Nothing moves among no keys, and that would pass any budget.
		if diff = counter.Diff(c.flows()); diff.Keys.Total == 0 {
			return fmt.Errorf("%s holds no keys", files.Label(c.Keys.Path))
		}
		return nil
	})
	return ref.Attribute(diff, c.before, c.after), err
}

func (c *change) flows() int {
	if c.con.All {
		return allFlows
	}
	return someFlows
}

func (c *change) plan(diff preview.Diff) render.Plan {
	plan := render.Plan{From: c.set, Revision: c.revision, To: c.after.Label, After: c.after.Topology(), Diff: diff, Budget: c.Budget, All: c.con.All}
	if c.before != nil {
		plan.From, plan.Before = c.before.Label, c.before.Topology()
		plan.Unknown = ref.Comparable(c.before, c.after) != nil
	}
	return plan
}
