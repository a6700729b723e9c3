package livestore

import (
	"errors"
	"fmt"
	"net"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/gomodule/redigo/redis"

	"example.com/berth/registry/testkit"
	"example.com/berth/service/servicetest"
)

// A node is a redis-server on loopback that keeps nothing on disk.
type node struct {
	name, address string
	process       *exec.Cmd
	pool          *redis.Pool
}

func newNode(t *testing.T, name string) *node {
	n := &node{name: name, address: testkit.FreeAddress(t)}
	n.pool = &redis.Pool{MaxIdle: 8, Dial: func() (redis.Conn, error) { return redis.Dial("tcp", n.address) }}
	n.start(t)
	t.Cleanup(func() {
		n.kill()
		n.pool.Close()
	})
	return n
}

func (n *node) start(t *testing.T) {
	host, port, _ := net.SplitHostPort(n.address)
	n.process = exec.Command(testkit.Program(t, "redis-server"), "--bind", host, "--port", port, "--save", "", "--dir", t.TempDir(), "--databases", strconv.Itoa(partitions))
	must(t, n.process.Start())
	servicetest.Eventually(t, "Redis answers", func() bool {
		_, err := n.do(0, "PING")
		return err == nil
	})
}

func (n *node) kill() {
	if n.process != nil {
		_, _ = n.process.Process.Kill(), n.process.Wait() // It ends by that signal.
		n.process = nil
	}
}

func (n *node) do(database int, command string, args ...any) (any, error) {
	conn := n.pool.Get()
	defer conn.Close()
	if err := conn.Send("SELECT", database); err != nil {
		return nil, err
	}
	return conn.Do(command, args...)
}

// A store keeps versioned values on nodes, as docs/redis has it, and checks every read.
type store struct {
	nodes map[string]*node
	put   string // the script

	mu      sync.Mutex
	values  []string       // of every write that has begun, by version
	written map[string]int // the newest version of each key whose write has ended
	reads   int
	faults  []string
}

// begin returns the version and value of a new write.
func (s *store) begin(key string, deletes bool) (version int, value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	version = len(s.values)
	if value = fmt.Sprintf("%d:", version); !deletes {
		value += "the \"value\"\n\xff of " + key
	}
	s.values = append(s.values, value)
	return version, value
}

func (s *store) write(r route, key string, version int, value string) error {
	for _, name := range r.write {
		if _, err := s.nodes[name].do(r.partition, "EVAL", s.put, 1, key, value); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.written[key] = max(s.written[key], version)
	return nil
}

// read takes the newest value on some nodes. It must be no older than any write that ended before the read began.
func (s *store) read(nodes []string, partition int, key string) error {
	s.mu.Lock()
	floor := s.written[key]
	s.mu.Unlock()
	newest, got := 0, ""
	for _, name := range nodes {
		value, err := redis.String(s.nodes[name].do(partition, "GET", key))
		if err != nil && !errors.Is(err, redis.ErrNil) {
			return err
		}
		number, _, _ := strings.Cut(value, ":")
		if version, _ := strconv.Atoi(number); version > newest {
			newest, got = version, value
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reads++
	deleted := func(value string) bool { return strings.HasSuffix(value, ":") }
	fault := "stale"
	switch want := s.values[floor]; {
	case newest >= len(s.values) || got != s.values[newest] || got != "" && !deleted(got) && !strings.HasSuffix(got, " of "+key):
		fault = "garbled"
	case newest >= floor:
		return nil
	case got == "":
		fault = "lost"
	case deleted(want) && !deleted(got):
		fault = "resurrected"
	}
	s.faults = append(s.faults, fmt.Sprintf("%s: %q on %v is %q, after %q was written", fault, key, nodes, got, s.values[floor]))
	return nil
}

func (s *store) fault(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = append(s.faults, fmt.Sprintf(format, args...))
}

// takeFaults returns what has gone wrong since the last call, and how many reads were checked.
func (s *store) takeFaults() (faults []string, reads int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	faults, reads, s.faults, s.reads = s.faults, s.reads, nil, 0
	return faults, reads
}
