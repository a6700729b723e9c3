// Package migrations holds the numbered steps of the stored format.
//
// An empty store has format 0, and step n takes format n-1 to format n. The
// registry runs the steps that a store lacks when it opens it. A released step
// never changes, so it spells out its records and shares no type with the registry.
package migrations

import (
	"context"
	"errors"
	"fmt"
)

// Latest is the format that this release reads and writes.
const Latest = len(steps)

// ErrNewerFormat is returned for data that a later release wrote.
var ErrNewerFormat = errors.New("written by a newer release of Berth")

// Records maps keys to the JSON to store under them.
type Records map[string]string

var steps = [...]func() Records{
	emptyRegistry, // 1
}

// emptyRegistry makes the root record of a registry that has never held a set.
func emptyRegistry() Records {
	return Records{"root": `{"used":false,"floor":0}`}
}

// Data is what the steps work on.
type Data interface {
	// Format returns the number of the last step taken.
	Format(ctx context.Context) (int, error)
	// Advance stores the records and the format's number in one transaction. It
	// does nothing if another process has taken this step meanwhile.
	Advance(ctx context.Context, format int, records Records) error
}

// Run takes the steps that data lacks. Several processes may run it at once,
// and one that is killed leaves a whole format behind. A format newer than
// Latest is refused before anything is written.
func Run(ctx context.Context, data Data) error {
	for {
		format, err := data.Format(ctx)
		if err != nil {
			return err
		}
		if format >= Latest {
			return Known(format)
		}
		if err := data.Advance(ctx, format+1, steps[format]()); err != nil {
			return fmt.Errorf("migrating to format %d: %w", format+1, err)
		}
	}
}

// Known returns ErrNewerFormat unless this release can read format.
func Known(format int) error {
	if format > Latest {
		return fmt.Errorf("%w: it has format %d, and this release knows up to %d; upgrade Berth", ErrNewerFormat, format, Latest)
	}
	return nil
}
