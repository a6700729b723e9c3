package kv

import (
	"errors"
	"fmt"
)

// Troubles of a Store. The text of the returned error names the store.
var (
	// ErrUnavailable means that the store cannot be reached now. A write that
	// ends so may or may not have been made.
	ErrUnavailable = errors.New("the store is unavailable")
	// ErrCannotWrite means that the store is full or its disk is failing. Reads go on.
	ErrCannotWrite = errors.New("the store is full or failing")
	// ErrDamaged means that what was read is not what was written.
	ErrDamaged = errors.New("damaged")
	// ErrConflict is what Commit returns when a condition does not hold.
	ErrConflict = errors.New("the store changed meanwhile")
)

// A DamageError is an ErrDamaged that names the store, the cause and the way out.
type DamageError struct{ Store, Cause string }

// Damaged returns a *DamageError.
func Damaged(store fmt.Stringer, format string, args ...any) error {
	return &DamageError{store.String(), fmt.Sprintf(format, args...)}
}

func (d *DamageError) Unwrap() error { return ErrDamaged }

func (d *DamageError) Error() string {
	return fmt.Sprintf("%s is damaged (%s); set it aside, and use `berth restore` to fill an empty store from a backup", d.Store, d.Cause)
}
