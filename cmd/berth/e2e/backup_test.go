package e2e

import (
	"bufio"
	"bytes"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/berth/api"
	"example.com/berth/cmd/berth/internal/berthtest"
	"example.com/berth/service/servicetest"
)

// backUp saves a server's registry, and returns the file's path and bytes.
func backUp(t *testing.T, s *berthtest.Server) (string, []byte) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "berth.backup")
	wantOutcome(t, []string{"backup", path, "--server", s.URL, "--token", s.Token}, 0, "Saved")
	backup, err := os.ReadFile(path)
	mustDo(t, err)
	return path, backup
}

func TestBackupAndRestore(t *testing.T) {
	t.Parallel()
	s := berthtest.Start(t, "--token", "may-write", "--read-token", "may-read")
	s.Token = "may-write"
	fillRegistry(s)
	answers := filledAnswers(s)
	wantOutcome(t, []string{"backup", "-", "--server", s.URL, "--token", "may-read"}, 1, "token")
	path, _ := backUp(t, s)
	wantOutcome(t, []string{"check", path}, 0, "is whole: "+filledContents)
	later := []api.Version{s.Apply("cache", numberedNodes(7)), s.Apply("new", numberedNodes(7))}

	dir := filepath.Join(t.TempDir(), "data")
	wantOutcome(t, []string{"restore", path, "--data", dir}, 0, "Restored "+filledContents)
	wantOutcome(t, []string{"restore", path, "--data", dir}, 1, "not empty", "new --data directory")
	s = berthtest.Start(t, "--data", dir)
	wantAnswers(s, answers)
	for _, lost := range later {
		if v := s.Apply(lost.Set, numberedNodes(8)); v.Version <= lost.Version || v.Revision <= lost.Revision {
			t.Errorf("set %s is at version %d, revision %d, having been at %d, %d", v.Set, v.Version, v.Revision, lost.Version, lost.Revision)
		}
	}
}

func TestBackupIsPrivateAndReplacesNoDataFile(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := berthtest.Start(t, "--data", dir)
	data, link := filepath.Join(dir, "berth.db"), filepath.Join(t.TempDir(), "latest")
	mustDo(t, os.Symlink(data, link))
	for _, path := range []string{data, link} {
		wantOutcome(t, []string{"backup", path, "--server", s.URL}, 1, "data file")
	}
	path, _ := backUp(t, s)
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the backup is %v, %v", info, err)
	}
}

func TestBackupThroughAPipe(t *testing.T) {
	t.Parallel()
	s, dir := berthtest.Start(t), t.TempDir()
	fillRegistry(s)
	restore := berthtest.Command(t, "restore", "-", "--data", dir)
	restore.Stdin = strings.NewReader(berthtest.Run(t, "backup", "-", "--server", s.URL).Stdout)
	mustDo(t, restore.Run())
	wantAnswers(berthtest.Start(t, "--data", dir), filledAnswers(s))
}

func TestBackupThatIsCutOff(t *testing.T) {
	t.Parallel()
	s := berthtest.Start(t)
	fillRegistry(s)
	path, whole := backUp(t, s)
	cut := whole[:bytes.LastIndex(whole, []byte(`{"sha256"`))]

	// A proxy may end a reply early, and cleanly. The last good backup must stay.
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/octet-stream")
		_, _ = w.Write(cut)
	}))
	defer proxy.Close()
	wantOutcome(t, []string{"backup", path, "--server", proxy.URL}, 1, "nothing was saved", "cut off")
	files, _ := os.ReadDir(filepath.Dir(path))
	if kept, _ := os.ReadFile(path); !bytes.Equal(kept, whole) || len(files) != 1 {
		t.Errorf("the directory holds %v, and the backup has %d of its %d bytes", files, len(kept), len(whole))
	}

	mustDo(t, os.WriteFile(path, cut, 0o600))
	dir := filepath.Join(t.TempDir(), "data")
	wantOutcome(t, []string{"check", path}, 1, "cut off")
	wantOutcome(t, []string{"restore", path, "--data", dir}, 1, path, "cut off")
	if _, err := os.Stat(dir); err == nil {
		t.Error("a refused restore made the data directory")
	}
}

