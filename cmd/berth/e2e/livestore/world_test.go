package livestore

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gomodule/redigo/redis"

	"example.com/berth/api"
	"example.com/berth/cmd/berth/internal/berthtest"
	"example.com/berth/registry/storetest"
	"example.com/berth/registry/testkit"
	"example.com/berth/service/servicetest"
)

const (
	examples   = "../../../../docs/redis"
	partitions = 16
)

func TestMain(m *testing.M) { berthtest.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A world is Berth, a store on Redis servers, and two applications at work on it.
type world struct {
	t          *testing.T
	servers    []*berthtest.Server
	flags      [][]string // that start each server again
	store      *store
	apps       []app
	copy, drop string
}

// newWorld starts with two copies of each key on n1 to n4. It has a server on
// bbolt or, given more than one, replicas on etcd.
func newWorld(t *testing.T, servers int, copyScript, dropScript string, settings ...string) *world {
	testkit.Program(t, "jq")
	testkit.Program(t, "redis-cli")
	w := &world{t: t, copy: filepath.Join(examples, copyScript), drop: filepath.Join(examples, dropScript)}
	where := []string{"--data", t.TempDir()}
	if servers > 1 {
		where = []string{"--etcd", storetest.StartCluster(t, 1).URLs[0]}
	}
	var urls []string
	for range servers {
		flags := slices.Concat(where, []string{"--listen", testkit.FreeAddress(t)})
		server := berthtest.Start(t, flags...)
		w.servers, w.flags, urls = append(w.servers, server), append(w.flags, flags), append(urls, server.URL)
	}

	put, err := os.ReadFile(filepath.Join(examples, "put.lua"))
	must(t, err)
	w.store = &store{nodes: map[string]*node{}, put: string(put), values: []string{""}, written: map[string]int{}}
	for i := range 6 {
		n := newNode(t, fmt.Sprint("n", i+1))
		w.store.nodes[n.name] = n
	}
	w.berth(0, slices.Concat([]string{"apply", "kv", "--create", "--replicas", "2", "--yes"}, settings, w.add("n1", "n2", "n3", "n4"))...)

	var background sync.WaitGroup
	w.apps = []app{goApp(t, urls[0]), httpApp(t, urls, &background)}
	t.Cleanup(background.Wait)
	for i, key := range keys {
		w.apps[0].write(t.Context(), w.store, key, i%10 == 0)
	}
	for _, a := range slices.Repeat(w.apps, 2) {
		background.Go(func() { a.work(t.Context(), w.store) })
	}
	return w
}

func (w *world) add(names ...string) (flags []string) {
	for _, name := range names {
		flags = append(flags, "--add", name+",address="+w.store.nodes[name].address)
	}
	return flags
}

// run returns the arguments that roll a change out with the example's commands.
func (w *world) run(change ...string) []string {
	return append([]string{"rollout", "run", "kv", "--copy", w.copy, "--drop", w.drop, "--yes"}, change...)
}

// An operator is a berth command that is running.
type operator struct {
	t      *testing.T
	cmd    *exec.Cmd
	output string // the file
	ended  chan struct{}
}

// start runs berth against the last server.
func (w *world) start(args ...string) *operator {
	output, err := os.CreateTemp(w.t.TempDir(), "output")
	must(w.t, err)
	defer output.Close()
	o := &operator{w.t, berthtest.Command(w.t, args...), output.Name(), make(chan struct{})}
	o.cmd.Env = append(o.cmd.Env, "BERTH_SERVER="+w.servers[len(w.servers)-1].URL, "TMPDIR="+filepath.Dir(o.output),
		"PATH="+filepath.Dir(o.cmd.Path)+string(os.PathListSeparator)+os.Getenv("PATH"))
	o.cmd.Stdout, o.cmd.Stderr = output, output
	must(w.t, o.cmd.Start())
	go func() {
		defer close(o.ended)
		_ = o.cmd.Wait() // The state has the outcome.
	}()
	return o
}

// berth runs a command, which must end with a status, and returns what it printed.
func (w *world) berth(status int, args ...string) string {
	w.t.Helper()
	o := w.start(args...)
	o.wait(status)
	return o.printed()
}

func (o *operator) printed() string {
	text, err := os.ReadFile(o.output)
	must(o.t, err)
	return string(text)
}

func (o *operator) hasEnded() bool {
	select {
	case <-o.ended:
		return true
	default:
		return false
	}
}

func (o *operator) await(text string) {
	o.t.Helper()
	servicetest.Eventually(o.t, "berth prints "+text, func() bool { return o.hasEnded() || strings.Contains(o.printed(), text) })
	if !strings.Contains(o.printed(), text) {
		o.t.Fatalf("%v never printed %q:\n%s", o.cmd.Args[1:], text, o.printed())
	}
}

// wait returns the exit status, which must be one of those given.
func (o *operator) wait(statuses ...int) int {
	o.t.Helper()
	select {
	case <-o.ended:
	case <-time.After(5 * time.Minute):
		o.t.Fatalf("%v does not end:\n%s", o.cmd.Args[1:], o.printed())
	}
	status := o.cmd.ProcessState.ExitCode()
	if !slices.Contains(statuses, status) {
		o.t.Fatalf("%v exited with %d, want one of %v:\n%s", o.cmd.Args[1:], status, statuses, o.printed())
	}
	return status
}

func (w *world) set() api.Set { return servicetest.Decode[api.Set](w.servers[0].Get("/sets/kv")) }

// audit returns the faults of all reads since the last audit, of a read of every
// key, and of what the nodes hold. With whole, every owner must have its copy.
func (w *world) audit(whole bool) []string {
	w.berth(0, "rollout", "status", "kv", "--wait")
	owned := map[string]bool{}
	for _, key := range keys {
		w.apps[0].do(w.t.Context(), key, func(r route) error {
			err := w.store.read(r.read, r.partition, key)
			for _, name := range r.read {
				if owned[fmt.Sprint(name, r.partition, key)] = true; whole {
					err = errors.Join(err, w.store.read([]string{name}, r.partition, key))
				}
			}
			return err
		})
	}
	for _, n := range w.store.nodes {
		for partition := 0; partition < partitions && n.process != nil; partition++ {
			held, err := redis.Strings(n.do(partition, "KEYS", "*"))
			must(w.t, err)
			for _, key := range held {
				if !owned[fmt.Sprint(n.name, partition, key)] {
					w.store.fault("left behind: %q on %s", key, n.name)
				}
			}
		}
	}
	faults, reads := w.store.takeFaults()
	w.t.Logf("checked %d reads", reads)
	return faults
}

// check ends the test unless the rollout is closed and the audit finds nothing.
func (w *world) check(event string, whole bool) {
	w.t.Helper()
	if rollout := w.set().Rollout; rollout != nil {
		w.t.Fatalf("after %s, the rollout is still %+v", event, rollout)
	}
	if faults := w.audit(whole); len(faults) > 0 {
		w.t.Fatalf("after %s, %d faults, such as:\n%s", event, len(faults), strings.Join(faults[:min(len(faults), 10)], "\n"))
	}
}
