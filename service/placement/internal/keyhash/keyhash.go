// Package keyhash turns keys into 64-bit hashes, a batch at a time.
//
// Hashing is the floor of every lookup, and on short keys of varied length most of XXH64's time
// goes to mispredicted branches. So on amd64 keys go through kernels that have none there.
package keyhash

import (
	"strings"
	"unsafe"

	"github.com/cespare/xxhash/v2"

	"example.com/berth/service/placement/internal/kernel"
)

//go:generate go run -C ../asmgen . -out ../keyhash/kernels_amd64.s keyhash

// A Hasher hashes keys with one function and one hash tag.
type Hasher struct {
	name string
	sum  func(key string) uint64 // nil means XXH64, which is called directly
	tag  string
	// narrow, if set, does what sum does for a whole batch.
	narrow *narrow
}

// XXH64 hashes with seed 0.
var XXH64 = Hasher{name: "xxh64"}

// New returns a Hasher for another function. Functions that agree on every
// key share a name, and no others do.
func New(name string, sum func(key string) uint64) Hasher { return Hasher{name: name, sum: sum} }

// WithTag returns a Hasher that honours a hash tag: two bytes, or "" for none.
func (h Hasher) WithTag(tag string) Hasher {
	h.tag = tag
	return h
}

// Space names the function and the tag together.
func (h Hasher) Space() string { return h.name + " " + h.tag }

// Sum hashes one key.
func (h *Hasher) Sum(key string) uint64 {
	if h.tag != "" {
		key = Tagged(key, h.tag)
	}
	if h.sum == nil {
		return sum(kernel.Best, key)
	}
	return h.sum(key)
}

// SumAll hashes each key into the same place of hashes, which may be on the stack.
func (h *Hasher) SumAll(hashes []uint64, keys []string) {
	hashes = hashes[:len(keys)]
	switch {
	case h.narrow != nil && h.tag == "":
		h.narrow.sumAll(kernel.Best, hashes, keys)
	case h.sum != nil:
		for i, key := range keys {
			hashes[i] = h.Sum(key)
		}
	case h.tag == "":
		xxh64(kernel.Best, hashes, keys)
	default:
		var parts [32]string
		for len(keys) > 0 {
			n := min(len(keys), len(parts))
			for i, key := range keys[:n] {
				parts[i] = Tagged(key, h.tag)
			}
			xxh64(kernel.Best, hashes[:n], parts[:n])
			hashes, keys = hashes[n:], keys[n:]
		}
	}
}

// Tagged returns what lies between the tag's first opening byte and the first
// closing one after it, or the whole key when nothing does.
func Tagged(key, tag string) string {
	if open := strings.IndexByte(key, tag[0]); open >= 0 {
		if length := strings.IndexByte(key[open+1:], tag[1]); length > 0 {
			return key[open+1:][:length]
		}
	}
	return key
}

// Bytes returns a key's bytes without copying them, for a hash function that
// only reads its input.
func Bytes(key string) []byte { return unsafe.Slice(unsafe.StringData(key), len(key)) }

// hashGo is the twin of the kernels.
func hashGo(hashes []uint64, keys []string) {
	for i, key := range keys {
		hashes[i] = xxhash.Sum64String(key)
	}
}
