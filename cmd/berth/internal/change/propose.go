package change

import (
	"context"
	"errors"
	"strings"

	"example.com/berth/api"
	"example.com/berth/cmd/berth/internal/console"
	"example.com/berth/cmd/berth/internal/exit"
	"example.com/berth/cmd/berth/internal/ref"
	"example.com/berth/registry"
	"example.com/berth/registry/topology"
)

// propose returns the change that a file, which may be "", and the options describe.
func propose(ctx context.Context, con *console.Console, o Options, set, file string) (*change, error) {
	if file == "" && !o.editsSomething() {
		if ref.IsFile(set) {
			return nil, exit.Usagef("SET is missing before the file %s", set)
		}
		return nil, exit.Usagef("say what should change: give a FILE, or a flag such as --add, --remove or --weight")
	}
	c, err := begin(ctx, con, o, set)
	switch missing := errors.Is(err, api.NotFound); {
	case missing && ref.IsFile(set):
		return nil, exit.WithHint(err, "the set comes first, as in 'berth apply SET FILE'; 'berth diff OLD NEW' compares two files")
	case missing:
		return nil, exit.WithHint(err, "add --create to make it; 'berth sets' lists the sets that exist")
	case err != nil:
		return nil, err
	}
	return c, c.propose(ctx, file)
}

// propose sets what the set is to become. A set that is past the expected revision
// is no fault if it has become that already, as when a command is repeated.
func (c *change) propose(ctx context.Context, file string) (err error) {
	c.after, err = c.derive(ctx, c.current(), file)
	stale := c.checkExpect()
	switch {
	case stale == nil:
		return err
	case err != nil && file == "":
		// Edits such as --remove can be made only once, so try them on what they were meant for.
		var base topology.Topology
		if base, err = c.activeAt(ctx, *c.Expect); err == nil {
			c.after, err = c.derive(ctx, base, file)
		}
	}
	if err != nil || !c.changesNothing() {
		return stale
	}
	return nil
}

// activeAt returns the topology that was active at a revision.
func (c *change) activeAt(ctx context.Context, revision int64) (topology.Topology, error) {
	reply, err := c.client.API.ListActivationsWithResponse(ctx, c.set, &api.ListActivationsParams{Before: new(revision + 1), Limit: new(1)})
	if err != nil || len(reply.JSON200.Activations) == 0 {
		return topology.Topology{}, err
	}
	version, err := c.client.Version(ctx, c.set, reply.JSON200.Activations[0].Version)
	if err != nil {
		return topology.Topology{}, err
	}
	return version.Topology, nil
}

// derive returns what the file and the flags make of base.
func (c *change) derive(ctx context.Context, base topology.Topology, file string) (*ref.Ref, error) {
	if file == "" {
		t, err := c.Refs.Settings.Over(base)
		if err != nil {
			return nil, err
		}
		return c.edited(ctx, "proposal", base, t)
	}
	read, err := c.Refs.Files(ctx, base, file)
	if err != nil {
		return nil, err
	}
	if c.Edits.IsZero() && !c.Rebalance {
		return read[0], nil
	}
	if !read[0].Planned {
		base = read[0].Topology()
	}
	return c.edited(ctx, read[0].Label+", edited", base, read[0].Topology())
}

// edited makes the edits to t, and plans its table from that of previous.
func (c *change) edited(ctx context.Context, label string, previous, t topology.Topology) (*ref.Ref, error) {
	t, err := c.Edits.Apply(t.WithoutTable())
	if err != nil {
		return nil, err
	}
	return ref.Plan(ctx, label, previous, t, c.Rebalance)
}

// isStart reports whether the first argument of a plan is a file. A bare name is a set, whatever files there are.
func isStart(name string) bool {
	return ref.IsFile(name) && (strings.Contains(name, ".") || registry.CheckName(name) != nil)
}

// proposeToFile is propose for a change that starts from a file, and needs no server.
func proposeToFile(ctx context.Context, con *console.Console, o Options, start, file string) (c *change, err error) {
	switch {
	case file == "" && !o.editsSomething():
		return nil, exit.WithHint(exit.Usagef("SET is missing before the file %s", start), "to plan from the file itself, say what should change, as with --add or --rebalance")
	case o.Create || o.Expect != nil || o.AtOnce:
		return nil, exit.Usagef("--create, --expect and --at-once are for a set, and %s is a file", start)
	}
	c = &change{Options: o, con: con, record: new(api.Set)}
	if c.before, err = o.Refs.Start(ctx, start); err != nil {
		return nil, err
	}
	c.after, err = c.derive(ctx, c.current(), file)
	return c, err
}
