package inspect

import (
	"context"
	"fmt"

	"example.com/berth/cmd/berth/internal/console"
	"example.com/berth/cmd/berth/internal/ref"
	"example.com/berth/cmd/berth/internal/render"
	"example.com/berth/service/nodefile"
)

// resolve returns the topology of a REF, with the excluded nodes down.
func resolve(ctx context.Context, con *console.Console, o Options, name string) (*ref.Ref, error) {
	refs, err := o.Refs.Resolve(ctx, con, name)
	if err != nil {
		return nil, err
	}
	return refs[0], refs[0].Exclude(o.Exclude)
}

// Show prints a REF as a node file.
func Show(ctx context.Context, con *console.Console, o Options, name string) error {
	r, err := resolve(ctx, con, o, name)
	if err != nil {
		return err
	}
	asStored := r.Record != nil && o.Refs.Settings.IsZero()
	switch {
	case con.JSON && asStored:
		return render.JSON(con.Out, r.Record)
	case con.JSON:
		return render.JSON(con.Out, r.Topology())
	case asStored:
		fmt.Fprintf(con.Out, "# %s\n", render.Plain(r.Label))
	}
	return nodefile.Write(con.Out, r.Topology())
}
