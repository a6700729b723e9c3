package e2e

import (
	"context"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"example.com/berth/api"
	"example.com/berth/cmd/berth/internal/berthtest"
	"example.com/berth/registry/storetest"
	"example.com/berth/service/servicetest"
)

func etcdFlags(cluster *storetest.Cluster, more ...string) []string {
	return append([]string{"--etcd", strings.Join(cluster.URLs, ",")}, more...)
}

func startReplicas(t testing.TB, flags []string) (replicas []*berthtest.Server) {
	t.Helper()
	for range 3 {
		replicas = append(replicas, berthtest.Launch(t, berthtest.Serve(t, flags...))) // all find etcd empty at once
	}
	for _, s := range replicas {
		if !s.Listening() {
			t.Fatal("a replica did not start")
		}
	}
	return replicas
}

// awaitVersion waits until each server answers from a version of onlyNode, and is not stale.
func awaitVersion(t testing.TB, version int64, servers ...*berthtest.Server) {
	t.Helper()
	for _, s := range servers {
		servicetest.Eventually(t, fmt.Sprint("a replica has version ", version), func() bool {
			got, err := locateOnly(t.Context(), s.API())
			mustDo(t, err)
			return got.Version == version && !got.Stale
		})
	}
}

func TestReplicasShareOneRegistry(t *testing.T) {
	t.Parallel()
	replicas := startReplicas(t, etcdFlags(storetest.StartCluster(t, 1)))
	for version := int64(1); version <= 9; version++ {
		a, b, c := replicas[version%3], replicas[(version+1)%3], replicas[(version+2)%3]
		a.Store("cache", onlyNode(version))
		if got := servicetest.Decode[api.Located](b.Get(fmt.Sprint("/locate?set=cache&key=k&version=", version))); got.Version != version {
			t.Fatalf("named at once on another replica, version %d gave %+v", version, got)
		}
		if version > 1 {
			activation := fmt.Sprintf(`{"version": %d, "expect": %d}`, version, version-1)
			servicetest.Decode[api.Set](c.Do(http.MethodPut, "/sets/cache/active", activation))
			a.Do(http.MethodPut, "/sets/cache/active", activation).Refused(api.StaleRevision)
		}
		awaitVersion(t, version, replicas...)
	}

	replicas[0].Do(http.MethodDelete, "/sets/cache?expect=9", "")
	for _, s := range replicas {
		servicetest.Eventually(t, "the deletion arrives", func() bool { return s.Get("/locate?set=cache&key=k&version=2").Status == http.StatusNotFound })
	}
}

// largestTopology has the most nodes, and fills a body of the given size with labels.
func largestTopology(size int) string {
	const nodes, frame = 50_000, len(`{"nodes":[]}`)
	list := make([]string, nodes)
	for i := range list {
		list[i] = fmt.Sprintf(`{"name":"n%05d","labels":{"a":"%s"}}`, i, strings.Repeat("x", (size-frame)/nodes-36))
	}
	return `{"nodes":[` + strings.Join(list, ",") + `]}`
}

// The suite of etcdstore stores a value of the largest size in its quick form too.
func TestReplicasStoreTheLargestTopology(t *testing.T) {
	t.Parallel()
	flags := etcdFlags(storetest.StartCluster(t, quickOrLong(1, 3)), "--memory", "4GiB")
	a, b := berthtest.Start(t, flags...), berthtest.Start(t, flags...)
	stored := a.Store("large", largestTopology(quickOrLong(4<<20, 64<<20)))
	if got := servicetest.Decode[api.Version](b.Get("/sets/large/versions/1")); !got.Topology.Equal(stored.Topology) {
		t.Error("the topology came back changed")
	}
	if got, want := b.Get("/locate?set=large&key=k").Body, a.Get("/locate?set=large&key=k").Body; got != want {
		t.Errorf("got %s from one replica and %s from the other", got, want)
	}
}

func TestReplicasTakeAndGiveBackups(t *testing.T) {
	t.Parallel()
	single := berthtest.Start(t)
	fillRegistry(single)
	answers := filledAnswers(single)
	path, _ := backUp(t, single)

	cluster := storetest.StartCluster(t, 1)
	flags := etcdFlags(cluster, "--etcd-prefix", "/moved/")
	running := berthtest.Start(t, flags...)
	wantOutcome(t, append([]string{"restore", path}, flags...), 0, filledContents, "/moved/")
	wantOutcome(t, append([]string{"restore", path}, flags...), 1, "not empty")
	wantOutcome(t, append([]string{"check"}, flags...), 0, "is sound")
	wantOutcome(t, append([]string{"check"}, etcdFlags(cluster)...), 1, "holds no registry")
	servicetest.Eventually(t, "the replica has caught up", func() bool {
		return running.Metric(`berth_active_version{set="cdn"}`) == 1 && running.Metric(staleMetric) == 0
	})
	wantAnswers(running, answers)

	path, _ = backUp(t, running)
	dir := filepath.Join(t.TempDir(), "data")
	wantOutcome(t, []string{"restore", path, "--data", dir}, 0)
	wantAnswers(berthtest.Start(t, "--data", dir), answers)
}

