package inspect

import (
	"context"
	"fmt"

	"example.com/berth/cmd/berth/internal/console"
	"example.com/berth/cmd/berth/internal/ref"
	"example.com/berth/cmd/berth/internal/render"
	"example.com/berth/service/nodefile"
	"example.com/berth/service/scenario"
)

// resolve returns the topology of a REF, with the excluded nodes down.
func resolve(ctx context.Context, con *console.Console, o Options, name string) (*ref.Ref, error) {
	refs, err := o.Refs.Resolve(ctx, con, name)
	if err != nil {
		return nil, err
	}
	refs[0].Side, err = refs[0].Vary(scenario.Direct, o.Refs.Variant(o.Exclude, name))
	return refs[0], err
}

// Show prints a REF as a node file. Without its table, that can be edited and applied.
func Show(ctx context.Context, con *console.Console, o Options, name string, table bool) error {
	r, err := resolve(ctx, con, o, name)
	if err != nil {
		return err
	}
	t := r.Topology()
	if !table {
		t = t.WithoutTable()
	}
	asStored := r.Record != nil && !r.WhatIf
	switch {
	case con.JSON && asStored:
		r.Record.Topology = t
		return render.JSON(con.Out, r.Record)
	case con.JSON:
		return render.JSON(con.Out, t)
	case asStored:
		fmt.Fprintf(con.Out, "# %s\n", render.Plain(r.Label))
	}
	return nodefile.Write(con.Out, t)
}
