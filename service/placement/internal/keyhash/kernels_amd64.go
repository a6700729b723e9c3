//go:build !purego

package keyhash

import (
	"math/bits"

	"github.com/cespare/xxhash/v2"

	"example.com/berth/service/placement/internal/kernel"
)

func sum(set kernel.Set, key string) uint64 {
	if set == kernel.Go {
		return xxhash.Sum64String(key)
	}
	return sumScalar(key)
}

// xxh64 hashes each key into the same place of hashes, which is as long.
func xxh64(set kernel.Set, hashes []uint64, keys []string) {
	if set == kernel.Go {
		hashGo(hashes, keys)
		return
	}
	for set == kernel.AVX512 && len(keys) >= 8 {
		n := min(64, len(keys)&^7)
		for long := hashAVX512(hashes[:n], keys[:n]); long != 0; {
			from := bits.TrailingZeros64(long)
			to := from + bits.TrailingZeros64(^(long >> from))
			hashScalar(hashes[from:to], keys[from:to])
			long = long >> to << to
		}
		hashes, keys = hashes[n:], keys[n:]
	}
	hashScalar(hashes, keys)
}

// sumScalar and hashScalar hash any keys.
//
//go:noescape
func sumScalar(key string) uint64

//go:noescape
func hashScalar(hashes []uint64, keys []string)

// hashAVX512 takes a multiple of 8 keys, 64 at most. It hashes those under 512 bytes, and returns
// a bit for each of the others.
//
//go:noescape
func hashAVX512(hashes []uint64, keys []string) (long uint64)

// hash hashes the first keys, as many as its kernel can, and says how many.
func (l lanes) hash(set kernel.Set, hashes []uint64, keys []string) int {
	n := len(keys) &^ 7
	switch {
	case set != kernel.AVX512 || l == 0:
		return 0
	case l == murmur2Lanes:
		murmur2AVX512(hashes[:n], keys[:n])
	default:
		fnv1aAVX512(hashes[:n], keys[:n])
	}
	return n
}

// murmur2AVX512, with Kafka's seed, and fnv1aAVX512 take a multiple of 8 keys.
//
//go:noescape
func murmur2AVX512(hashes []uint64, keys []string)

//go:noescape
func fnv1aAVX512(hashes []uint64, keys []string)
