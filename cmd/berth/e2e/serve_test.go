package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"example.com/berth/api"
	"example.com/berth/cmd/berth/internal/berthtest"
	"example.com/berth/service/servicetest"
)

// numberedNodes returns a topology of n nodes, with more fields if they are given.
func numberedNodes(n int, fields ...string) string {
	nodes := make([]string, n)
	for i := range nodes {
		nodes[i] = fmt.Sprintf(`{"name": "n%d"}`, i)
	}
	return `{` + strings.Join(append(fields, `"nodes": [`+strings.Join(nodes, ",")+`]`), ",") + `}`
}

// A rawRequest is a connection on which a test plays a client that is slow.
type rawRequest struct {
	net.Conn
	t *testing.T
}

// beginRequest sends just the head of a request with a body of some length.
func beginRequest(t *testing.T, s *berthtest.Server, method, path string, length int) rawRequest {
	t.Helper()
	conn := dial(t, s)
	if _, err := fmt.Fprintf(conn, "%s %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n", method, path, length); err != nil {
		t.Fatal(err)
	}
	return conn
}

// reply reads the reply's status and body. The error says if the body was cut off.
func (r rawRequest) reply() (int, string, error) {
	r.t.Helper()
	if err := r.SetReadDeadline(time.Now().Add(time.Minute)); err != nil {
		r.t.Fatal(err)
	}
	response, err := http.ReadResponse(bufio.NewReaderSize(r, 512), nil)
	if err != nil {
		r.t.Fatalf("no reply: %v", err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return response.StatusCode, string(body), err
}

func TestServeGivesTheSameAnswersAfterARestart(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	s := berthtest.Start(t, "--data", data)
	s.Store("cache", numberedNodes(3))
	s.Apply("cache", numberedNodes(4, `"algorithm": "ring"`, `"replicas": 2`))
	answers := map[string]servicetest.Reply{}
	for _, path := range []string{"/sets", "/sets/cache/activations", "/sets/cache/versions/active", "/locate?set=cache&key=a&key=b&compare=1", "/diff?set=cache&to=1"} {
		answers[path] = s.Get(path)
	}
	s.Stop()

	s = berthtest.Start(t, "--data", data)
	for path, before := range answers {
		if after := s.Get(path); after.Status != http.StatusOK || after.Body != before.Body {
			t.Errorf("%s gave %s, and after a restart %d %s", path, before.Body, after.Status, after.Body)
		}
	}
}

func TestServeFinishesItsRequestsOnSIGTERM(t *testing.T) {
	t.Parallel()
	s := berthtest.Start(t)
	s.Store("cache", numberedNodes(3))
	body := numberedNodes(5000)
	watcher := beginRequest(t, s, "GET", "/sets/cache?after=1&wait=300", 0)
	writer := beginRequest(t, s, "POST", "/sets/cache/versions", len(body))
	_, err := io.WriteString(writer, body[:50_000]) // so much that it takes memory
	mustDo(t, err)
	servicetest.Eventually(t, "both requests are in flight", func() bool {
		return s.Metric("berth_watchers") == 1 && s.Metric("berth_request_bytes") > 0
	})
	if err := s.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}

	if status, reply, _ := watcher.reply(); status != http.StatusOK || !strings.Contains(reply, `"revision":1`) {
		t.Errorf("the watcher got %d %s", status, reply)
	}
	if _, err := io.WriteString(writer, body[50_000:]); err != nil {
		t.Fatal(err)
	}
	if status, reply, err := writer.reply(); status != http.StatusCreated || err != nil {
		t.Errorf("the writer got %d %.200s, %v", status, reply, err)
	}
	if status := s.Wait(); status != 0 {
		t.Errorf("the server exited with status %d", status)
	}
}

func TestServeIdlesInUnder40MiB(t *testing.T) {
	t.Parallel()
	s := berthtest.Start(t)
	s.Store("cache", numberedNodes(100))
	for _, path := range []string{"/locate?set=cache&key=k", "/metrics", "/", "/docs"} {
		s.Get(path)
	}
	now, _ := s.Resident()
	t.Logf("%.1f MiB resident", float64(now)/(1<<20))
	if now >= 40<<20 {
		t.Error("that is too much")
	}
}

func TestServeRefusesBadSettings(t *testing.T) {
	t.Parallel()
	for flags, want := range map[string]string{
		"--memory 512":           "at least 64 MiB",
		"--memory lots":          "such as 512MiB",
		"--drain-delay -1s":      "such as 5s",
		"--listen 7654":          "a host and a port",
		"--log-format xml":       "text or json",
		"--log-level loud":       "debug, info",
		"--tls-cert cert.pem":    "--tls-key",
		"--token a --no-auth":    "contradicts",
		"--token a --token-file": "needs an argument",
	} {
		s := berthtest.Launch(t, berthtest.Serve(t, strings.Fields(flags)...))
		if status := s.Wait(); status != 2 || !strings.Contains(s.Log(), want) {
			t.Errorf("%s: got status %d and %q, want 2 and %q", flags, status, s.Log(), want)
		}
	}
}

func TestServeLogsNeitherKeysNorTokens(t *testing.T) {
	t.Parallel()
	cmd := berthtest.Serve(t, "--log-level", "debug")
	cmd.Env = append(cmd.Env, "BERTH_TOKEN=secret-token", "BERTH_LOG_FORMAT=json")
	s := berthtest.Launch(t, cmd)
	s.Listening()
	s.Token = "secret-token"
	s.Store("cache", numberedNodes(3))
	s.Get("/locate?set=cache&key=secret-key")
	s.Get("/locate?set=cache&key=secret-key%ff").Refused(api.InvalidRequest)
	s.Get("/secret-key").Refused(api.NotFound)
	s.Do("POST", "/locate?set=cache", `{"keys": ["secret-key", 1]}`).Refused(api.InvalidRequest)
	s.As("secret-guess").Get("/sets").Refused(api.Unauthorized)
	s.Stop()

	messages := map[any]int{}
	for line := range strings.Lines(s.Log()) {
		var entry map[string]any
		if err := json.Unmarshal([]byte(line), &entry); err != nil || strings.Contains(line, "secret") {
			t.Errorf("the log has %s(%v)", line, err)
		}
		messages[entry["msg"]]++
	}
	if messages["request"] != 6 || messages["stored"] != 1 {
		t.Errorf("the log has %v, want 6 requests and 1 version stored", messages)
	}
}

func TestMetricsCountWhatHappened(t *testing.T) {
	t.Parallel()
	s := berthtest.Start(t)
	s.Store("cache", numberedNodes(3))
	s.Apply("cache", numberedNodes(4))
	s.Store("gone", numberedNodes(1))
	s.Do("DELETE", "/sets/gone?expect=1", "")
	s.Get("/locate?set=cache&key=a&key=b")
	s.Do("POST", "/locate?set=cache", `{"keys": ["a", "b", "c"]}`)
	s.Do("PUT", "/sets/cache/active", `{"version": 1, "expect": 1}`)
	for i := range 5 {
		s.Get(fmt.Sprint("/locate?key=a&set=stray", i))
		s.Do(fmt.Sprint("STRAY", i), fmt.Sprint("/stray", i), "")
	}
	for series, want := range map[string]float64{
		`berth_requests_total{operation="storeVersion",status="201"}`: 3,
		`berth_requests_total{operation="locate",status="200"}`:       1,
		`berth_requests_total{operation="locate",status="404"}`:       5,
		`berth_requests_total{operation="none",status="404"}`:         5,
		`berth_request_duration_seconds_count{operation="locate"}`:    6,
		`berth_keys_located_total`:                                    5,
		`berth_refusals_total{problem="stale-revision"}`:              1,
		`berth_active_version{set="cache"}`:                           2,
		`berth_revision{set="cache"}`:                                 2,
	} {
		if got := s.Metric(series); got != want {
			t.Errorf("%s is %v, want %v", series, got, want)
		}
	}
	if s.Metric("berth_cache_bytes") == 0 {
		t.Error("the cache is said to be empty")
	}
	for line := range strings.Lines(strings.ToLower(s.Get("/metrics").Body)) {
		if strings.Contains(line, "stray") || strings.Contains(line, `"gone"`) {
			t.Errorf("the metrics have %s", line)
		}
	}
}
