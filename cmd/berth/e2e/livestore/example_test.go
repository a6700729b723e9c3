package livestore

import (
	"path/filepath"
	"strings"
	"testing"

	"example.com/berth/cmd/berth/internal/berthtest"
	"example.com/berth/registry/testkit"
)

// Where keys change partition, these commands would succeed and copy nothing.
func TestThePartitionCommandsRefuseOtherPartitions(t *testing.T) {
	testkit.Program(t, "jq")
	w := &world{
		t: t, servers: []*berthtest.Server{berthtest.Start(t)},
		copy: filepath.Join(examples, "copy-partitions.sh"), drop: filepath.Join(examples, "drop-partitions.sh"),
	}
	w.berth(0, "apply", "kv", "--create", "--add=a", "--add=b", "--algorithm=partitioned", "--option=partitions=16", "--yes")
	for _, change := range []string{"--option=hash_tag={}", "--option=partitions=32", "--algorithm=hrw"} {
		if printed := w.berth(1, w.run(change, "--settle=1ms")...); !strings.Contains(printed, "do not have the same partitions") {
			t.Errorf("%s: %s", change, printed)
		}
		w.berth(0, "rollout", "abort", "kv", "--drop=true", "--settle=1ms")
	}
}