func TestReplicasLogInOverTLS(t *testing.T) {
	t.Parallel()
	ctx, cluster := t.Context(), storetest.StartCluster(t, 1, "--bcrypt-cost", "4")
	admin := cluster.Client()
	do := func(_ any, err error) { t.Helper(); mustDo(t, err) }
	for _, name := range []string{"root", "berth"} {
		do(admin.RoleAdd(ctx, name))
		do(admin.UserAdd(ctx, name, name+"-secret"))
		do(admin.UserGrantRole(ctx, name, name))
	}
	do(admin.RoleGrantPermission(ctx, "berth", "/berth/", clientv3.GetPrefixRangeEnd("/berth/"), clientv3.PermissionType(clientv3.PermReadWrite)))
	do(admin.AuthEnable(ctx))

	cert, key, _ := certificateFor(t, "localhost")
	listen := strings.Replace(cluster.URLs[0], "http", "https", 1)
	restart := func() {
		cluster.Kill(0)
		cluster.Start(0, "--listen-client-urls", listen, "--cert-file", cert, "--key-file", key, "--trusted-ca-file", cert, "--client-cert-auth")
	}
	restart()
	reach := []string{"--etcd", strings.Replace(listen, "127.0.0.1", "localhost", 1), "--etcd-cert", cert, "--etcd-key", key}
	flags := slices.Concat(reach, []string{"--etcd-ca", cert, "--etcd-user", "berth", "--etcd-password-file", secretFile(t, "berth-secret\r\n")})
	servicetest.Eventually(t, "etcd is back", func() bool {
		return strings.Contains(berthtest.Run(t, append([]string{"check"}, flags...)...).Stderr, "holds no registry")
	})
	a, b := berthtest.Start(t, flags...), berthtest.Start(t, flags...)
	a.Apply("cache", onlyNode(1))
	storeBulk(a, "large", 1)

	restart() // which ends the logins
	servicetest.Eventually(t, "a write succeeds", func() bool {
		return a.Do(http.MethodPost, "/sets/cache/versions?activate=true", onlyNode(2)).Status < 300
	})
	awaitVersion(t, 2, a, b)

	wantOutcome(t, slices.Concat([]string{"check"}, flags, []string{"--etcd-password-file", secretFile(t, "wrong")}), 1, "authentication failed")
	wantOutcome(t, slices.Concat([]string{"check"}, flags, []string{"--etcd-prefix", "/other/"}), 1, "permission denied")
	wantOutcome(t, append([]string{"check"}, reach...), 1, "certificate")
}

// BenchmarkReplicas measures three replicas on three members of etcd: how long
// an activation takes, how much later a lookup on the last replica sees it, and
// how many writes eight clients get through, each to its own set.
func BenchmarkReplicas(b *testing.B) {
	replicas := startReplicas(b, etcdFlags(storetest.StartCluster(b, 3)))
	b.Run("activation", func(b *testing.B) {
		var writes, lags []time.Duration
		version := replicas[0].Apply("cache", onlyNode(1)).Version
		for b.Loop() {
			version++
			began := time.Now()
			replicas[0].Apply("cache", onlyNode(version))
			acknowledged := time.Now()
			for _, s := range replicas[1:] {
				for client, seen := s.API(), int64(0); seen < version; {
					got, err := locateOnly(b.Context(), client)
					mustDo(b, err)
					seen = got.Version
				}
			}
			writes, lags = append(writes, acknowledged.Sub(began)), append(lags, time.Since(acknowledged))
		}
		for name, times := range map[string][]time.Duration{"write": writes, "lag": lags} {
			slices.Sort(times)
			b.ReportMetric(times[len(times)/2].Seconds()*1000, "ms/"+name+"-p50")
			b.ReportMetric(times[len(times)*99/100].Seconds()*1000, "ms/"+name+"-p99")
		}
	})
	b.Run("writes", func(b *testing.B) {
		var clients sync.WaitGroup
		var made atomic.Int64
		ctx, stop := context.WithCancel(b.Context())
		for i := range 8 {
			clients.Go(func() {
				for n := 0; ctx.Err() == nil; n++ {
					reply, err := replicas[i%3].Try(http.MethodPost, fmt.Sprintf("/sets/set%d/versions?activate=true", i), numberedNodes(100+n%2))
					if err != nil || reply.Status != http.StatusCreated {
						b.Errorf("got %d, %v", reply.Status, err)
						return
					}
					made.Add(1)
				}
			})
		}
		for b.Loop() {
			time.Sleep(10 * time.Millisecond)
		}
		b.ReportMetric(float64(made.Load())/b.Elapsed().Seconds(), "writes/s")
		stop()
		clients.Wait()
	})
}
