// This program calls a server, given as its argument, through ogen's client.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"client.test/berth"
)

type token struct{}

func (token) Bearer(context.Context, berth.OperationName) (berth.Bearer, error) {
	return berth.Bearer{Token: os.Getenv("BERTH_TOKEN")}, nil
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func main() {
	ctx, client := context.Background(), must(berth.NewClient(os.Args[1], token{}))
	nodes := []berth.Node{{Name: "a"}, {Name: "b"}, {Name: "c"}}
	must(client.StoreVersion(ctx, &berth.Topology{Nodes: nodes}, berth.StoreVersionParams{Set: "cache"}))
	nodes = append(nodes, berth.Node{Name: "d"})
	must(client.StoreVersion(ctx, &berth.Topology{Nodes: nodes}, berth.StoreVersionParams{Set: "cache"}))

	keys, exclude := []string{"x,y", "z"}, []string{"a", "b"}
	fmt.Println("get", must(client.Locate(ctx, berth.LocateParams{Set: "cache", Key: keys, Exclude: exclude})).(*berth.LocatedHeaders).Response.Results[0].Key)
	for _, result := range must(client.LocateBatch(ctx, &berth.KeyList{Keys: keys}, berth.LocateBatchParams{Set: "cache", Exclude: exclude})).(*berth.LocatedHeaders).Response.Results {
		fmt.Println("post", result.Key, result.Nodes[0])
	}
	fmt.Println("moved", must(client.Diff(ctx, berth.DiffParams{Set: "cache", To: berth.NewOptVersionNumber(2)})).Moved)
	fmt.Println("balance", len(must(client.BalanceBatch(ctx, &berth.SizedKeyList{Keys: keys}, berth.BalanceBatchParams{Set: "cache"})).Nodes))
	fmt.Println("active", must(client.Activate(ctx, &berth.ActivationRequest{Version: berth.NewOptVersionNumber(2)}, berth.ActivateParams{Set: "cache"})).Active)
	fmt.Println("default", must(client.ListAlgorithms(ctx)).Algorithms[0].Name)
	_, err := client.GetSet(ctx, berth.GetSetParams{Set: "absent"})
	if refusal, ok := errors.AsType[*berth.ErrorStatusCodeWithHeaders](err); ok {
		fmt.Println(refusal.StatusCode, refusal.Response.Type)
	}

	// The client checks each reply against its schema.
	must(client.Outages(ctx, berth.OutagesParams{Set: "cache"}))
	must(client.ListVersions(ctx, berth.ListVersionsParams{Set: "cache"}))
	must(client.ListActivations(ctx, berth.ListActivationsParams{Set: "cache"}))
	must(client.GetActiveVersion(ctx, berth.GetActiveVersionParams{Set: "cache"}))
	must(io.ReadAll(must(client.GetBackup(ctx))))
}
