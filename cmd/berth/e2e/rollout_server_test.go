package e2e

import (
	"context"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.com/berth/api"
	"example.com/berth/cmd/berth/internal/berthtest"
	"example.com/berth/registry/storetest"
	"example.com/berth/registry/testkit"
	"example.com/berth/service/servicetest"
)

// formatOneRelease is the last commit that writes format 1.
const formatOneRelease = "cf917ec"

// buildRelease builds berth as it was at a commit of this repository.
func buildRelease(t *testing.T, commit string) string {
	t.Helper()
	dir := t.TempDir()
	for _, args := range [][]string{
		{"git", "-C", "../../..", "archive", "--output", filepath.Join(dir, "source.tar"), commit},
		{"tar", "-C", dir, "-xf", filepath.Join(dir, "source.tar")},
		{"go", "-C", dir, "build", "-o", "berth", "./cmd/berth"},
	} {
		if out, err := exec.CommandContext(t.Context(), args[0], args[1:]...).CombinedOutput(); err != nil {
			t.Fatalf("%q: %v\n%s", args, err, out)
		}
	}
	return filepath.Join(dir, "berth")
}

func TestAFormatOneReplicaIsShutOut(t *testing.T) {
	if !testkit.Long() {
		t.Skip("it builds an earlier release from the repository's history; run it with -long")
	}
	t.Parallel()
	flags, release := etcdFlags(storetest.StartCluster(t, 1)), buildRelease(t, formatOneRelease)
	startOld := func() *berthtest.Server {
		cmd := berthtest.Serve(t, flags...)
		cmd.Path = release
		return berthtest.Launch(t, cmd)
	}
	old := startOld()
	if !old.Listening() {
		t.Fatal("the earlier release did not start")
	}
	old.Store("cache", onlyNode(1))
	old.Store("cache", onlyNode(2))

	// The old replica makes sets all through the migration.
	var made atomic.Int64
	var writing sync.WaitGroup
	writing.Go(func() {
		for {
			if reply, err := old.Try("POST", fmt.Sprintf("/sets/s%d/versions", made.Load()), onlyNode(1)); err != nil || reply.Status != http.StatusCreated {
				return
			}
			made.Add(1)
		}
	})
	servicetest.Eventually(t, "it has made some sets", func() bool { return made.Load() > 100 })
	current := berthtest.Start(t, flags...)
	writing.Wait()
	servicetest.Eventually(t, "the old replica says that it is stale", func() bool { return old.Metric("berth_stale") == 1 })
	wantOutcome(t, append([]string{"check"}, flags...), 0, fmt.Sprint("sound: ", made.Load()+1, " sets"))

	servicetest.Decode[api.Set](current.Do("PUT", "/sets/cache/rollout", `{"to": 2}`))
	for _, path := range []string{"/locate?set=cache&key=k", "/sets/cache", "/sets/cache/versions/active", "/balance?set=cache", "/readyz"} {
		if reply := old.Get(path); reply.Status == http.StatusOK && !strings.Contains(reply.Body, `"stale":true`) {
			t.Errorf("the old replica passes off %s as current: %s", path, reply.Body)
		}
	}
	if reply := old.Do("GET", "/locate?set=cache&key=k", "", "Accept", "text/tab-separated-values"); reply.Header.Get("Berth-Stale") != "true" {
		t.Errorf("its text has the headers %v", reply.Header)
	}
	for _, reply := range []servicetest.Reply{
		old.Do("POST", "/sets/cache/versions", onlyNode(3)), old.Do("PUT", "/sets/cache/active", `{"version": 2}`), old.Do("DELETE", "/sets/cache?expect=2", ""),
		old.Get("/sets/cache?after=1&wait=1"), old.Get("/backup"),
	} {
		if reply.Status < 500 || !strings.Contains(reply.Body, "upgrade Berth") {
			t.Errorf("the old replica answers %d %s", reply.Status, reply.Body)
		}
	}
	if again := startOld(); again.Listening() || !strings.Contains(again.Log(), "upgrade Berth") {
		t.Errorf("the earlier release starts again, with:\n%s", again.Log())
	}
}

// BenchmarkSettle times a step of a rollout until 1,000 clients, each with a long
// poll and a connection of its own, have acknowledged it.
func BenchmarkSettle(b *testing.B) {
	b.Run("file", func(b *testing.B) { timeSettling(b, berthtest.Start(b)) })
	b.Run("etcd", func(b *testing.B) { timeSettling(b, startReplicas(b, etcdFlags(storetest.StartCluster(b, 3)))...) })
}

func timeSettling(b *testing.B, servers ...*berthtest.Server) {
	const clients = 1000
	s, began := servers[0], time.Now()
	s.Store("cache", numberedNodes(4))
	s.Store("cache", numberedNodes(6))
	ctx, stop := context.WithCancel(b.Context())
	var fleet sync.WaitGroup
	defer fleet.Wait()
	defer stop()
	for i := range clients {
		caller := servers[i%len(servers)].Caller
		caller.HTTP = &http.Client{Transport: &http.Transport{}}
		client := caller.API()
		fleet.Go(func() {
			if err := keepUp(ctx, client, fmt.Sprint("web-", i)); ctx.Err() == nil {
				b.Error(err)
			}
		})
	}
	settled := func() bool {
		page := servicetest.Decode[api.ClientPage](s.Get("/sets/cache/clients?limit=1"))
		return page.Settled && page.Total == clients
	}
	servicetest.Eventually(b, "all have joined", settled)
	joining := time.Since(began)
	servicetest.Decode[api.Set](s.Do("PUT", "/sets/cache/rollout", `{"to": 2}`))
	servicetest.Eventually(b, "the set settles", settled)
	var slowest time.Duration
	for step := 1; b.Loop(); step++ {
		began = time.Now()
		servicetest.Decode[api.Set](s.Do("PUT", "/sets/cache/rollout", fmt.Sprintf(`{"progress": %d}`, step%2)))
		servicetest.Eventually(b, "the set settles", settled)
		slowest = max(slowest, time.Since(began))
	}
	b.ReportMetric(joining.Seconds(), "s/joining")
	b.ReportMetric(slowest.Seconds(), "s/slowest")
}

// keepUp joins, and acknowledges each revision as it comes.
func keepUp(ctx context.Context, client *api.ClientWithResponses, name string) error {
	for request := (api.ClientRequest{}); ; {
		member, err := client.SetClientWithResponse(ctx, "cache", name, request)
		if err != nil {
			return err
		}
		set, err := client.GetSetWithResponse(ctx, "cache", &api.GetSetParams{After: &member.JSON200.Revision, Wait: new(60)})
		if err != nil {
			return err
		}
		request = api.ClientRequest{Ticket: &member.JSON200.Ticket, Revision: &set.JSON200.Revision}
	}
}
