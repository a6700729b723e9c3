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
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Latest is the format that this release reads and writes.
const Latest = len(steps)

// ErrNewerFormat is returned for data that a later release wrote.
var ErrNewerFormat = errors.New("written by a newer release of Berth")

// A Step takes one format to the next.
type Step struct {
	// Add maps new keys to the JSON to store under them.
	Add map[string]string
	// Rewrite, if not nil, returns the new JSON of each record whose key starts
	// with Prefix. An interrupted step is taken again, so it must accept its own output.
	Rewrite func(body []byte) ([]byte, error)
	Prefix  string
}

var steps = [...]Step{
	{Add: map[string]string{"root": `{"used":false,"floor":0}`}}, // 1
	{Prefix: "set/", Rewrite: addOldest},                         // 2
}

// addOldest gives a set its oldest version, which was its first until history
// could be pruned. The rest of format 2 (rollouts, protection and clients) is
// absent from a set that does not use it.
func addOldest(body []byte) ([]byte, error) {
	var head map[string]jsontext.Value
	if err := json.Unmarshal(body, &head); err != nil {
		return nil, err
	}
	if head["first"] == nil {
		return nil, errors.New("it names no first version")
	}
	head["oldest"] = head["first"]
	return json.Marshal(head, json.Deterministic(true))
}

// Data is what the steps work on.
type Data interface {
	// Format returns the number of the last step that was finished.
	Format(ctx context.Context) (int, error)
	// Apply takes a step, or finishes it for another process. Its first commit
	// must shut out the releases that do not know the new format.
	Apply(ctx context.Context, format int, step Step) error
}

// Upgrade returns the JSON that a record of an earlier format has in the latest.
func Upgrade(format int, key string, body []byte) (_ []byte, err error) {
	for _, step := range steps[format:] {
		if err == nil && step.Rewrite != nil && strings.HasPrefix(key, step.Prefix) {
			body, err = step.Rewrite(body)
		}
	}
	return body, err
}

// Run takes the steps that data lacks. Several processes may run it at once,
// and the next finishes for one that is killed. A format newer than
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
		if err := data.Apply(ctx, format+1, steps[format]); err != nil {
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
