package e2e

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"example.com/berth/api"
	"example.com/berth/cmd/berth/internal/berthtest"
	"example.com/berth/registry/testkit"
	"example.com/berth/service/servicetest"
)

// A liveProxy is a real program, with backends that tell which keys reach them.
type liveProxy struct {
	// config is the program's file. In it and in a change, <front> stands for the
	// program's address, <0> to <9> for the backends', and <pool> for the change's text.
	config   string
	backends []string
	command  func(path string) []string
	// route sends each key through the program, and returns the number of the
	// backend that it reached, or -1 if that varies.
	route func(t *testing.T, front net.Conn, keys []string) []int
}

// A liveChange is two forms of one pool. Backend 3 is named s3 or else by its address.
type liveChange struct {
	before, after string
	keys          []string
	ownerless     int // at least this many keys must turn out to have no fixed owner
}

// prove gives the same two files to the program and to berth.
func (p liveProxy) prove(t *testing.T, change liveChange) {
	dir := t.TempDir()
	oldPath, was := p.observe(t, filepath.Join(dir, "old.conf"), change.before, change.keys)
	newPath, is := p.observe(t, filepath.Join(dir, "new.conf"), change.after, change.keys)

	var moved []string
	ownerless := 0
	for i, key := range change.keys {
		if was[i] != is[i] && key != "" { // a key file cannot hold the empty key
			moved = append(moved, fmt.Sprintf("%q from [%s] to [%s]", key, was[i], is[i]))
		}
		if is[i] == "" {
			ownerless++
		}
	}
	if len(moved) == 0 || ownerless < change.ownerless {
		t.Fatalf("%d keys moved and %d have no owner, which proves too little", len(moved), ownerless)
	}

	keysPath := writeLiveFile(t, filepath.Join(dir, "keys.txt"), strings.Join(change.keys, "\n"))
	diff := berthJSON[api.Diff](t, "diff", "--json", oldPath, newPath, "--keys", keysPath)
	if len(diff.Moves) != len(moved) {
		t.Fatalf("berth predicted %d moves, and %d keys moved", len(diff.Moves), len(moved))
	}
	for i, move := range diff.Moves {
		if predicted := fmt.Sprintf("%q from [%s] to [%s]", move.Key, machine(move.From), machine(move.To)); predicted != moved[i] {
			t.Fatalf("berth predicted %s, and the program moved %s", predicted, moved[i])
		}
	}
	t.Logf("%d of %d keys moved, as predicted", len(moved), len(change.keys))
}

// machine names a key's owner, if it has one, whichever of the server's lines that is.
func machine(owners []string) string {
	name, _, _ := strings.Cut(strings.Join(owners, " "), "#")
	return name
}

// observe runs the program on one form of the pool, and holds berth locate
// against it. It returns the file and each key's node, or "" if that varies.
func (p liveProxy) observe(t *testing.T, path, pool string, keys []string) (string, []string) {
	front := testkit.FreeAddress(t)
	places := []string{"<front>", front}
	for i, address := range p.backends {
		places = append(places, fmt.Sprintf("<%d>", i), address)
	}
	writeLiveFile(t, path, strings.NewReplacer(places...).Replace(strings.Replace(p.config, "<pool>", pool, 1)))

	conn, stop := startLiveProgram(t, front, p.command(path)...)
	defer stop()
	nodes := make([]string, len(keys))
	for i, backend := range p.route(t, conn, keys) {
		if alias := fmt.Sprint("s", backend); strings.Contains(pool, " "+alias) {
			nodes[i] = alias
		} else if backend >= 0 {
			nodes[i] = p.backends[backend]
		}
	}

	located := berthJSON[locatedNodes](t, append([]string{"locate", "--json", path}, keys...)...)
	for i, key := range keys {
		if predicted := machine(located.Results[i].Nodes); predicted != nodes[i] {
			t.Fatalf("key %q: berth says %q, and the program %q, for\n%s", key, predicted, nodes[i], pool)
		}
	}
	return path, nodes
}

// startLiveProgram runs a program until stop is called or the test ends, and connects to it.
func startLiveProgram(t *testing.T, address string, command ...string) (conn net.Conn, stop func()) {
	t.Helper()
	var output strings.Builder
	cmd := exec.Command(testkit.Program(t, command[0]), command[1:]...)
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // It ends by being killed.
		close(exited)
	}()
	stop = func() {
		if conn != nil {
			conn.Close()
		}
		_ = cmd.Process.Kill() // It may have ended already.
		<-exited
	}
	t.Cleanup(stop)
	servicetest.Eventually(t, command[0]+" listens", func() bool {
		select {
		case <-exited:
			t.Fatalf("%s exited:\n%s", command[0], &output)
		default:
			conn, _ = net.Dial("tcp", address)
		}
		return conn != nil
	})
	return conn, stop
}

// locatedNodes is the part of a lookup's reply that names the owners.
type locatedNodes struct {
	Results []struct {
		Nodes []string `json:"nodes"`
	} `json:"results"`
}

func berthJSON[T any](t *testing.T, args ...string) (reply T) {
	t.Helper()
	result := berthtest.Run(t, args...)
	if err := json.Unmarshal([]byte(result.Stdout), &reply); err != nil || result.Status != 0 {
		t.Fatalf("berth %s: status %d, %v\n%s", args[0], result.Status, err, result.Stderr)
	}
	return reply
}

func writeLiveFile(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// liveKeys returns n different keys, each from one of the patterns, which take two numbers.
func liveKeys(n int, patterns ...string) []string {
	random, keys := rand.New(rand.NewPCG(5, 5)), make([]string, n)
	for i := range keys {
		keys[i] = fmt.Sprintf(patterns[i%len(patterns)], random.Uint32()>>random.IntN(28), i)
	}
	return keys
}
