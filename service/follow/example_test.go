package follow_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"net/http/httptest"
	"os"

	"example.com/berth/api"
	"example.com/berth/registry"
	"example.com/berth/registry/boltstore"
	"example.com/berth/service"
	"example.com/berth/service/follow"
)

func Example() {
	server, apply, stop := startServer()
	defer stop()
	apply("cache-a", "cache-b")

	changed := make(chan string, 1)
	cache, err := follow.Start(context.Background(), follow.Config{
		Server: server,
		Set:    "cache",
		OnChange: func(before, after *follow.Snapshot) {
			changed <- fmt.Sprintf("version %d replaced version %d", after.Version, before.Version)
		},
	})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer cache.Close()
	fmt.Println(cache.Current().Nodes("user:42"))

	apply("cache-c")
	fmt.Println(<-changed)
	fmt.Println(cache.Current().Nodes("user:42"))
	// Output:
	// [cache-b]
	// version 2 replaced version 1
	// [cache-c]
}

// startServer stands for `berth serve`, and apply for `berth apply cache`.
func startServer() (url string, apply func(names ...string), stop func()) {
	ctx := context.Background()
	data := must(os.MkdirTemp("", "berth"))
	sets := must(registry.Open(ctx, must(boltstore.Open(data))))
	berth := must(service.New(ctx, service.Config{Registry: sets, Log: slog.New(slog.DiscardHandler)}))
	server := httptest.NewServer(berth)
	client := must(api.Connect(server.URL, ""))
	apply = func(names ...string) {
		var top api.Topology
		for _, name := range names {
			top.Nodes = append(top.Nodes, api.Node{Name: name})
		}
		must(client.StoreVersionWithResponse(ctx, "cache", &api.StoreVersionParams{Activate: new(true)}, top))
	}
	return server.URL, apply, func() {
		server.Close()
		berth.Close()
		sets.Close()
		os.RemoveAll(data)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
