package change

import (
	"context"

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
