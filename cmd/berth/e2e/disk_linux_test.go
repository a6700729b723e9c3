package e2e

import (
	"bufio"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"example.com/berth/api"
	"example.com/berth/cmd/berth/internal/berthtest"
	"example.com/berth/registry/testkit"
)

// proveWritesFail holds a server to its promises while its disk takes no writes,
// and once it does again. Spoil returns the function that mends the disk.
func proveWritesFail(t *testing.T, s *berthtest.Server, dir, cause string, spoil func() (mend func())) {
	fillRegistry(s)
	answers := filledAnswers(s)
	mend := spoil()
	for range 3 {
		s.Do(http.MethodPost, "/sets/cache/versions?activate=true", numberedNodes(20000)).Refused(api.CannotWrite, filepath.Join(dir, "berth.db"), cause)
	}
	wantAnswers(s, answers)
	wantOutcome(t, []string{"backup", filepath.Join(t.TempDir(), "backup"), "--server", s.URL}, 0, filledContents)

	mend()
	if v := s.Apply("cache", numberedNodes(20000)); v.Version != 4 || v.Revision != 5 {
		t.Errorf("with room again, got version %d at revision %d, want 4 at 5", v.Version, v.Revision)
	}
}

// TestDiskFull gives the server a small file system, in a mount namespace of its own.
func TestDiskFull(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	confine := []string{testkit.Program(t, "unshare"), "--map-root-user", "--mount", "sh", "-c", `mount -t tmpfs -o size=8m tmpfs "$0" && exec "$@"`, dir}
	if out, err := exec.Command(confine[0], append(confine[1:], "true")...).CombinedOutput(); err != nil {
		testkit.Missing(t, fmt.Sprintf("a mount namespace (%s)", out))
	}
	cmd := berthtest.Serve(t, "--data", dir)
	cmd.Path, cmd.Args = confine[0], append(confine, cmd.Args...)
	s := berthtest.Launch(t, cmd)
	if !s.Listening() {
		t.Fatal("the server did not start")
	}
	inside := fmt.Sprintf("/proc/%d/root%s", s.Process.Pid, dir)
	proveWritesFail(t, s, dir, "no space left", func() func() {
		filler := filepath.Join(inside, "filler")
		if os.WriteFile(filler, make([]byte, 8<<20), 0o600) == nil {
			t.Fatal("the disk did not fill")
		}
		return func() { mustDo(t, os.Remove(filler)) }
	})

	file, err := os.ReadFile(filepath.Join(inside, "berth.db"))
	mustDo(t, err)
	wantOutcome(t, []string{"check", "--data", dataDirWith(t, file)}, 0, "6 versions")
}

// TestDiskRefusesWrites lets the server write no byte of any file.
func TestDiskRefusesWrites(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := berthtest.Start(t, "--data", dir)
	proveWritesFail(t, s, dir, "file too large", func() func() {
		var usual unix.Rlimit
		mustDo(t, unix.Prlimit(s.Process.Pid, unix.RLIMIT_FSIZE, nil, &usual))
		mustDo(t, unix.Prlimit(s.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Max: usual.Max}, nil))
		return func() { mustDo(t, unix.Prlimit(s.Process.Pid, unix.RLIMIT_FSIZE, &usual, nil)) }
	})
	s.Kill()
	wantOutcome(t, []string{"check", "--data", dir}, 0, "6 versions")
}

// TestDiskFailsToSync shows that no write is acknowledged on the word of the
// page cache alone, not even one that finds nothing to change.
func TestDiskFailsToSync(t *testing.T) {
	t.Parallel()
	dir, strace := t.TempDir(), testkit.Program(t, "strace")
	s := berthtest.Start(t, "--data", dir)
	proveWritesFail(t, s, dir, "input/output error", func() func() {
		tracer := exec.CommandContext(t.Context(), strace, "-f", "-o", os.DevNull, "-p", fmt.Sprint(s.Process.Pid),
			"-e", "trace=fsync,fdatasync", "-e", "inject=fsync,fdatasync:error=EIO")
		said, err := tracer.StderrPipe()
		mustDo(t, err)
		mustDo(t, tracer.Start())
		if line, _ := bufio.NewReader(said).ReadString('\n'); !strings.Contains(line, "attached") {
			testkit.Missing(t, "the right to trace a process ("+line+")")
		}
		s.Do(http.MethodPut, "/sets/cache/active", `{"version": 2}`).Refused(api.CannotWrite)
		return func() {
			mustDo(t, tracer.Process.Signal(os.Interrupt))
			_ = tracer.Wait() // it ends by the signal
		}
	})
	s.Kill()
	wantOutcome(t, []string{"check", "--data", dir}, 0, "6 versions")
}
