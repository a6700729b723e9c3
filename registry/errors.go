package registry

import (
	"errors"
	"fmt"

	"example.com/berth/migrations"
)

// Mistakes of the caller. Nothing has changed. Match them with errors.Is; the
// text of the returned error is fit to show to a user.
var (
	// ErrBadName is returned for a name that CheckName refuses.
	ErrBadName = errors.New("invalid set name")
	// ErrBadComment is returned for a comment over MaxComment or not in UTF-8.
	ErrBadComment = errors.New("invalid comment")
	// ErrTooLarge is returned for a topology whose JSON is over MaxValue.
	ErrTooLarge = errors.New("topology too large")
	// ErrNoSet is returned for a set that does not exist, or no longer does.
	ErrNoSet = errors.New("no such set")
	// ErrNoVersion is returned for a version that the set does not have.
	ErrNoVersion = errors.New("no such version")
	// ErrStale is returned when the set is not at the expected revision.
	ErrStale = errors.New("stale revision")
	// ErrNoRollback is returned when only a set's first activation still stands.
	ErrNoRollback = errors.New("nothing to roll back")
	// ErrNotEmpty is returned by Restore for a store that has ever held a set.
	ErrNotEmpty = errors.New("the store is not empty")
	// ErrBadBackup is returned for a backup that is cut off, altered or not a backup.
	ErrBadBackup = errors.New("invalid backup")
)

// Troubles of the store. The text of the returned error names the store.
var (
	// ErrUnavailable means that the store cannot be reached now. A write that
	// ends so may or may not have been made.
	ErrUnavailable = errors.New("the store is unavailable")
	// ErrCannotWrite means that the store is full or its disk is failing. Reads go on.
	ErrCannotWrite = errors.New("the store is full or failing")
	// ErrDamaged means that what was read is not what was written.
	ErrDamaged = errors.New("damaged")
	// ErrNewerFormat means that a later release has written the store or backup.
	ErrNewerFormat = migrations.ErrNewerFormat
	// ErrConflict is what a Store's Commit returns when a condition does not
	// hold. A Registry tries again, so its callers never see it.
	ErrConflict = errors.New("the store changed meanwhile")
)

// Damaged returns an ErrDamaged that names the store, the cause and the way out.
func Damaged(store fmt.Stringer, format string, args ...any) error {
	return damage{store.String(), fmt.Sprintf(format, args...)}
}

type damage struct{ store, cause string }

func (d damage) Unwrap() error { return ErrDamaged }

func (d damage) Error() string {
	return fmt.Sprintf("%s is damaged (%s); set it aside, and use `berth restore` to fill an empty store from a backup", d.store, d.cause)
}
