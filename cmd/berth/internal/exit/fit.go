package exit

import "example.com/berth/service/scenario"

// UnlessFits refuses a result in which a node overflows.
func UnlessFits(fit *scenario.Fit) error {
	if err := fit.Err(); err != nil {
		return Errorf(Refused, "%w", err)
	}
	return nil
}
