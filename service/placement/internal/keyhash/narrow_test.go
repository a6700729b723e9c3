package keyhash

import (
	"hash/crc32"
	"math/rand/v2"
	"testing"

	"example.com/berth/service/placement/internal/kernel"
	"example.com/berth/service/placement/internal/kernel/kerneltest"
)

// everyLength returns random keys of each length up to 300, in no order.
func everyLength() (keys []string) {
	source := rand.NewChaCha8([32]byte{1})
	for _, length := range rand.New(source).Perm(301) {
		key := make([]byte, length)
		_, _ = source.Read(key)
		keys = append(keys, string(key))
	}
	return keys
}

func TestCRC32IsTheStandardOne(t *testing.T) {
	for _, key := range everyLength() {
		if got, want := CRC32(key), crc32.ChecksumIEEE([]byte(key)); got != want {
			t.Errorf("%q: got %#x, want %#x", key, got, want)
		}
	}
}

func TestNarrowBatchesAgreeWithSingleKeys(t *testing.T) {
	kerneltest.Each(t, func(t *testing.T, set kernel.Set) { checkNarrow(t, set, everyLength()) })
}

func checkNarrow(t *testing.T, set kernel.Set, keys []string) {
	t.Helper()
	hashes := make([]uint64, len(keys))
	for _, h := range []Hasher{KafkaMurmur2, KafkaFNV1a(Masked), KafkaFNV1a(Absolute), New32("crc32", CRC32, 32)} {
		h.narrow.sumAll(set, hashes, keys)
		for i, key := range keys {
			if want := h.Sum(key); hashes[i] != want {
				t.Fatalf("%s of %q: got %#x, want %#x", h.name, key, hashes[i], want)
			}
		}
	}
}