// storeBulk stores versions of about 1 MiB each.
func storeBulk(s *berthtest.Server, set string, versions int) {
	s.T.Helper()
	labels := strings.Repeat("x", 1000)
	var nodes strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&nodes, `, {"name": "n%d", "labels": {"a": %q}}`, i, labels)
	}
	for version := range versions {
		s.Apply(set, fmt.Sprintf(`{"nodes": [{"name": "v%d"}%s]}`, version, &nodes))
	}
}

func TestBackupDoesNotStallWriters(t *testing.T) {
	t.Parallel()
	s, dir := berthtest.Start(t), t.TempDir()
	storeBulk(s, "large", 8) // more than the sockets hold
	s.Apply("small", onlyNode(1))
	slow := beginRequest(t, s, http.MethodGet, "/backup", 0)
	mustDo(t, slow.Conn.(*net.TCPConn).SetReadBuffer(256<<10))
	reply, err := http.ReadResponse(bufio.NewReader(slow), nil)
	mustDo(t, err)
	defer reply.Body.Close()

	// Nothing is read while the data file grows, which bbolt cannot do under a reader.
	s.Apply("small", onlyNode(2))
	storeBulk(s, "more", 9)
	if strings.Contains(s.Log(), "backup sent") {
		t.Fatal("the backup did not wait for its reader")
	}
	restore := berthtest.Command(t, "restore", "-", "--data", dir)
	restore.Stdin = reply.Body
	if out, err := restore.CombinedOutput(); err != nil || !strings.Contains(string(out), "2 sets, 9 versions") {
		t.Errorf("got %s, %v; want the registry as it was before the writes", out, err)
	}
}

func TestRestoreThatIsKilledShowsNothing(t *testing.T) {
	t.Parallel()
	s, dir := berthtest.Start(t), t.TempDir()
	storeBulk(s, "large", 4)
	path, whole := backUp(t, s)

	restore := berthtest.Command(t, "restore", "-", "--data", dir)
	input, err := restore.StdinPipe()
	mustDo(t, err)
	mustDo(t, restore.Start())
	_, err = input.Write(whole[:len(whole)-10]) // returns once nearly all has been taken
	mustDo(t, err)
	mustDo(t, restore.Process.Kill())
	_ = restore.Wait() // it was killed

	wantOutcome(t, []string{"serve", "--listen", "127.0.0.1:0", "--data", dir}, 1, "has not finished", "`berth restore` again")
	wantOutcome(t, []string{"restore", path, "--data", dir}, 0, "1 set, 4 versions")
	if set := servicetest.Decode[api.Set](berthtest.Start(t, "--data", dir).Get("/sets/large")); set.Active != 4 {
		t.Errorf("got %+v, want version 4 active", set)
	}
}

func TestStoreFlagsThatCannotWork(t *testing.T) {
	t.Parallel()
	idle := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a request was sent") }))
	defer idle.Close()
	etcd := idle.URL
	for complaint, flags := range map[string][]string{
		"--data or --etcd":            {"--data", t.TempDir(), "--etcd", etcd},
		"no effect without --etcd":    {"--etcd-prefix", "/x/"},
		"a password go together":      {"--etcd", etcd, "--etcd-user", "berth"},
		"URL 1 must be of the form h": {"--etcd", etcd, "--etcd-ca", "ca.pem"},
		"URL 2 must be of the form h": {"--etcd", etcd + "," + strings.Replace(etcd, "//", "//berth:secret@", 1)},
	} {
		wantOutcome(t, append([]string{"check"}, flags...), 2, complaint)
	}
	missing := filepath.Join(t.TempDir(), "missing")
	wantOutcome(t, []string{"check", "--data", missing}, 1, missing, "--data")
}
