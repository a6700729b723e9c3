package registry

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/cespare/xxhash/v2"
	"github.com/go-json-experiment/json"
)

// The stored format. Every value is JSON followed by a checksum of eight bytes.
//
//	format                 the number of the last migration
//	root                   root
//	set/NAME               head; stays behind when the set is deleted
//	version/NAME/N         Summary
//	topology/NAME/N        topology.Topology
//	activation/NAME/N      activation, under its revision
//
// N counts down, so that a Store, which reads in key order, gives the newest first.
const (
	formatKey  = "format"
	rootKey    = "root"
	headPrefix = "set/"

	versions    shelf = "version/"
	topologies  shelf = "topology/"
	activations shelf = "activation/"
)

// A shelf holds one kind of a set's numbered, immutable records.
type shelf string

func (s shelf) of(name string) string { return string(s) + name + "/" }

func (s shelf) key(name string, n int64) string {
	return fmt.Sprintf("%s%016x", s.of(name), uint64(math.MaxInt64-n))
}

// between returns the records numbered from newest down to, but not including, older.
func (s shelf) between(name string, newest, older int64, limit int) Range {
	return Range{From: s.key(name, newest), To: s.key(name, older), Limit: limit}
}

// shelves returns the prefixes of all of a set's records but its head.
func shelves(name string) []string {
	return []string{versions.of(name), topologies.of(name), activations.of(name)}
}

// root is what holds for the registry as a whole.
type root struct {
	Used      bool   `json:"used"`               // a set has been stored, so a restore is refused
	Floor     int64  `json:"floor"`              // new numbers lie above it; a restore raises it
	Restoring string `json:"restoring,omitzero"` // names the restore that is filling the store
}

// head is the one record of a set that changes.
type head struct {
	Set
	Digest      string `json:"digest"`      // SHA-256 of the latest topology's JSON
	Standing    int64  `json:"standing"`    // the activation that a rollback would undo
	Versions    int    `json:"versions"`    // how many there are
	Activations int    `json:"activations"` // how many there are
}

func (h head) exists() bool { return h.Name != "" && !h.Deleted }

// activation links those that still stand into a stack, whose top is head.Standing.
type activation struct {
	Activation
	Beneath int64 `json:"beneath,omitzero"`
}

const checksumSize = 8

// seal returns the entry that stores body. The checksum covers the key too, so
// that a record cannot pass for another.
func seal(key string, body []byte) Entry {
	return Entry{key, binary.BigEndian.AppendUint64(body, checksum(key, body))}
}

func checksum(key string, body []byte) uint64 {
	h := xxhash.New()
	_, _ = h.WriteString(key + "\x00") // a hash takes every write
	_, _ = h.Write(body)
	return h.Sum64()
}

// unseal returns the JSON of an entry.
func unseal(store Store, e Entry) ([]byte, error) {
	n := len(e.Value) - checksumSize
	if n < 0 || binary.BigEndian.Uint64(e.Value[n:]) != checksum(e.Key, e.Value[:n]) {
		return nil, Damaged(store, "record %.200q fails its checksum", e.Key)
	}
	return e.Value[:n:n], nil
}

// encode seals one of the registry's own small records, whose text has been checked.
func encode(key string, record any) Entry {
	body, err := json.Marshal(record)
	if err != nil {
		panic(fmt.Sprintf("encoding record %s: %v", key, err))
	}
	return seal(key, body)
}

func decode[T any](store Store, e Entry) (T, error) {
	var record T
	body, err := unseal(store, e)
	if err != nil {
		return record, err
	}
	if err := json.Unmarshal(body, &record); err != nil {
		return record, Damaged(store, "record %.200q: %v", e.Key, err)
	}
	return record, nil
}

func decodeAll[T any](store Store, entries []Entry) ([]T, error) {
	records := make([]T, len(entries))
	for i, e := range entries {
		var err error
		if records[i], err = decode[T](store, e); err != nil {
			return nil, err
		}
	}
	return records, nil
}

// decodeOne decodes what was read for a key that must exist.
func decodeOne[T any](store Store, key string, found []Entry) (record T, err error) {
	if len(found) == 0 {
		return record, Damaged(store, "record %q is missing", key)
	}
	return decode[T](store, found[0])
}
