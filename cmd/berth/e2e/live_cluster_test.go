package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/berth/api"
	"example.com/berth/registry/testkit"
	"example.com/berth/service/servicetest"
)

// A clusterMember is a real Redis in cluster mode, and a connection to it.
type clusterMember struct {
	t                     *testing.T
	address, bus, id, dir string
	conn                  *bufio.ReadWriter
}

func startClusterMember(t *testing.T) *clusterMember {
	m := &clusterMember{t: t, address: testkit.FreeAddress(t), dir: t.TempDir()}
	_, port, _ := net.SplitHostPort(m.address)
	_, m.bus, _ = net.SplitHostPort(testkit.FreeAddress(t))
	conn, _ := startLiveProgram(t, m.address, "redis-server", "--bind", "127.0.0.1", "--port", port, "--cluster-port", m.bus,
		"--cluster-enabled", "yes", "--dir", m.dir, "--save", "", "--repl-diskless-sync-delay", "0")
	m.conn = bufio.NewReadWriter(bufio.NewReader(conn), bufio.NewWriter(conn))
	m.id = m.must("CLUSTER", "MYID")[0]
	return m
}

// do returns a reply's text, or that of each of its items. An error starts with "-".
func (m *clusterMember) do(words ...any) []string {
	fmt.Fprintf(m.conn, "*%d\r\n", len(words))
	for _, word := range words {
		fmt.Fprintf(m.conn, "$%d\r\n%v\r\n", len(fmt.Sprint(word)), word)
	}
	_ = m.conn.Flush() // Reading then fails too.
	return m.read()
}

func (m *clusterMember) read() (texts []string) {
	line, err := m.conn.ReadString('\n')
	if err != nil {
		m.t.Fatal(err)
	}
	line = strings.TrimSuffix(line, "\r\n")
	switch size, _ := strconv.Atoi(line[1:]); line[0] {
	case '*':
		for range size {
			texts = append(texts, m.read()...)
		}
		return texts
	case '$':
		text := make([]byte, size+len("\r\n"))
		if _, err := io.ReadFull(m.conn, text); err != nil {
			m.t.Fatal(err)
		}
		return []string{string(text[:size])}
	}
	return []string{line}
}

func (m *clusterMember) must(words ...any) []string {
	m.t.Helper()
	reply := m.do(words...)
	if len(reply) > 0 && strings.HasPrefix(reply[0], "-") {
		m.t.Fatalf("%v: %s", words, reply[0])
	}
	return reply
}

func (m *clusterMember) nodes() string { return m.must("CLUSTER", "NODES")[0] }

// A liveCluster is its members by address.
type liveCluster map[string]*clusterMember

func (c liveCluster) await(t *testing.T, what string, holds func(*clusterMember) bool) {
	t.Helper()
	for _, m := range c {
		servicetest.Eventually(t, what, func() bool { return holds(m) })
	}
}

func (c liveCluster) join(t *testing.T, first, m *clusterMember) {
	host, port, _ := net.SplitHostPort(m.address)
	for _, other := range c {
		other.must("CLUSTER", "MEET", host, port, m.bus)
	}
	c[m.address] = m
	c.await(t, "all have met", func(m *clusterMember) bool {
		text := m.nodes()
		return strings.Count(text, " connected") == len(c) && !strings.Contains(text, "handshake") && strings.Contains(text, first.id)
	})
}

// check holds Berth's owner of every key, by a node file, against the master that has it.
func (c liveCluster) check(t *testing.T, file string, keys []string) {
	t.Helper()
	holders := map[string]string{}
	for address, m := range c {
		if strings.Contains(m.nodes(), "myself,master") {
			for _, key := range m.must("KEYS", "*") {
				holders[key] += address
			}
		}
	}
	list := writeLiveFile(t, filepath.Join(t.TempDir(), "keys.txt"), strings.Join(keys, "\n"))
	located := berthJSON[locatedNodes](t, "locate", file, "--keys", list, "--json")
	for i, key := range keys {
		if got := located.Results[i].Nodes; !slices.Equal(got, []string{holders[key]}) {
			t.Fatalf("key %q is on %s, and Berth says %v", key, holders[key], got)
		}
	}
}

