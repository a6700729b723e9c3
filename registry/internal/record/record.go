// Package record is the stored format: the keys, the checksums, and the records
// that the registry and its backups both work on.
//
// Every value is JSON followed by a checksum of eight bytes.
//
//	format                 the number of the last migration that was begun
//	migrating              the same, until that migration has finished
//	root                   Root
//	set/NAME               Head; stays behind when the set is deleted
//	version/NAME/N         registry.Summary
//	topology/NAME/N        topology.Topology
//	activation/NAME/N      Activation, under its revision
//
// N counts down, so that a Store, which reads in key order, gives the newest first.
package record

import (
	"time"

	"example.com/berth/registry/kv"
)

// Root is what holds for the registry as a whole.
type Root struct {
	Used      bool   `json:"used"`               // a set has been stored, so a restore is refused
	Floor     int64  `json:"floor"`              // new numbers lie above it; a restore raises it
	Restoring string `json:"restoring,omitzero"` // names the restore that is filling the store
}

// A Head is the state of a set. Its first fields are those of registry.Set.
type Head struct {
	Name     string    `json:"set"`
	First    int64     `json:"first"`
	Active   int64     `json:"active"`
	Latest   int64     `json:"latest"`
	Previous int64     `json:"previous,omitzero"`
	Revision int64     `json:"revision"`
	Updated  time.Time `json:"updated"`
	Deleted  bool      `json:"deleted,omitzero"`

	Digest      string `json:"digest"`      // SHA-256 of the latest topology's JSON
	Standing    int64  `json:"standing"`    // the activation that a rollback would undo
	Versions    int    `json:"versions"`    // how many there are
	Activations int    `json:"activations"` // how many there are
}

// Exists reports whether the set has been made, and not deleted since.
func (h Head) Exists() bool { return h.Name != "" && !h.Deleted }

// Entry encodes the head under its key.
func (h Head) Entry() kv.Entry { return Encode(Heads.Of(h.Name).From, h) }

// An Activation is a registry.Activation with a link to the one beneath it. Those
// that still stand so form a stack, whose top is Head.Standing.
type Activation struct {
	Revision int64     `json:"revision"`
	Kind     string    `json:"kind"`
	Version  int64     `json:"version"`
	From     int64     `json:"from,omitzero"`
	Time     time.Time `json:"time"`
	Comment  string    `json:"comment,omitzero"`
	Beneath  int64     `json:"beneath,omitzero"`
}

// Now returns the time as records hold it.
func Now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }
