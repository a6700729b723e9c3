// Package berthtest runs the real berth binary for tests: as a command, or as a
// server on loopback that the test can signal and kill.
//
// A package that uses it calls [Main] from its TestMain.
package berthtest

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

var binaryDir string

// Main runs a package's tests, then removes the binary that they built.
func Main(m *testing.M) {
	var err error
	if binaryDir, err = os.MkdirTemp("", "berthtest"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binaryDir)
	m.Run()
}

// Binary returns the path of berth, which is built on the first call.
func Binary(t testing.TB) string {
	t.Helper()
	if binaryDir == "" {
		t.Fatal("call berthtest.Main from TestMain")
	}
	path, err := build()
	if err != nil {
		t.Fatalf("building berth: %v", err)
	}
	return path
}

var build = sync.OnceValues(func() (string, error) {
	path := filepath.Join(binaryDir, "berth")
	if out, err := exec.Command("go", "build", "-o", path, "example.com/berth/cmd/berth").CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, out)
	}
	return path, listSources()
})

// listSources reads the module's directories. The go command reuses a test's
// result until a file that the test opened changes, and cannot see a child's.
func listSources() error {
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return err
	}
	return fs.WalkDir(os.DirFS(filepath.Dir(string(module))), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != "." && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		return err
	})
}

// Command returns a command that runs berth, without any BERTH_ variable of the
// test's own environment. The end of the test kills it.
func Command(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), Binary(t), args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "BERTH_") })
	return cmd
}

// A Result is what a finished command left.
type Result struct {
	Status         int
	Stdout, Stderr string
}

// Run runs berth to its end, whatever its exit status.
func Run(t testing.TB, args ...string) Result {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := Command(t, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatalf("running berth: %v", err)
	}
	return Result{Status: cmd.ProcessState.ExitCode(), Stdout: stdout.String(), Stderr: stderr.String()}
}
