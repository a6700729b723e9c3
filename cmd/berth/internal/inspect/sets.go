package inspect

import (
	"context"

	"example.com/berth/api"
	"example.com/berth/cmd/berth/internal/console"
	"example.com/berth/cmd/berth/internal/remote"
	"example.com/berth/cmd/berth/internal/render"
)

// Sets lists a server's sets.
func Sets(ctx context.Context, con *console.Console, server remote.Server) error {
	client, err := server.Connect()
	if err != nil {
		return err
	}
	sets, err := client.Sets(ctx)
	if err != nil {
		return err
	}
	if len(sets) == 0 && !con.JSON {
		con.Note("there are no sets yet; make one with 'berth apply SET FILE --create'")
		return nil
	}
	return con.Print(api.SetPage{Sets: sets}, render.Sets(sets))
}

// historyJSON is a set's record with the API's two lists.
type historyJSON struct {
	*api.Set
	Versions    []api.VersionSummary `json:"versions"`
	Activations []api.Activation     `json:"activations"`
}

// History lists a set's newest versions and activations: limit of each, or all for 0.
func History(ctx context.Context, con *console.Console, server remote.Server, name string, limit int) error {
	client, err := server.Connect()
	if err != nil {
		return err
	}
	set, err := client.Set(ctx, name)
	if err != nil {
		return err
	}
	versions, err := client.Versions(ctx, name, limit)
	if err != nil {
		return err
	}
	activations, err := client.Activations(ctx, name, limit)
	if err != nil {
		return err
	}
	return con.Print(historyJSON{set, versions.Versions, activations.Activations}, render.History(set, versions, activations))
}
