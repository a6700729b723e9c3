// Package e2e tests the real berth binary, over loopback and on real files.
//
// The crash, damage and load tests have a quick form, and a long one for -long.
package e2e

import (
	"testing"

	"example.com/berth/cmd/berth/internal/berthtest"
)

func TestMain(m *testing.M) { berthtest.Main(m) }
