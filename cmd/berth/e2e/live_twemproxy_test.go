package e2e

import (
	"bufio"
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/berth/registry/testkit"
)

// askMemcached sends one command, and returns the lines of its reply before the expected last one.
func askMemcached(t *testing.T, conn net.Conn, command, last string) (lines []string) {
	t.Helper()
	_ = conn.SetDeadline(time.Now().Add(time.Minute)) // Reading fails too if this does.
	fmt.Fprint(conn, command, "\r\n")
	reply := bufio.NewScanner(conn)
	for reply.Scan() && !strings.Contains(reply.Text(), "ERROR") {
		if reply.Text() == last {
			return lines
		}
		lines = append(lines, reply.Text())
	}
	t.Fatalf("%.40q: got %q, error %v", command, reply.Text(), reply.Err())
	return nil
}

// routeMemcached stores each key through the proxy, and then looks for it in every backend.
func routeMemcached(backends []net.Conn) func(*testing.T, net.Conn, []string) []int {
	return func(t *testing.T, front net.Conn, keys []string) []int {
		for _, key := range keys {
			askMemcached(t, front, "set "+key+" 0 0 1\r\nx", "STORED")
		}
		holders := map[string]int{}
		for backend, conn := range backends {
			for some := range slices.Chunk(keys, 100) {
				for _, line := range askMemcached(t, conn, "get "+strings.Join(some, " "), "END") {
					if words := strings.Split(line, " "); words[0] == "VALUE" {
						holders[words[1]] = backend
					}
				}
			}
			askMemcached(t, conn, "flush_all", "OK")
		}
		if len(holders) != len(keys) {
			t.Fatalf("the backends hold %d of %d keys", len(holders), len(keys))
		}
		reached := make([]int, len(keys))
		for i, key := range keys {
			reached[i] = holders[key]
		}
		return reached
	}
}

func TestLiveTwemproxy(t *testing.T) {
	twemproxy := liveProxy{
		config: "cache:\n  listen: <front>\n<pool>\n",
		command: func(path string) []string {
			host, port, _ := strings.Cut(testkit.FreeAddress(t), ":")
			return []string{"nutcracker", "-c", path, "--stats-addr", host, "--stats-port", port}
		},
	}
	var backends []net.Conn
	for range 4 {
		address := testkit.FreeAddress(t)
		host, port, _ := strings.Cut(address, ":")
		// As root, memcached wants to be told whom to run as.
		conn, _ := startLiveProgram(t, address, "memcached", "-u", "nobody", "-t", "1", "-l", host, "-p", port)
		twemproxy.backends, backends = append(twemproxy.backends, address), append(backends, conn)
	}
	twemproxy.route = routeMemcached(backends)

	servers := func(list ...string) string { return "  servers:\n   - " + strings.Join(list, "\n   - ") }
	keys := liveKeys(3000, "user:%d:%d", "ключ:%d:%d", "cart:{%d}:%d", "{}{%d}%d", "$%d$%d", "}%d{%d")
	changes := map[string]liveChange{
		"servers added, removed and reweighted": {
			before: servers("<0>:1", "<1>:2", "<2>:1"),
			after:  servers("<3>:1", "<1>:2", "<0>:4"),
			keys:   keys,
		},
		"names, hashes and tags": {
			before: "  hash: md5\n  hash_tag: \"{}\"\n" + servers("<0>:1 s0", "<1>:1 s1", "<2>:3 s2"),
			after:  "  hash_tag: \"$$\"\n" + servers("<0>:1 s0", "<1>:1", "<2>:3 s2"),
			keys:   keys[:1000],
		},
		"a weight too small for any point": {
			before: servers("<0>:1", "<1>:1"),
			after:  servers("<0>:1", "<1>:16777217", "<2>:2147483647", "<3>:999999999"),
			keys:   keys[:1000],
		},
	}
	for hash := range strings.FieldsSeq("one_at_a_time md5 crc16 crc32 crc32a fnv1_64 fnv1a_64 fnv1_32 fnv1a_32 hsieh murmur jenkins") {
		changes["from modula to ketama with "+hash] = liveChange{
			before: "  distribution: modula\n  hash: " + hash + "\n" + servers("<2>:2 s2", "<0>:1", "<1>:3 s1"),
			after:  "  hash: " + hash + "\n" + servers("<2>:2 s2", "<0>:1", "<1>:3 s1"),
			keys:   keys[:150],
		}
	}
	for name, change := range changes {
		t.Run(name, func(t *testing.T) { twemproxy.prove(t, change) })
	}
}
