package change

import (
	"cmp"
	"context"
	"errors"

	"example.com/berth/api"
	"example.com/berth/cmd/berth/internal/console"
	"example.com/berth/cmd/berth/internal/exit"
	"example.com/berth/cmd/berth/internal/ref"
	"example.com/berth/registry/topology"
	"example.com/berth/service/placement"
)

// propose returns the change that a file, which may be "", and the options describe.
func propose(ctx context.Context, con *console.Console, o Options, set, file string) (*change, error) {
	if file == "" && o.Edits.IsZero() && o.Refs.Settings.IsZero() {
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
	if c.after, err = c.derive(ctx, c.current(), file); err != nil {
		return nil, cmp.Or(c.checkExpect(), err)
	}
	return c, c.checkExpect()
}

// derive returns what the file and the flags make of base.
func (c *change) derive(ctx context.Context, base topology.Topology, file string) (*ref.Ref, error) {
	if file == "" {
		t, err := c.Refs.Settings.Over(base)
		if err != nil {
			return nil, err
		}
		return c.edited(t, "proposal")
	}
	read, err := c.Refs.Files(ctx, base, file)
	if err != nil {
		return nil, err
	}
	if c.Edits.IsZero() {
		return read[0], nil
	}
	return c.edited(read[0].Topology(), read[0].Label+", edited")
}

func (c *change) edited(t topology.Topology, label string) (*ref.Ref, error) {
	t, err := c.Edits.Apply(t)
	if err != nil {
		return nil, err
	}
	lookup, err := placement.Compile(t)
	return &ref.Ref{Lookup: lookup, Label: label}, err
}
