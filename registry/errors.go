package registry

import (
	"errors"

	"example.com/berth/migrations"
	"example.com/berth/registry/internal/record"
	"example.com/berth/registry/kv"
)

// Mistakes of the caller. Nothing has changed. Match them with errors.Is; the
// text of the returned error is fit to show to a user.
var (
	// ErrBadName is returned for a name that CheckName refuses.
	ErrBadName = record.ErrBadName
	// ErrBadComment is returned for a comment over MaxComment or not in UTF-8.
	ErrBadComment = errors.New("invalid comment")
	// ErrTooLarge is returned for a topology whose JSON is over kv.MaxValue.
	ErrTooLarge = errors.New("topology too large")
	// ErrNoSet is returned for a set that does not exist, or no longer does.
	ErrNoSet = errors.New("no such set")
	// ErrNoVersion is returned for a version that the set does not have.
	ErrNoVersion = errors.New("no such version")
	// ErrStale is returned when the set is not at the expected revision.
	ErrStale = errors.New("stale revision")
	// ErrNoRollback is returned when only a set's first activation still stands.
	ErrNoRollback = errors.New("nothing to roll back")
)

// Troubles of the store, which package kv describes.
var (
	ErrUnavailable = kv.ErrUnavailable
	ErrCannotWrite = kv.ErrCannotWrite
	ErrDamaged     = kv.ErrDamaged
	ErrNewerFormat = migrations.ErrNewerFormat
)
