package serve

import (
	"testing"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

func TestMemoryDefaultsToTheContainersLimit(t *testing.T) {
	for _, c := range []struct {
		flag  string
		limit uint64
		err   error
		want  int64
	}{
		{"", 256 << 20, nil, 256 << 20},
		{"", 8 << 30, nil, 8 << 30},
		{"", 50 << 20, nil, 64 << 20},
		{"", 0, memlimit.ErrNoLimit, 1 << 30},
		{"", 0, memlimit.ErrCgroupsNotSupported, 1 << 30},
		{"128MiB", 8 << 30, nil, 128 << 20},
	} {
		if got, err := memorySize(c.flag, func() (uint64, error) { return c.limit, c.err }); got != c.want || err != nil {
			t.Errorf("%+v gives %d, %v", c, got, err)
		}
	}
}
