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
	// ErrInRollout is returned for a write that has to wait until the set's rollout is closed.
	ErrInRollout = errors.New("a rollout is open")
	// ErrWrongPhase is returned for a step that does not follow from where the rollout is.
	ErrWrongPhase = errors.New("wrong phase")
	// ErrBadProgress is returned for a progress that is not from 0 to 1.
	ErrBadProgress = errors.New("invalid progress")
	// ErrNoChange is returned for a rollout to the active version.
	ErrNoChange = errors.New("nothing to roll out")
	// ErrNotSettled is returned for a step that needs every client at the set's revision.
	ErrNotSettled = errors.New("not settled")
	// ErrProtected is for a Guard to return, which alone can tell whether keys would move.
	ErrProtected = errors.New("the set is protected")
	// ErrBadClientName is ErrBadName for a client.
	ErrBadClientName = record.ErrBadClientName
	// ErrTooManyClients is returned by Join for a set that has MaxClients.
	ErrTooManyClients = errors.New("too many clients")
	// ErrNoClient is returned by Evict for a name that nobody holds.
	ErrNoClient = errors.New("no such client")
	// ErrEvicted is returned to a client whose name nobody holds any more.
	ErrEvicted = errors.New("evicted")
	// ErrNameTaken is returned to a client whose name another has joined under.
	ErrNameTaken = errors.New("name taken over")
	// ErrBadRevision is returned for acknowledging a revision that the set has not reached.
	ErrBadRevision = errors.New("invalid revision")
)

// Troubles of the store, which package kv describes.
var (
	ErrUnavailable = kv.ErrUnavailable
	ErrCannotWrite = kv.ErrCannotWrite
	ErrDamaged     = kv.ErrDamaged
	ErrNewerFormat = migrations.ErrNewerFormat
)
