package migrations_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/berth/migrations"
)

// ledger notes the steps taken. Package storetest runs them on real stores.
type ledger struct {
	format int
	taken  []int
}

func (l *ledger) Format(context.Context) (int, error) { return l.format, nil }

func (l *ledger) Apply(_ context.Context, format int, step migrations.Step) error {
	for key, body := range step.Add {
		if !jsontext.Value(body).IsValid() {
			return errors.New(key + " is not JSON")
		}
	}
	l.format, l.taken = format, append(l.taken, format)
	return nil
}

func TestRunTakesJustTheMissingSteps(t *testing.T) {
	for from := range migrations.Latest + 1 {
		var want []int
		for step := from + 1; step <= migrations.Latest; step++ {
			want = append(want, step)
		}
		l := &ledger{format: from}
		if err := migrations.Run(t.Context(), l); err != nil || !slices.Equal(l.taken, want) {
			t.Errorf("from format %d: took %v, %v; want %v", from, l.taken, err, want)
		}
	}
}

func TestRunRefusesANewerFormat(t *testing.T) {
	l := &ledger{format: migrations.Latest + 1}
	if err := migrations.Run(t.Context(), l); !errors.Is(err, migrations.ErrNewerFormat) || l.taken != nil {
		t.Errorf("took %v, %v; want no step and ErrNewerFormat", l.taken, err)
	}
}
