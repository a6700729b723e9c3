package etcdstore_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"example.com/berth/registry"
	"example.com/berth/registry/etcdstore"
	"example.com/berth/registry/storetest"
	"example.com/berth/registry/testkit"
)

func TestSuite(t *testing.T) {
	cluster := storetest.StartCluster(t, 1)
	client := cluster.Client()
	storetest.Run(t, func(t *testing.T) registry.Store {
		prefix := "/" + rand.Text() + "/"
		store := open(t, prefix, cluster.URLs...)
		t.Cleanup(func() {
			// Whatever a test has done, no chunk is left on a lease or without its record.
			for _, chunk := range keys(t, client, prefix+"chunk:") {
				record, _, _ := strings.Cut(strings.Replace(chunk.name, "chunk:", "record:", 1), "\x00")
				if chunk.leased || len(keys(t, client, record)) == 0 {
					t.Errorf("stray chunk %+v", chunk)
				}
			}
		})
		return store
	})
}

// TestCrashHalfWay freezes etcd in the midst of an upload, so that the writer
// gives up and cannot clean up, as if it had died.
func TestCrashHalfWay(t *testing.T) {
	t.Parallel()
	cluster := storetest.StartCluster(t, 1)
	client, store := cluster.Client(), open(t, "/", cluster.URLs...)
	chunks := client.Watch(t.Context(), "/chunk:", clientv3.WithPrefix(), clientv3.WithRev(1))
	done := make(chan error)
	go func() {
		done <- store.Commit(t.Context(), registry.Txn{Put: []registry.Entry{{Key: "large", Value: make([]byte, registry.MaxValue)}}})
	}()
	<-chunks
	cluster.Signal(0, syscall.SIGSTOP)
	if err := <-done; !errors.Is(err, registry.ErrUnavailable) {
		t.Fatalf("got %v, want ErrUnavailable", err)
	}
	cluster.Kill(0)
	cluster.Start(0)
	cluster.Leader()

	found, err := store.Read(t.Context(), registry.Prefix(""))
	if err != nil || len(found[0]) != 0 {
		t.Fatalf("read %d entries, %v; want none", len(found), err)
	}
	left := keys(t, cluster.Client(), "/")
	for _, key := range left {
		if !key.leased {
			t.Errorf("%q would stay for ever", key.name)
		}
	}
	if len(left) == 0 {
		t.Error("the upload was not caught half-way")
	}
}

// TestCatchingUpAcrossACompaction brings etcd back at another address, so that
// it is written to and compacted where the follower cannot see.
func TestCatchingUpAcrossACompaction(t *testing.T) {
	t.Parallel()
	cluster := storetest.StartCluster(t, 1)
	r := openRegistry(t, cluster.URLs...)
	put(t, r, "a")
	diary := storetest.Follow(t, r)
	diary.Expect(t, "cache 1", "caught up")

	cluster.Kill(0)
	diary.Expect(t, "cut off")
	began := time.Now()
	_, err := r.Rollback(t.Context(), "cache", registry.Change{})
	if !errors.Is(err, registry.ErrUnavailable) || !strings.Contains(err.Error(), "refused") || time.Since(began) > 10*time.Second {
		t.Errorf("got %v after %v, want a prompt ErrUnavailable with its cause", err, time.Since(began))
	}

	hidden := "http://" + testkit.FreeAddress(t)
	cluster.Start(0, "--listen-client-urls", hidden)
	client := cluster.Client(hidden)
	keys(t, client, "/") // waits for it
	other := openRegistry(t, hidden)
	put(t, other, "b")
	put(t, other, "c")
	last, err := client.Put(t.Context(), "unrelated", "")
	check(t, err)
	_, err = client.Compact(t.Context(), last.Header.Revision, clientv3.WithCompactPhysical())
	check(t, err)
	cluster.Kill(0)
	cluster.Start(0)
	diary.Expect(t, "cache 3", "caught up")
	put(t, r, "d")
	diary.Expect(t, "cache 4")
}

func TestOverQuota(t *testing.T) {
	t.Parallel()
	cluster := storetest.StartCluster(t, 1, "--quota-backend-bytes", fmt.Sprint(2<<20))
	r := openRegistry(t, cluster.URLs...)
	put(t, r, "a")
	var err error
	for i := 0; err == nil && i < 10000; i++ {
		_, err = r.Put(t.Context(), "cache", registry.Draft{Topology: storetest.Topology(strings.Repeat("x", 1000+i))}, registry.Change{})
	}
	if !errors.Is(err, registry.ErrCannotWrite) {
		t.Errorf("got %v, want ErrCannotWrite", err)
	}
	if _, err := openRegistry(t, cluster.URLs...).Version(t.Context(), "cache", 1); err != nil {
		t.Errorf("reading a full store: %v", err)
	}
}

func BenchmarkPut(b *testing.B) {
	cluster := storetest.StartCluster(b, 3)
	storetest.BenchmarkPut(b, open(b, "/young/", cluster.URLs...), open(b, "/old/", cluster.URLs...))
}

func open(t testing.TB, prefix string, urls ...string) *etcdstore.Store {
	t.Helper()
	store, err := etcdstore.Open(etcdstore.Config{Endpoints: urls, Prefix: prefix})
	check(t, err)
	t.Cleanup(func() { _ = store.Close() })
	return store
}

func openRegistry(t *testing.T, urls ...string) *registry.Registry {
	t.Helper()
	r, err := registry.Open(t.Context(), open(t, "/", urls...))
	check(t, err)
	return r
}

func put(t *testing.T, r *registry.Registry, content string) {
	t.Helper()
	_, err := r.Put(t.Context(), "cache", registry.Draft{Topology: storetest.Topology(content), Activate: true}, registry.Change{})
	check(t, err)
}

type key struct {
	name   string
	leased bool
}

func keys(t *testing.T, client *clientv3.Client, prefix string) (found []key) {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), time.Minute)
	defer cancel()
	reply, err := client.Get(ctx, prefix, clientv3.WithPrefix())
	check(t, err)
	for _, kv := range reply.Kvs {
		found = append(found, key{string(kv.Key), kv.Lease != 0})
	}
	return found
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
