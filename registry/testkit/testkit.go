// Package testkit holds what tests in every layer need from the machine:
// other programs, free ports, and the choice between quick and long runs.
package testkit

import (
	"flag"
	"net"
	"os"
	"os/exec"
	"testing"
)

var long = flag.Bool("long", false, "run the long form of the crash, damage and load tests")

// Long reports whether the tests were started with -long.
func Long() bool { return *long }

// Program returns the path of another program. Without it the test is skipped,
// or fails when the variable CI is set.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name)
	}
	return path
}

// Missing ends a test that cannot run without what it names. The test is
// skipped, or fails when the variable CI is set.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("this test needs %s, which CI must install", what)
	}
	t.Skipf("this test needs %s, which is not installed", what)
}

// FreeAddress returns a loopback address on which nothing listens.
func FreeAddress(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}
