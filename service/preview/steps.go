package preview

import (
	"context"
	"fmt"
	"math"

	"example.com/berth/service/placement"
)

// MaxSteps is the most steps that a rollout is cut into.
const MaxSteps = 10_000

// Steps cuts a rollout into the fewest steps that each move at most a share of
// all keys, as a budget measures it, and returns the progress after each. The
// last is 1. A step is larger only where a single partition is.
func Steps(ctx context.Context, before, after *placement.Lookup, share float64) (steps []float64, err error) {
	p := newPair(before, after)
	if p.positions, err = placement.NewShift(before, after, 0); err != nil {
		return nil, err
	}
	p.marking = true
	t, err := survey(ctx, p)
	if err != nil {
		return nil, err
	}
	largest := t.diff(0).Largest()
	if largest == 0 {
		return []float64{1}, nil
	}
	count := math.Ceil(tidy(largest / share))
	if !(count <= MaxSteps) {
		return nil, fmt.Errorf("the change moves %s, which is over %d steps of %s; take larger steps", Percent(largest), MaxSteps, percentTo(share, 12))
	}
	if t.marks != nil {
		return t.unevenSteps(share), nil
	}
	for i := 1.0; i <= count; i++ {
		steps = append(steps, roundTo(i/count, 6))
	}
	return steps, nil
}

// A mark is what has moved below a position. A method whose moves depend on the
// position leaves marks as it goes, if its pair is marking.
type mark struct{ position, moved, gained, lost float64 }

func (t *tally) mark(position float64) {
	t.marks = append(t.marks, mark{position, t.moved, t.gained, t.lost})
}

func (t *tally) unevenSteps(share float64) (steps []float64) {
	var start, last mark
	for _, m := range t.marks {
		if m == (mark{m.position, last.moved, last.gained, last.lost}) {
			continue // Nothing moves here.
		}
		size := max(t.keys(m.moved-start.moved), t.copies(&t.after, m.gained-start.gained), t.copies(&t.before, m.lost-start.lost))
		if size > tidy(share) && last != start {
			steps, start = append(steps, last.position), last
		}
		last = m
	}
	return append(steps, 1)
}
