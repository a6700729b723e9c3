package berthtest

import (
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"testing"

	"example.com/berth/service/servicetest"
)

// A Server is a process of `berth serve`, which the end of its test kills. Its
// Caller's URL is set once it listens; a test that gave it tokens sets Token.
type Server struct {
	servicetest.Caller
	Process *os.Process

	log    lockedLog
	exited chan struct{}
	status int
}

// Start runs `berth serve` with the given flags, and waits until it listens.
func Start(t testing.TB, flags ...string) *Server {
	t.Helper()
	s := Launch(t, Serve(t, flags...))
	if !s.Listening() {
		t.Fatalf("the server exited with status %d", s.Wait())
	}
	return s
}

// Serve returns the command that [Start] runs, for a test to change first. Unless
// the flags say otherwise, it takes a free port and an empty data directory.
func Serve(t testing.TB, flags ...string) *exec.Cmd {
	t.Helper()
	args := []string{"serve", "--listen", "127.0.0.1:0"}
	if !slices.Contains(flags, "--data") && !slices.Contains(flags, "--etcd") {
		args = append(args, "--data", t.TempDir())
	}
	return Command(t, append(args, flags...)...)
}

// Launch starts a server's command, and returns at once. If the test fails, it
// shows the end of the server's log.
func Launch(t testing.TB, cmd *exec.Cmd) *Server {
	t.Helper()
	transport := &http.Transport{MaxIdleConnsPerHost: 32}
	s := &Server{Caller: servicetest.Caller{T: t, HTTP: &http.Client{Transport: transport}}, exited: make(chan struct{})}
	cmd.Stderr = &s.log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	s.Process = cmd.Process
	go func() {
		defer close(s.exited)
		_ = cmd.Wait() // The state has the outcome.
		s.status = cmd.ProcessState.ExitCode()
		transport.CloseIdleConnections()
	}()
	t.Cleanup(func() {
		s.Kill()
		if log := s.Log(); t.Failed() {
			t.Logf("the log of server %d ends:\n%s", s.Process.Pid, log[max(0, len(log)-2000):])
		}
	})
	return s
}

var listeningLine = regexp.MustCompile(`listening.*(https?://[^\s"]+).*\n`)

// Listening waits until the server takes requests, and sets its URL. It returns
// false if the server exits before that.
func (s *Server) Listening() bool {
	s.T.Helper()
	servicetest.Eventually(s.T, "the server listens or exits", func() bool {
		gone := s.Exited()
		if match := listeningLine.FindStringSubmatch(s.Log()); match != nil {
			s.URL = match[1]
		}
		return gone || s.URL != ""
	})
	return s.URL != ""
}

// Log returns all that the server has written to standard error.
func (s *Server) Log() string { return s.log.String() }

// Exited reports whether the process has ended.
func (s *Server) Exited() bool {
	select {
	case <-s.exited:
		return true
	default:
		return false
	}
}

// Wait waits for the process to end, and returns its exit status, or -1 if a
// signal ended it.
func (s *Server) Wait() int {
	s.T.Helper()
	servicetest.Eventually(s.T, "the server exits", s.Exited)
	return s.status
}

// Kill ends the process with SIGKILL, and waits until it is gone. It can be
// called from any goroutine, and more than once.
func (s *Server) Kill() {
	_ = s.Process.Kill() // It may have ended already.
	<-s.exited
}

// Stop sends SIGTERM, and fails the test unless the server then exits cleanly.
func (s *Server) Stop() {
	s.T.Helper()
	if err := s.Process.Signal(syscall.SIGTERM); err != nil {
		s.T.Fatal(err)
	}
	if status := s.Wait(); status != 0 {
		s.T.Errorf("after SIGTERM the server exited with status %d", status)
	}
}

// Resident returns the bytes of memory that the process has now, and the most
// that it has had. It skips the test on a system without Linux's /proc.
func (s *Server) Resident() (now, peak int64) {
	s.T.Helper()
	status, err := os.ReadFile("/proc/" + strconv.Itoa(s.Process.Pid) + "/status")
	match := residentLines.FindSubmatch(status)
	if match == nil {
		s.T.Skipf("this test needs the memory figures in /proc (%v)", err)
	}
	peak, _ = strconv.ParseInt(string(match[1]), 10, 64) // Both are digits.
	now, _ = strconv.ParseInt(string(match[2]), 10, 64)
	return now << 10, peak << 10
}

var residentLines = regexp.MustCompile(`VmHWM:\s+(\d+) kB\nVmRSS:\s+(\d+) kB`)

// A lockedLog can be read while a process writes to it.
type lockedLog struct {
	mu   sync.Mutex
	text []byte
}

func (l *lockedLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text = append(l.text, p...)
	return len(p), nil
}

func (l *lockedLog) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return string(l.text)
}
