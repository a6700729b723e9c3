package livestore

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"example.com/berth/registry/topology"
	"example.com/berth/service/follow"
)

// A route is where one operation goes. Calling done ends the operation.
type route struct {
	read, write []string
	partition   int // 0 unless the set has a table
	done        func()
}

// An app is written once, and knows nothing of what is done to the set.
type app func(key string) (route, error)

// goApp locates in process, as the named client "go-app".
func goApp(t *testing.T, server string) app {
	f, err := follow.Start(t.Context(), follow.Config{Server: server, Set: "kv", Name: "go-app"})
	must(t, err)
	t.Cleanup(f.Close)
	names := func(nodes []*topology.Node) (names []string) {
		for _, node := range nodes {
			names = append(names, node.Name)
		}
		return names
	}
	return func(key string) (route, error) {
		r, err := f.Route(key)
		return route{read: names(r.Read), write: names(r.Write), partition: max(0, f.Current().Partition(key)), done: r.Done}, err
	}
}

// httpApp asks any of the servers for each key, as the named client "http-app".
func httpApp(t *testing.T, servers []string, background *sync.WaitGroup) app {
	call := func(method, path, body string, reply any) error {
		request, _ := http.NewRequestWithContext(t.Context(), method, servers[rand.IntN(len(servers))]+path, strings.NewReader(body))
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return errors.New(response.Status)
		}
		return json.UnmarshalRead(response.Body, reply)
	}
	type revisioned struct {
		Ticket   string `json:"ticket"`
		Revision int64  `json:"revision"`
	}
	var member revisioned
	must(t, call("PUT", "/sets/kv/clients/http-app", "{}", &member))

	var operations sync.RWMutex // Each holds it for reading.
	background.Go(func() {
		for acknowledged := member.Revision; t.Context().Err() == nil; time.Sleep(5 * time.Millisecond) {
			var set revisioned
			if call("GET", fmt.Sprintf("/sets/kv?after=%d&wait=10", acknowledged), "", &set) != nil || set.Revision < member.Revision {
				continue
			}
			operations.Lock()
			member.Revision = set.Revision
			operations.Unlock()
			if call("PUT", "/sets/kv/clients/http-app", fmt.Sprintf(`{"ticket": %q, "revision": %d}`, member.Ticket, set.Revision), new(revisioned)) == nil {
				acknowledged = set.Revision
			}
		}
	})
	return func(key string) (route, error) {
		operations.RLock()
		var located struct {
			Results [1]struct {
				Nodes     []string `json:"nodes"`
				Also      []string `json:"also"`
				Partition int      `json:"partition"`
			} `json:"results"`
		}
		err := call("GET", fmt.Sprintf("/locate?set=kv&details=true&min_revision=%d&key=%s", member.Revision, url.QueryEscape(key)), "", &located)
		result := located.Results[0]
		return route{result.Nodes, slices.Concat(result.Nodes, result.Also), result.Partition, sync.OnceFunc(operations.RUnlock)}, err
	}
}

// do tries an operation on one route after another, until it succeeds or ctx ends.
func (a app) do(ctx context.Context, key string, operation func(route) error) {
	for ctx.Err() == nil {
		r, err := a(key)
		if err == nil {
			err = operation(r)
		}
		if r.done(); err == nil {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func (a app) write(ctx context.Context, s *store, key string, deletes bool) {
	version, value := s.begin(key, deletes)
	a.do(ctx, key, func(r route) error { return s.write(r, key, version, value) })
}

func (a app) read(ctx context.Context, s *store, key string) {
	a.do(ctx, key, func(r route) error { return s.read(r.read, r.partition, key) })
}

// work reads any key, and writes and deletes the hot ones, until ctx ends. The
// cold ones are left to the copy, whose faults a fresh write would hide.
func (a app) work(ctx context.Context, s *store) {
	for ; ctx.Err() == nil; time.Sleep(2 * time.Millisecond) {
		if choice := rand.IntN(10); choice < 7 {
			a.read(ctx, s, keys[rand.IntN(len(keys))])
		} else {
			a.write(ctx, s, hot[rand.IntN(len(hot))], choice == 9)
		}
	}
}

var (
	keys = func() (keys []string) {
		for i := range 600 {
			keys = append(keys, fmt.Sprintf([]string{"user:%d", "a 'b' \"%d\" \\", "中 $(%d)"}[i%3], i))
		}
		return keys
	}()
	hot, cold = keys[:300], keys[300:]
)
