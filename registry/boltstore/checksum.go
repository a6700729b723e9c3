package boltstore

import (
	"github.com/cespare/xxhash/v2"
	bolt "go.etcd.io/bbolt"
)

// entryHash is an entry's part in the sum over all entries. Every commit keeps that
// sum as the bucket's sequence number, so a record that changes, vanishes or
// returns from an old page shows when the file is next inspected.
func entryHash(key, value []byte) uint64 {
	h := xxhash.NewWithSeed(xxhash.Sum64(key))
	_, _ = h.Write(value) // a hash takes every write
	return h.Sum64()
}

// addToChecksum adds to the sum, which wraps around.
func addToChecksum(b *bolt.Bucket, change uint64) error {
	return b.SetSequence(b.Sequence() + change)
}
