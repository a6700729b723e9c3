package preview

import (
	"fmt"
	"strconv"
)

// A BudgetError says that a change is larger than its move budget.
type BudgetError struct {
	// Measure is "moved", "copied" or "dropped", whichever is largest.
	Measure string
	// Share is that measure's value, and Budget the most that was allowed.
	Share, Budget float64
}

func (e *BudgetError) Error() string {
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

// Within returns a [*BudgetError] when the largest of Moved, Copied and Dropped
// is over a budget from 0 to 1.
func (d Diff) Within(budget float64) error {
	worst := BudgetError{"moved", d.Moved, budget}
	if d.Copied > worst.Share {
		worst = BudgetError{"copied", d.Copied, budget}
	}
	if d.Dropped > worst.Share {
		worst = BudgetError{"dropped", d.Dropped, budget}
	}
	if worst.Share <= tidy(budget) {
		return nil
	}
	return &worst
}

func percent(share float64) string { return percentTo(share, 3) }

// percentTo writes a share with some significant digits and no exponent.
func percentTo(share float64, digits int) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(100*share, 'g', digits, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64) + "%"
}
