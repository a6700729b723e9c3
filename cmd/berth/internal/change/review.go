package change

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"example.com/berth/api"
	"example.com/berth/cmd/berth/internal/console"
	"example.com/berth/cmd/berth/internal/exit"
	"example.com/berth/cmd/berth/internal/files"
	"example.com/berth/cmd/berth/internal/ref"
	"example.com/berth/cmd/berth/internal/render"
	"example.com/berth/registry"
	"example.com/berth/service/preview"
	"example.com/berth/service/scenario"
)

// Plan reports what [Apply] would do to a set, or to one that held a file's topology.
func Plan(ctx context.Context, con *console.Console, o Options, set, file string) error {
	inputs, start := []string{file}, propose
	if isStart(set) && set != file { // A file is often named after its set.
		inputs, start = append(inputs, set), proposeToFile
	} else if set = strings.TrimSuffix(set, "@active"); registry.CheckName(set) != nil {
		return exit.Usagef("%w", registry.CheckName(set))
	}
	if err := checkFiles(con, o, inputs...); err != nil {
		return err
	}
	if o.Create && (o.Keys != console.KeyFile{} || o.Step > 0) {
		return exit.Usagef("--keys and --step do not go with --create, as a new set has no keys to move")
	}
	c, err := start(ctx, con, o, set, file)
	if err != nil {
		return err
	}
	c.Peak = c.Step > 0 || c.record.Protected && !c.AtOnce
	if c.record.Rollout != nil {
		con.Note("%s", render.State(c.record))
	}
	if err := c.planSteps(ctx); err != nil {
		return err
	}
	_, err = c.report(ctx)
	return err
}

// Diff reports what moves between two REFs, with the excluded nodes down in the second.
func Diff(ctx context.Context, con *console.Console, o Options, from, to string, exclude ref.Exclusions) error {
	if err := checkFiles(con, o, from, to); err != nil {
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
	if sides[1].Side, err = sides[1].Vary(scenario.Direct, exclude.Variant()); err != nil {
		return err
	}
	c := &change{Options: o, con: con, record: new(api.Set), before: sides[0], after: sides[1]}
	diff, err := c.report(ctx)
	if err == nil && diff.Method == preview.Unknown {
		return errors.New("the two sides hash different things, so Berth cannot tell how many keys move")
	}
	return err
}

// checkFiles refuses files that make no sense with each other.
func checkFiles(con *console.Console, o Options, inputs ...string) error {
	inputs = append(inputs, o.Keys.Path, o.Keys.PartitionSizes)
	if o.Moves == "-" {
		return exit.Usagef("--moves needs a file; --json prints the moves")
	}
	if err := cmp.Or(o.Keys.Check(o.Capacity > 0), files.CheckOutput("--moves", o.Moves, inputs), files.CheckOutput("--markdown-file", con.MarkdownFile, append(inputs, o.Moves))); err != nil {
		return err
	}
	return files.OneStdin(inputs...)
}

// planSteps checks that a rollout can make the change, and cuts it into steps, if Step asks for that.
func (c *change) planSteps(ctx context.Context) (err error) {
	if c.Step == 0 || c.changesNothing() {
		return nil
	}
	if err := c.sides().CheckRollout(); err != nil {
		return err
	}
	c.steps, err = c.sides().Steps(ctx, c.Step)
	return err
}

// planJSON is the API's diff with the revision, if any, to give --expect.
type planJSON struct {
	scenario.Diff
	Revision int64         `json:"revision,omitzero"`
	Fit      *scenario.Fit `json:"capacity,omitzero"`
	Steps    []float64     `json:"steps,omitzero"`
}

func (c *change) planJSON(diff scenario.Diff) planJSON {
	return planJSON{diff, c.record.Revision, c.fit(diff), c.steps}
}

// report prints the plan as the command's result, and then checks it.
func (c *change) report(ctx context.Context) (diff scenario.Diff, err error) {
	if c.con.JSON && c.Moves == "" && (c.Keys.Path != "" || c.sides().HasPartitions()) {
		err = render.JSONWithList(c.con.Out, "moves", func(w io.Writer) (any, error) {
			diff, err = c.list(ctx, w)
			return c.planJSON(diff), err
		})
		if err == nil {
			err = c.con.SaveMarkdown(c.plan(diff).Page())
		}
	} else if diff, err = c.measure(ctx); err == nil {
		err = c.con.Print(c.planJSON(diff), c.plan(diff).Page())
	}
	if err != nil {
		return diff, err
	}
	return diff, c.check(diff)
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

// check refuses a change that is over the budget or the capacity, or has a warning that was to stop it.
func (c *change) check(diff scenario.Diff) error {
	for _, warning := range diff.Warnings {
		if slices.Contains(c.FailOn, warning.Code) {
			return exit.Errorf(exit.Refused, "--fail-on %s: %s", warning.Code, warning.Message)
		}
	}
	if err := exit.UnlessFits(c.fit(diff)); err != nil || c.Budget == nil {
		return err
	}
	switch err := diff.Within(*c.Budget); {
	case err == nil:
		return nil
	case diff.Method == preview.Unknown:
		return exit.WithHint(err, "leave out --max-moved to make the change all the same")
	default:
		return exit.WithHint(err, "make the change in smaller steps, or raise --max-moved")
	}
}

func (c *change) fit(diff scenario.Diff) *scenario.Fit {
	return c.Capacity.OfChange(c.sides(), diff, c.Peak)
}

func (c *change) plan(diff scenario.Diff) render.Plan {
	transfers := render.Transfers{}
	if diff.Partitions != nil && c.before != nil && (!c.con.JSON || c.con.MarkdownFile != "") {
		_ = c.sides().PartitionMoves(transfers.Add) // That cannot fail.
	}
	return render.Plan{
		Transfers: transfers,
		From:      c.sides().Before.Label, Revision: c.record.Revision, To: c.after.Label,
		Before: c.current(), After: c.after.Topology(), Diff: diff.Diff, Budget: c.Budget, Fit: c.fit(diff), Steps: c.steps, All: c.con.All,
	}
}
