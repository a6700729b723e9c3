package preview

import (
	"fmt"
	"math"
	"strconv"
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

// Percent writes a share to three figures. Only none is "0%", and only all is "100%".
func Percent(share float64) string {
	percent := 100 * share
	switch {
	case share <= 0:
		return "0%"
	case math.Abs(share-1) < 1e-12:
		return "100%"
	case percent > 99.9 && percent < 100:
		return ">99.9%"
	case percent < 0.0001:
		return "<0.0001%"
	}
	decimals := 2 - int(math.Floor(math.Log10(roundTo(percent, 3))))
	return strconv.FormatFloat(percent, 'f', max(0, min(4, decimals)), 64) + "%"
}

// percentTo writes a share with some significant digits and no exponent.
func percentTo(share float64, digits int) string {
	return strconv.FormatFloat(roundTo(100*share, digits), 'f', -1, 64) + "%"
}

// roundTo rounds to some significant digits. Going through text takes ten times as long, and
// is needed only where the power of ten is not exact.
func roundTo(number float64, digits int) float64 {
	magnitude := (int(math.Float64bits(number)>>52) - 1023) * 1233 >> 12 // 1233/4096 is log10(2), so it may be 1 short
	if number >= math.Pow10(magnitude+1) {
		magnitude++
	}
	if decimals := digits - 1 - magnitude; decimals >= 0 && decimals <= 22 {
		return math.RoundToEven(number*math.Pow10(decimals)) / math.Pow10(decimals)
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(number, 'g', digits, 64), 64)
	return rounded
}
