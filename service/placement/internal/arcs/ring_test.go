package arcs

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"example.com/berth/service/placement/internal/keyhash"
)

// literal lets a test choose each key's hash.
var literal = keyhash.New("literal", func(key string) uint64 {
	hash, _ := strconv.ParseUint(key, 10, 64)
	return hash
})

// The masks crowd points together, make them equal, and make them differ only
// in the bits that a word leaves out.
func TestRingAgreesWithASearchOfStablySortedPoints(t *testing.T) {
	type point struct {
		value uint64
		node  int32
	}
	r := rand.New(rand.NewPCG(1, 2))
	for _, mask := range []uint64{math.MaxUint64, 0xffffffff << 32, 0xf00000000000000f, 0x3ffff, 0} {
		for _, n := range []int{1, 2, 5, 25, 300, 5000} {
			for _, flip := range []uint64{0, math.MaxUint64} {
				points, want := NewPoints(t.Context(), n), make([]point, n)
				hashes := []uint64{0, math.MaxUint64}
				for i := range want {
					value, node := r.Uint64()&mask^flip, r.IntN(50_000)
					want[i] = point{value, int32(node)}
					if i%7 == 3 {
						node, want[i].node = Nobody, -1
					}
					points.Add(value, node)
					hashes = append(hashes, value-1, value, value+1, r.Uint64())
				}
				points.Sort()
				ring := New(literal, points)
				slices.SortStableFunc(want, func(a, b point) int { return cmp.Compare(a.value, b.value) })

				keys, owners := make([]string, len(hashes)), make([]int32, len(hashes))
				for i, hash := range hashes {
					keys[i] = strconv.FormatUint(hash, 10)
				}
				ring.Locate(owners, keys)
				for i, hash := range hashes {
					at, _ := slices.BinarySearchFunc(want, hash, func(p point, hash uint64) int { return cmp.Compare(p.value, hash) })
					if owner := want[at%n].node; owners[i] != owner || ring.Owner(keys[i]) != owner {
						t.Fatalf("%d points under mask %x: hash %x gets %d, alone %d; want %d", n, mask, hash, owners[i], ring.Owner(keys[i]), owner)
					}
				}

				ends := make([]uint64, ring.Len())
				ring.Read(0, ends, owners)
				for i, arc := range append(want, point{math.MaxUint64, want[0].node}) {
					if got := (point{ends[i], owners[i]}); got != arc {
						t.Fatalf("%d points under mask %x: arc %d is %v, want %v", n, mask, i, got, arc)
					}
				}
			}
		}
	}
}
