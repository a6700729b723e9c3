package keyhash

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/cespare/xxhash/v2"

	"example.com/berth/service/placement/internal/kernel"
	"example.com/berth/service/placement/internal/kernel/kerneltest"
)

func randomKeys(r *rand.Rand, count, shortest, longest int) []string {
	keys := make([]string, count)
	for i := range keys {
		key := make([]byte, shortest+r.IntN(longest-shortest+1))
		for j := range key {
			key[j] = byte(r.Uint32())
		}
		keys[i] = string(key)
	}
	return keys
}

func checkKernel(t *testing.T, set kernel.Set, keys []string) {
	t.Helper()
	const untouched = 0x5555
	hashes := append(make([]uint64, len(keys)), untouched)
	xxh64(set, hashes[:len(keys)], keys)
	for i, key := range keys {
		if want := xxhash.Sum64String(key); hashes[i] != want || sum(set, key) != want {
			t.Fatalf("key %d of %d, %q: got %#x, and %#x alone; want %#x", i, len(keys), key, hashes[i], sum(set, key), want)
		}
	}
	if hashes[len(keys)] != untouched {
		t.Fatalf("%d keys: wrote past the last hash", len(keys))
	}
}

func TestKernelsComputeXXH64(t *testing.T) {
	kerneltest.Each(t, func(t *testing.T, set kernel.Set) {
		r := rand.New(rand.NewPCG(1, 2))
		for length := range 550 {
			checkKernel(t, set, randomKeys(r, 17, length, length))
		}
		for count := range 140 {
			for _, longest := range []int{7, 31, 40, 300, 700} {
				checkKernel(t, set, randomKeys(r, count, 0, longest))
			}
		}
		checkKernel(t, set, randomKeys(r, 9, 1<<16-2, 1<<16))
	})
}

func TestSumAllAgreesWithSum(t *testing.T) {
	var keys []string
	for i := range 20 {
		keys = append(keys, fmt.Sprintf("{user:%d}:cart", i), fmt.Sprint("{}", i), fmt.Sprint("}", i, "{"), fmt.Sprint(i))
	}
	length := New("length", func(key string) uint64 { return uint64(len(key)) })
	for _, hasher := range []Hasher{XXH64, XXH64.WithTag("{}"), length, length.WithTag("{}")} {
		var hashes [80]uint64
		if allocations := testing.AllocsPerRun(10, func() { hasher.SumAll(hashes[:], keys) }); allocations > 0 {
			t.Errorf("%s: %v allocations", hasher.Space(), allocations)
		}
		for i, key := range keys {
			if want := hasher.Sum(key); hashes[i] != want {
				t.Errorf("%s of %q: got %#x, want %#x", hasher.Space(), key, hashes[i], want)
			}
		}
	}
}

func BenchmarkKernels(b *testing.B) {
	for _, lengths := range [][2]int{{1, 7}, {11, 11}, {8, 31}, {8, 48}, {36, 36}, {60, 200}} {
		keys := randomKeys(rand.New(rand.NewPCG(1, 2)), 1<<15, lengths[0], lengths[1])
		hashes := make([]uint64, len(keys))
		for _, set := range kernel.Available {
			b.Run(fmt.Sprintf("%d-%d/%v", lengths[0], lengths[1], set), func(b *testing.B) {
				for b.Loop() {
					xxh64(set, hashes, keys)
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(keys)), "ns/key")
			})
		}
	}
}
