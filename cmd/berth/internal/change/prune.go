package change

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize/english"

	"example.com/berth/api"
	"example.com/berth/cmd/berth/internal/console"
	"example.com/berth/cmd/berth/internal/exit"
)

// Prune removes all but a set's newest versions, after asking.
func Prune(ctx context.Context, con *console.Console, o Options, set string, keep int) error {
	if keep < 1 {
		return exit.Usagef("say how many versions to keep, at least 1, as in --keep 100")
	}
	client, err := o.Refs.Server.Connect()
	if err != nil {
		return err
	}
	if _, err := client.Set(ctx, set); err != nil {
		return err
	}
	if err := con.Confirm(ctx, fmt.Sprintf("Remove all but the newest %s of %s for good?", english.Plural(keep, "version", ""), set)); err != nil {
		return err
	}
	reply, err := client.API.PruneWithResponse(ctx, set, api.PruneRequest{Keep: keep, Expect: o.Expect})
	if err != nil {
		return err
	}
	p := reply.JSON200
	return con.Done(p, "Removed %s and %s from %s, which keeps %s.",
		english.Plural(p.Versions, "version", ""), english.Plural(p.Activations, "activation", ""), set, english.Plural(p.Kept, "version", ""))
}
