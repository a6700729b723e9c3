package livestore

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/gomodule/redigo/redis"

	"example.com/berth/cmd/berth/internal/berthtest"
	"example.com/berth/registry/testkit"
)

func TestTheCommandsMoveOddKeysAndLargeValues(t *testing.T) {
	testkit.Program(t, "jq")
	testkit.Program(t, "redis-cli")
	old, fresh := newNode(t, "old"), newNode(t, "fresh")
	w := &world{t: t, servers: []*berthtest.Server{berthtest.Start(t)}, copy: filepath.Join(examples, "copy.sh"), drop: filepath.Join(examples, "drop.sh")}
	values := map[string]string{"large": "1:" + strings.Repeat("x", 300_000), `"a\b", é`: "1:\x00\n\xff (nil)"}
	for key, value := range values {
		_, err := old.do(0, "SET", key, value)
		must(t, err)
	}
	w.berth(0, "apply", "kv", "--create", "--add=old,address="+old.address, "--yes")
	w.berth(0, w.run("--remove=old", "--add=fresh,address="+fresh.address, "--step=100%", "--settle=1ms")...)
	for key, value := range values {
		got, err := redis.String(fresh.do(0, "GET", key))
		if left, _ := old.do(0, "GET", key); got != value || left != nil {
			t.Errorf("%q came as %.40q (%v), and left %.40q", key, got, err, left)
		}
	}
}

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
