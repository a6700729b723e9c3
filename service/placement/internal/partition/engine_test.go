package partition

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/berth/registry/topology"
	"example.com/berth/service/placement/internal/keyhash"
)

func TestSlotsFollowTheBitwiseCRC(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for key := []byte{}; len(key) < 200; key = append(key, byte(r.Uint32())) {
		var crc uint16
		for _, b := range key {
			crc ^= uint16(b) << 8
			for range 8 {
				if carry := crc >= 0x8000; carry {
					crc = crc<<1 ^ 0x1021
				} else {
					crc <<= 1
				}
			}
		}
		if got := of(slotHash(string(key)), 16384); got != int(crc%16384) {
			t.Fatalf("%q is in slot %d, want %d", key, got, crc%16384)
		}
	}
}

func TestRowsAreCopiedWithinTheirBounds(t *testing.T) {
	for width := 1; width <= stride+1; width++ {
		rows := topology.Rows{Width: width, Owners: make([]int32, 2*width, 2*width+stride)}
		for i := range rows.Owners {
			rows.Owners[i] = int32(i + 1)
		}
		var hashes []uint64
		var want []int32
		for i := range 9 {
			hashes, want = append(hashes, uint64(i%2)<<63), append(want, rows.Row(i%2)...)
			got := make([]int32, len(want)+stride)
			if copyRows(got[:len(want)], rows, hashes, 2); !slices.Equal(got, slices.Concat(want, make([]int32, stride))) {
				t.Fatalf("width %d: got %v, want %v and zeros", width, got, want)
			}
		}
	}
}

// BenchmarkLocate sets a lookup against the same batch hash alone, which is width 0.
func BenchmarkLocate(b *testing.B) {
	keys := make([]string, 1000)
	for i := range keys {
		keys[i] = fmt.Sprintf("user:%d:session:%d", rand.Int32(), i)
	}
	for width := range 5 {
		b.Run(fmt.Sprint("width=", width), func(b *testing.B) {
			e := &Engine{Live: topology.Rows{Width: width, Owners: make([]int32, 4096*width, 4096*width+stride)}, hasher: keyhash.XXH64, count: 4096}
			owners, hashes := make([]int32, len(keys)*width), make([]uint64, len(keys))
			for b.Loop() {
				if width == 0 {
					e.hasher.SumAll(hashes, keys)
				} else {
					e.Locate(owners, keys)
				}
			}
		})
	}
}