// migrate moves one slot as Redis's manual says to.
func (c liveCluster) migrate(slot int, from, to *clusterMember) {
	host, port, _ := net.SplitHostPort(to.address)
	to.must("CLUSTER", "SETSLOT", slot, "IMPORTING", from.id)
	from.must("CLUSTER", "SETSLOT", slot, "MIGRATING", to.id)
	for _, key := range from.must("CLUSTER", "GETKEYSINSLOT", slot, 10_000) {
		from.must("MIGRATE", host, port, key, 0, 60_000)
	}
	to.must("CLUSTER", "SETSLOT", slot, "NODE", to.id)
	from.must("CLUSTER", "SETSLOT", slot, "NODE", to.id)
}

func TestLiveRedisCluster(t *testing.T) {
	first, cluster := startClusterMember(t), liveCluster{}
	for i, m := range []*clusterMember{first, startClusterMember(t), startClusterMember(t)} {
		m.must("CLUSTER", "SET-CONFIG-EPOCH", i+1)
		m.must("CLUSTER", "ADDSLOTSRANGE", i*16384/3, (i+1)*16384/3-1)
		cluster.join(t, first, m)
	}
	cluster.await(t, "the cluster is up", func(m *clusterMember) bool { return strings.Contains(m.must("CLUSTER", "INFO")[0], "cluster_state:ok") })
	keys := liveKeys(3000, "user:%d:%d", "{cart%d}:%d", "é{}%d{%d}")
	for _, key := range keys {
		if moved := strings.Fields(first.do("SET", key, 1)[0]); moved[0] == "-MOVED" {
			cluster[moved[2]].must("SET", key, 1)
		}
	}
	save := func(m *clusterMember) string {
		return writeLiveFile(t, filepath.Join(t.TempDir(), "cluster.nodes"), m.nodes())
	}
	before := save(first)
	cluster.check(t, before, keys)
	cluster.check(t, filepath.Join(first.dir, "nodes.conf"), keys)

	// Carry out a few moves from each master. Every one syncs a file, so all would take minutes.
	added := startClusterMember(t)
	plan := berthJSON[api.Diff](t, "plan", before, "--add", added.address, "--json")
	cluster.join(t, first, added)
	cluster.await(t, "the cluster is up", func(m *clusterMember) bool { return strings.Contains(m.must("CLUSTER", "INFO")[0], "cluster_state:ok") })
	var done []int
	for _, move := range plan.Moves {
		from := cluster[move.Drop[0]]
		if len(done) > 0 && *move.Partition < done[len(done)-1]+300 || from.must("CLUSTER", "COUNTKEYSINSLOT", *move.Partition)[0] == ":0" {
			continue
		}
		cluster.migrate(*move.Partition, from, cluster[move.Copy[0]])
		done = append(done, *move.Partition)
	}
	partway := save(added)
	cluster.check(t, partway, keys)
	var moved []int
	for _, move := range berthJSON[api.Diff](t, "diff", before, partway, "--json").Moves {
		moved = append(moved, *move.Partition)
	}
	rest := berthJSON[api.Diff](t, "plan", partway, "--rebalance", "--json")
	if len(plan.Moves) != 4096 || len(done) < 9 || !slices.Equal(moved, done) || len(rest.Moves) != 4096-len(done) {
		t.Errorf("of %d slots, %v were moved; Berth sees %v, and %d to go", len(plan.Moves), done, moved, len(rest.Moves))
	}

	// A failover to a master's own replica moves nothing.
	replica := startClusterMember(t)
	cluster.join(t, first, replica)
	replica.must("CLUSTER", "REPLICATE", added.id)
	servicetest.Eventually(t, "the replica has the data", func() bool {
		return strings.Contains(replica.must("INFO", "replication")[0], "master_link_status:up") && strings.Contains(added.nodes(), "slave "+added.id)
	})
	partway = save(added)
	replica.must("CLUSTER", "FAILOVER", "TAKEOVER")
	servicetest.Eventually(t, "the master steps down", func() bool { return strings.Contains(added.nodes(), "myself,slave") })
	failedOver := save(added)
	cluster.check(t, failedOver, keys)
	if diff := berthJSON[api.Diff](t, "diff", partway, failedOver, "--json"); !diff.Changed || diff.Largest() != 0 || len(diff.Moves) != 0 {
		t.Errorf("a failover moves %v: %+v", diff.Largest(), diff.Moves)
	}
}
