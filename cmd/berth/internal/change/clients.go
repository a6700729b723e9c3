package change

import (
	"context"

	"example.com/berth/api"
	"example.com/berth/cmd/berth/internal/console"
	"example.com/berth/cmd/berth/internal/remote"
	"example.com/berth/cmd/berth/internal/render"
)

// Clients evicts the named clients of a set, if any, and lists those that are left.
func Clients(ctx context.Context, con *console.Console, server remote.Server, set string, evict []string) error {
	client, err := server.Connect()
	if err != nil {
		return err
	}
	for _, name := range evict {
		if err := client.Evict(ctx, set, name); err != nil {
			return err
		}
		con.Note("%s is evicted; rollouts no longer wait for it, so make sure that it has stopped writing", name)
	}
	clients, err := client.Clients(ctx, set, 0)
	if err != nil {
		return err
	}
	return con.Print(clients, render.Clients(set, clients))
}

// Protect turns a set's protection on or off.
func Protect(ctx context.Context, con *console.Console, o Options, set string, on bool) error {
	c, err := begin(ctx, con, o, set)
	if err != nil {
		return err
	}
	if err := c.checkExpect(); err != nil && c.record.Protected != on {
		return err
	}
	reply, err := c.client.API.ProtectWithResponse(ctx, set, api.ProtectionRequest{Protected: on, Expect: &c.record.Revision, Comment: o.Comment})
	switch {
	case err != nil:
		return c.failed(err)
	case on:
		return con.Done(reply.JSON200, "%s is protected, at revision %d. Moving its keys takes a rollout, or --at-once.", set, reply.JSON200.Revision)
	}
	return con.Done(reply.JSON200, "%s is not protected, at revision %d.", set, reply.JSON200.Revision)
}
