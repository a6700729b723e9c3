package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"example.com/berth/api"
	"example.com/berth/cmd/berth/internal/edit"
	"example.com/berth/cmd/berth/internal/ref"
	"example.com/berth/cmd/berth/internal/remote"
	"example.com/berth/registry/topology"
	"example.com/berth/service/placement"
)

const proposalHelp = `FILE is a node file, or - for standard input. What it leaves unsaid of the
algorithm, replicas and options comes from the flags, and then from the active
version. Without FILE, the flags change the active version.`

func planCommand() *cobra.Command {
	var (
		proposal proposalFlags
		report   diffFlags
	)
	cmd := &cobra.Command{
		Use:     "plan SET [FILE]",
		GroupID: groupChange,
		Short:   "Show what a change to a set would move",
		Long:    "Show what a change to a set would move. Nothing is stored.\n\n" + proposalHelp,
		Example: `  berth plan cache nodes.yaml
  berth plan cache --add cache-d,weight=2 --remove cache-a
  berth plan cache --algorithm ring --option points=160
  berth plan cache nodes.yaml --max-moved 10% --markdown`,
		Args:              arguments,
		ValidArgsFunction: completer(&proposal.refs.server),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := errors.Join(proposal.check(args), report.check(args[1:]...)); err != nil {
				return err
			}
			if proposal.create && report.keys.path != "" {
				return usagef("--keys does not go with --create, as a new set has no keys to move")
			}
			c, err := proposal.propose(cmd, args, report.guard)
			if err != nil {
				return err
			}
			return report.run(cmd, c)
		},
	}
	proposal.register(cmd)
	report.register(cmd)
	report.guard.registerExpect(cmd)
	proposal.refs.register(cmd)
	return cmd
}

// A change takes a set from its active version to another topology. Between two
// REFs, it has only the topologies.
type change struct {
	client *remote.Client
	set    string
	// revision is what the plan holds for. Every write names it, so what happens
	// is what was shown, or nothing.
	revision      int64
	before, after *ref.Ref // A new set has no before.
}

// begin reads the set that a change starts from, and holds it against --expect.
func begin(cmd *cobra.Command, server *serverFlags, set string, guard guardFlags, create bool) (*change, error) {
	client, err := server.connect()
	if err != nil {
		return nil, err
	}
	c := &change{client: client, set: set}
	active, err := client.Version(cmd.Context(), set, 0)
	missing := errors.Is(err, api.NotFound)
	switch {
	case err != nil && !missing:
		return nil, err
	case !missing && active.Stale:
		return nil, errors.New("the server is cut off from its store, so it cannot say which version is active")
	case !missing:
		c.revision = active.Revision
	}
	switch {
	case guard.expect != nil && *guard.expect != c.revision:
		return nil, staleError(fmt.Sprintf("set %q is at revision %d, not the expected %d", set, c.revision, *guard.expect))
	case missing && create:
		return c, nil
	case missing:
		return nil, err
	}
	c.before, err = ref.Stored(active)
	return c, err
}

// derive makes the change's target a changed copy of t.
func (c *change) derive(t topology.Topology, edits edit.List, label string) error {
	t, err := edits.Apply(t)
	if err != nil {
		return err
	}
	lookup, err := placement.Compile(t)
	c.after = &ref.Ref{Lookup: lookup, Label: label}
	return err
}

// proposalFlags say what a set should become.
type proposalFlags struct {
	refs   refFlags
	edits  edit.List
	create bool
}

func (f *proposalFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.edits.Add, "add", nil, "add a `NODE`, as NAME or NAME,weight=2,zone=Z,address=A; repeatable")
	flags.StringArrayVar(&f.edits.Remove, "remove", nil, "remove a `NODE`; repeatable")
	flags.StringArrayVar(&f.edits.Weight, "weight", nil, "set a weight, as `NODE=WEIGHT`; repeatable")
	flags.StringArrayVar(&f.edits.Down, "down", nil, "mark a `NODE` as down; repeatable")
	flags.StringArrayVar(&f.edits.Up, "up", nil, "mark a `NODE` as up; repeatable")
	flags.BoolVar(&f.create, "create", false, "allow a set that does not exist yet")
	for _, name := range []string{"remove", "weight", "down", "up"} {
		_ = cmd.RegisterFlagCompletionFunc(name, nodeCompleter(&f.refs.server)) // The flag exists.
	}
}

func (f *proposalFlags) check(args []string) error {
	switch {
	case len(args) > 1 || !f.edits.IsZero() || !f.refs.settings.IsZero():
		return nil
	case ref.IsFile(args[0]):
		return usagef("SET is missing before the file %s", args[0])
	}
	return usagef("say what should change: give a FILE, or a flag such as --add, --remove or --weight")
}

// propose returns the change that SET, FILE and the flags describe.
func (f *proposalFlags) propose(cmd *cobra.Command, args []string, guard guardFlags) (*change, error) {
	c, err := begin(cmd, &f.refs.server, args[0], guard, f.create)
	switch missing := errors.Is(err, api.NotFound); {
	case missing && ref.IsFile(args[0]):
		return nil, withHint(err, "the set comes first, as in 'berth %s'; 'berth diff OLD NEW' compares two files", cmd.Use)
	case missing:
		return nil, withHint(err, "add --create to make it; 'berth sets' lists the sets that exist")
	case err != nil:
		return nil, err
	}
	var base topology.Topology
	if c.before != nil {
		base = c.before.Topology()
	}
	if len(args) == 1 {
		if base, err = f.refs.settings.Over(base); err != nil {
			return nil, err
		}
		return c, c.derive(base, f.edits, "proposal")
	}
	read, err := f.refs.resolver(cmd).Files(base, args[1])
	if err != nil {
		return nil, err
	}
	if c.after = read[0]; f.edits.IsZero() {
		return c, nil
	}
	return c, c.derive(c.after.Topology(), f.edits, c.after.Label+", edited")
}
