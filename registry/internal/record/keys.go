package record

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"

	"example.com/berth/registry/kv"
)

// The keys that belong to no set.
const (
	FormatKey    = "format"
	RootKey      = "root"
	migratingKey = "migrating"
)

// A Kind is one kind of a set's records.
type Kind struct {
	prefix string
	// validID checks what follows the set's name and a slash in a key. It is nil
	// if a set has one such record.
	validID func(string) bool
	// Extent returns the highest number that a head allows for, and how many records
	// it counts. It is nil unless the records are numbered, and so never change.
	Extent func(Head) (newest int64, count int)
}

// The kinds of record.
var (
	Heads       = &Kind{prefix: "set/"}
	Versions    = &Kind{"version/", isNumber, func(h Head) (int64, int) { return h.Latest, h.Versions }}
	Topologies  = &Kind{"topology/", isNumber, Versions.Extent}
	Activations = &Kind{"activation/", isNumber, func(h Head) (int64, int) { return h.Revision, h.Activations }}
	Rosters     = &Kind{prefix: "roster/"}
	Clients     = &Kind{prefix: "client/", validID: validName.MatchString}

	Kinds = []*Kind{Heads, Versions, Topologies, Activations, Rosters, Clients}
)

func isNumber(id string) bool { return len(id) == 16 && strings.Trim(id, "0123456789abcdef") == "" }

// All returns the range of every set's records of this kind.
func (k *Kind) All() kv.Range { return kv.Prefix(k.prefix) }

// Of returns the range of one set's records of this kind.
func (k *Kind) Of(set string) kv.Range {
	if k.validID == nil {
		return kv.Key(k.prefix + set)
	}
	return kv.Prefix(k.prefix + set + "/")
}

// Key returns the key of a numbered record.
func (k *Kind) Key(set string, n int64) string {
	return fmt.Sprintf("%s%s/%016x", k.prefix, set, uint64(math.MaxInt64-n))
}

// ClientKey returns the key of a set's client.
func ClientKey(set, name string) string { return Clients.Of(set).From + name }

// Between returns the records numbered from newest down to, but not including, older.
func (k *Kind) Between(set string, newest, older int64, limit int) kv.Range {
	return kv.Range{From: k.Key(set, newest), To: k.Key(set, older), Limit: limit}
}

// OfSet returns the ranges of all of a set's records but its head.
func OfSet(set string) (ranges []kv.Range) {
	for _, kind := range Kinds {
		if kind != Heads {
			ranges = append(ranges, kind.Of(set))
		}
	}
	return ranges
}

// ParseKey returns the kind and the set of a record, or nil if no set has such a key.
func ParseKey(key string) (*Kind, string) {
	for _, kind := range Kinds {
		rest, isKind := strings.CutPrefix(key, kind.prefix)
		set, id, hasID := strings.Cut(rest, "/")
		if isKind && hasID == (kind.validID != nil) && (!hasID || kind.validID(id)) && validName.MatchString(set) {
			return kind, set
		}
	}
	return nil, ""
}

var validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,127}$`)

// These are the registry's errors of the same names.
var (
	ErrBadName       = errors.New("invalid set name")
	ErrBadClientName = errors.New("invalid client name")
)

// CheckName returns ErrBadName unless name can name a set.
func CheckName(name string) error { return checkName(name, ErrBadName) }

// CheckClientName returns ErrBadClientName unless name can name a client.
func CheckClientName(name string) error { return checkName(name, ErrBadClientName) }

func checkName(name string, refusal error) error {
	if !validName.MatchString(name) {
		return fmt.Errorf("%w %.140q: use 1 to 128 letters, digits, dots, hyphens and underscores, starting with a letter or digit", refusal, name)
	}
	return nil
}
