package e2e

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"example.com/berth/api"
	"example.com/berth/cmd/berth/internal/berthtest"
	"example.com/berth/service/servicetest"
)

// A terminal runs one command as a person would.
type terminal struct {
	t      *testing.T
	cmd    *exec.Cmd
	pty    *os.File
	closed chan struct{}

	mu     sync.Mutex
	screen bytes.Buffer
}

// onTerminal starts cmd with a terminal for each stream that it does not have yet.
func onTerminal(t *testing.T, cmd *exec.Cmd, env ...string) *terminal {
	cmd.Env = append(append(cmd.Env, "TERM=xterm", "NO_COLOR="), env...)
	master, slave, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer slave.Close()
	t.Cleanup(func() { master.Close() })
	if cmd.Stdin == nil {
		cmd.Stdin = slave
	}
	cmd.Stdout, cmd.Stderr = slave, slave
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	term := &terminal{t: t, cmd: cmd, pty: master, closed: make(chan struct{})}
	go func() {
		defer close(term.closed)
		_, _ = io.Copy(term, master) // It ends in an error when the command has gone.
	}()
	return term
}

func (term *terminal) Write(b []byte) (int, error) {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.screen.Write(b)
}

func (term *terminal) shown() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.screen.String()
}

func (term *terminal) await(text string) {
	servicetest.Eventually(term.t, "the terminal to show "+text, func() bool { return strings.Contains(term.shown(), text) })
}

// finish waits for the command, and returns all that it showed.
func (term *terminal) finish(status int, phrases ...string) string {
	term.t.Helper()
	_ = term.cmd.Wait() // The status tells.
	<-term.closed
	if got := term.cmd.ProcessState.ExitCode(); got != status {
		term.t.Errorf("exit status %d, want %d, after:\n%s", got, status, term.shown())
	}
	for _, phrase := range phrases {
		if !strings.Contains(term.shown(), phrase) {
			term.t.Errorf("%q is not on the terminal:\n%s", phrase, term.shown())
		}
	}
	return term.shown()
}

const cliTopology = `{"nodes": [{"name": "a"}, {"name": "b"}, {"name": "c"}]}`

func cliFile(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestApplyAsksOnATerminal(t *testing.T) {
	const question = "Change cache, moving 25.0%? Type yes"
	for _, tc := range []struct {
		name   string
		answer func(*terminal, servicetest.Caller)
		status int
		says   string
		latest int64
	}{
		{"yes", func(term *terminal, _ servicetest.Caller) { fmt.Fprint(term.pty, "yes\n") }, 0, "cache@2 is now active", 2},
		{"enter", func(term *terminal, _ servicetest.Caller) { fmt.Fprint(term.pty, "\n") }, 1, "nothing was changed", 1},
		{"end of input", func(term *terminal, _ servicetest.Caller) { fmt.Fprint(term.pty, "\x04") }, 1, "nothing was changed", 1},
		{"interrupt", func(term *terminal, _ servicetest.Caller) { _ = term.cmd.Process.Signal(os.Interrupt) }, 1, "nothing was changed", 1},
		{"overtaken", func(term *terminal, server servicetest.Caller) {
			server.Apply("cache", `{"nodes": [{"name": "z"}]}`)
			fmt.Fprint(term.pty, "yes\n")
		}, 4, "someone else changed", 2},
	} {
		t.Run(tc.name, func(t *testing.T) {
			server := servicetest.Start(t)
			server.Apply("cache", cliTopology)
			term := onTerminal(t, berthtest.Command(t, "apply", "cache", "--add", "d", "--server", server.URL))
			term.await(question)
			tc.answer(term, server.Caller)
			term.finish(tc.status, tc.says)
			if set := servicetest.Decode[api.Set](server.Get("/sets/cache")); set.Latest != tc.latest || set.Active != tc.latest {
				t.Errorf("the set is %+v, want version %d as both latest and active", set, tc.latest)
			}
		})
	}
}

func TestOneOfManyRacingAppliesWins(t *testing.T) {
	server := servicetest.Start(t)
	server.Apply("cache", cliTopology)
	var racers []*exec.Cmd
	for i := range 6 {
		cmd := berthtest.Command(t, "apply", "cache", "--add", fmt.Sprint("racer-", i), "--yes", "--expect", "1", "--server", server.URL)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		racers = append(racers, cmd)
	}
	var winners []string
	for i, cmd := range racers {
		if err := cmd.Wait(); err == nil {
			winners = append(winners, fmt.Sprint("racer-", i))
		} else if cmd.ProcessState.ExitCode() != 4 {
			t.Errorf("racer %d: %v, want exit status 4", i, err)
		}
	}
	latest := servicetest.Decode[api.Set](server.Get("/sets/cache")).Latest
	nodes := servicetest.Decode[api.Version](server.Get("/sets/cache/versions/active")).Topology.Nodes
	if len(winners) != 1 || latest != 2 || nodes[len(nodes)-1].Name != winners[0] {
		t.Errorf("%v won, but the latest version is %d and the active nodes are %v", winners, latest, nodes)
	}
}

func TestColourOnATerminal(t *testing.T) {
	before, after := cliFile(t, "old.txt", "a\nb\n"), cliFile(t, "new.txt", "a\nb\nc\n")
	onTerminal(t, berthtest.Command(t, "diff", before, after)).finish(0, "\x1b[32mc\x1b[0m")
	for _, env := range []string{"NO_COLOR=1", "TERM=dumb"} {
		if shown := onTerminal(t, berthtest.Command(t, "diff", before, after), env).finish(0, "+ c"); strings.Contains(shown, "\x1b") {
			t.Errorf("with %s, the terminal got an escape: %q", env, shown)
		}
	}
}

func TestKeysCannotControlATerminal(t *testing.T) {
	nodes := cliFile(t, "nodes.txt", "a\n")
	for _, format := range []string{"--json=false", "--json"} {
		shown := onTerminal(t, berthtest.Command(t, "locate", format, nodes, "x\x1b[2J", "y\u009b2J", "z\x7f")).finish(0, "2J")
		if strings.ContainsAny(shown, "\x1b\u009b\x7f") {
			t.Errorf("with %s, the terminal got %q", format, shown)
		}
	}
}

func TestInterruptedDiffShowsProgressAndLeavesNoMoves(t *testing.T) {
	// While this process catches SIGHUP, its children do not inherit nohup's ignoring it.
	caught := make(chan os.Signal, 1)
	signal.Notify(caught, syscall.SIGHUP)
	defer signal.Stop(caught)
	for _, cause := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
		t.Run(cause.String(), func(t *testing.T) { interruptDiff(t, cause) })
	}
}

func interruptDiff(t *testing.T, cause os.Signal) {
	dir := t.TempDir()
	cmd := berthtest.Command(t, "diff", cliFile(t, "old.txt", "a\n"), cliFile(t, "new.txt", "b\n"),
		"--keys", "-", "--moves", filepath.Join(dir, "moves.jsonl"))
	keys, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	term := onTerminal(t, cmd)
	servicetest.Eventually(t, "progress", func() bool {
		fmt.Fprintln(keys, "user:1")
		return strings.Contains(term.shown(), "Read ")
	})
	if _, err := os.Stat(filepath.Join(dir, "moves.jsonl")); err == nil {
		t.Error("the moves appeared before they were complete")
	}
	mustDo(t, cmd.Process.Signal(cause))
	term.finish(1, "interrupted")
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestOneSignalEndsACommandOnAFullPipe(t *testing.T) {
	// The line of one key is longer than a pipe holds, so its write cannot end.
	nodes := cliFile(t, "nodes.txt", "a\n")
	cmd := berthtest.Command(t, "locate", nodes, "--keys", cliFile(t, "keys.txt", strings.Repeat("\x01", 60_000)))
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err == nil {
		_, err = out.Read(make([]byte, 1))
	}
	if err == nil {
		err = cmd.Process.Signal(os.Interrupt)
	}
	if err != nil {
		t.Fatal(err)
	}
	defer time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() }).Stop()
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 1 {
		t.Errorf("it ended with %v, want exit status 1", err)
	}
}

func TestMovesCannotReplaceTheReport(t *testing.T) {
	log := cliFile(t, "log", "earlier\n")
	out, err := os.OpenFile(log, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer out.Close()
	before, after := cliFile(t, "old.txt", "a\n"), cliFile(t, "new.txt", "b\n")
	cmd := berthtest.Command(t, "diff", before, after, "--keys", before, "--moves", "/dev/stdout")
	cmd.Stdout = out
	err = cmd.Run()
	if kept, _ := os.ReadFile(log); cmd.ProcessState.ExitCode() != 2 || string(kept) != "earlier\n" {
		t.Errorf("it ended with %v, and the log holds %q", err, kept)
	}
}
