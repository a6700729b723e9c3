package storetest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"example.com/berth/registry/testkit"
)

// A Cluster is real etcd on loopback. It ends with its test.
type Cluster struct {
	// URLs holds the client URL of each member.
	URLs []string

	t       testing.TB
	dir     string
	flags   [][]string
	members []*exec.Cmd
}

// StartCluster starts members with any further flags, and waits until they answer.
func StartCluster(t testing.TB, members int, flags ...string) *Cluster {
	t.Helper()
	c := &Cluster{t: t, dir: t.TempDir(), members: make([]*exec.Cmd, members)}
	var peers []string
	for i := range members {
		client, peer := "http://"+testkit.FreeAddress(t), "http://"+testkit.FreeAddress(t)
		name := fmt.Sprint("member", i)
		c.URLs, peers = append(c.URLs, client), append(peers, name+"="+peer)
		c.flags = append(c.flags, append([]string{
			"--name", name, "--data-dir", filepath.Join(c.dir, name),
			"--listen-client-urls", client, "--advertise-client-urls", client,
			"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer,
		}, flags...))
	}
	for i := range members {
		c.flags[i] = append(c.flags[i], "--initial-cluster", strings.Join(peers, ","))
		if members == 1 { // with nobody to wait for, an election can be quick
			c.flags[i] = append(c.flags[i], "--heartbeat-interval", "20", "--election-timeout", "200")
		}
		c.Start(i)
		t.Cleanup(func() { c.Kill(i) })
	}
	c.Leader()
	return c
}

// Start starts a member that is not running, on the data that it had.
func (c *Cluster) Start(member int, flags ...string) {
	c.t.Helper()
	program := testkit.Program(c.t, "etcd")
	log := must(os.Create(c.log(member)))(c.t)
	defer log.Close()
	cmd := exec.Command(program, append(c.flags[member], flags...)...)
	cmd.Stdout, cmd.Stderr = log, log
	check(c.t, cmd.Start())
	c.members[member] = cmd
}

func (c *Cluster) log(member int) string { return filepath.Join(c.dir, fmt.Sprint(member, ".log")) }

// Kill ends a member with SIGKILL, if it is running.
func (c *Cluster) Kill(member int) {
	if cmd := c.members[member]; cmd != nil {
		_ = cmd.Process.Kill() // it may have ended by itself
		_ = cmd.Wait()
		c.members[member] = nil
	}
}

// Signal sends a signal to a running member, such as one that freezes it.
func (c *Cluster) Signal(member int, signal os.Signal) {
	c.t.Helper()
	check(c.t, c.members[member].Process.Signal(signal))
}

// Client returns a client of the given URLs, or of all members.
func (c *Cluster) Client(urls ...string) *clientv3.Client {
	c.t.Helper()
	if len(urls) == 0 {
		urls = c.URLs
	}
	client := must(clientv3.New(clientv3.Config{Endpoints: urls, Logger: zap.NewNop()}))(c.t)
	c.t.Cleanup(func() { _ = client.Close() }) // a second Close only complains
	return client
}

// Leader waits until a running member leads, and returns it.
func (c *Cluster) Leader() int {
	c.t.Helper()
	client := c.Client()
	defer client.Close()
	for deadline := time.Now().Add(2 * patience); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		for member, url := range c.URLs {
			if c.members[member] == nil {
				continue
			}
			ctx, cancel := context.WithTimeout(c.t.Context(), 500*time.Millisecond)
			status, err := client.Status(ctx, url)
			cancel()
			if err == nil && status.Leader == status.Header.MemberId {
				return member
			}
		}
	}
	log, _ := os.ReadFile(c.log(0))
	c.t.Fatalf("etcd has no leader; its first member says:\n%s", log)
	return 0
}
