package preview

import (
	"fmt"
)

// A BudgetError says that a change is larger than its move budget.
type BudgetError struct {
	// Measure is "moved", "copied" or "dropped", whichever is largest.
	Measure string
	// Share is that measure's value, and Budget the most that was allowed.
	Share, Budget float64
	// Unknown means that every key counts as moved, as Berth cannot tell which do.
	Unknown bool
}

func (e *BudgetError) Error() string {
	if e.Unknown {
		return "what is hashed changes, so any key may move, which is over the move budget of " + percentTo(e.Budget, 12)
	}
	what := map[string]string{
		"moved":   "moves %s of the keys",
		"copied":  "makes %s of the copies anew",
		"dropped": "drops %s of the copies",
	}[e.Measure]
	digits := 3
	for digits < 12 && percentTo(e.Share, digits) == percentTo(e.Budget, digits) {
		digits++
	}
	return fmt.Sprintf("the change "+what+", over the move budget of %s", percentTo(e.Share, digits), percentTo(e.Budget, 12))
}

// Largest returns the share that a budget holds: the largest of Moved, Copied and Dropped.
func (d Diff) Largest() float64 { return max(d.Moved, d.Copied, d.Dropped) }

// Within returns a [*BudgetError] when Moved, Copied or Dropped is over a budget
// from 0 to 1. A sampled share must be over by more than Margin, unless the
// budget is 0.
func (d Diff) Within(budget float64) error {
	var worst *BudgetError
	for _, measure := range []BudgetError{{Measure: "moved", Share: d.Moved}, {Measure: "copied", Share: d.Copied}, {Measure: "dropped", Share: d.Dropped}} {
		limit := tidy(budget)
		if isExact := d.exactMoved && measure.Measure == "moved"; budget > 0 && !isExact {
			limit += d.Margin
		}
		if measure.Share > limit && (worst == nil || measure.Share > worst.Share) {
			worst = &BudgetError{measure.Measure, measure.Share, budget, d.Method == Unknown}
		}
	}
	if worst == nil {
		return nil
	}
	return worst
}
