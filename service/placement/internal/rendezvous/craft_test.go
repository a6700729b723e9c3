package rendezvous

import (
	"encoding/binary"
	"math/bits"

	"github.com/cespare/xxhash/v2"
)

// Random keys never tie, nor give a score at the end of its range. These helpers run the
// hashes backwards to make keys that do.

// inverse returns the inverse of an odd number modulo 2^64, by Newton's method.
func inverse(odd uint64) uint64 {
	x := odd
	for range 5 {
		x *= 2 - odd*x
	}
	return x
}

// keyWithHash returns the 8-byte key whose XXH64 has k as its high half.
func keyWithHash(k uint32) string {
	const p1, p2, p3, p4, p5 = 0x9E3779B185EBCA87, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9, 0x85EBCA77C2B2AE63, 0x27D4EB2F165667C5
	h := uint64(k) << 32
	h = (h ^ h>>32) * inverse(p3)
	h = (h ^ h>>29 ^ h>>58) * inverse(p2)
	h = bits.RotateLeft64(((h^h>>33)-p4)*inverse(p1), -27) ^ (p5 + 8)
	word := bits.RotateLeft64(h*inverse(p1), -31) * inverse(p2)
	return string(binary.LittleEndian.AppendUint64(nil, word))
}

func halves(name string) (a, b uint32) {
	hash := xxhash.Sum64String(name)
	return uint32(hash), uint32(hash>>32) | 1
}

// hashWithScore returns the k for which a node has the given score.
func hashWithScore(name string, score uint32) uint32 {
	a, b := halves(name)
	s := score * uint32(inverse(0x9E3779B1))
	return (s^s>>16)*uint32(inverse(uint64(b))) ^ a
}

// tyingKeys returns keys that give two nodes the same score. Most pairs have none.
// The low bits of a product depend only on those of k, so k is found a bit at a time.
func tyingKeys(x, y string) (keys []string) {
	ax, bx := halves(x)
	ay, by := halves(y)
	ks := []uint32{0}
	for bit := range 32 {
		var longer []uint32
		for _, low := range ks {
			for _, k := range []uint32{low, low | 1<<bit} {
				if ((k^ax)*bx^(k^ay)*by)<<(31-bit) == 0 {
					longer = append(longer, k)
				}
			}
		}
		ks = longer
	}
	for _, k := range ks {
		keys = append(keys, keyWithHash(k))
	}
	return keys
}
