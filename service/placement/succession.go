package placement

import (
	"context"

	"example.com/berth/service/placement/internal/engine"
)

// A Succession says, under another program's rule, where keys go when any one of
// some nodes is lost: to their owner in Owners, or if that is the lost node, to
// their owner in Heirs.
type Succession struct {
	Lost []int32
	// Owners is the lookup itself, unless the loss changes the points of other nodes.
	Owners, Heirs *Lookup
}

// HasSuccessions reports whether [Lookup.Successions] can be called.
func (l *Lookup) HasSuccessions() bool { return l.algorithm.Successions != nil }

// Successions gives use a few successions, which among them list each live node once.
// There must be two such nodes at least.
func (l *Lookup) Successions(ctx context.Context, use func(Succession) error) (err error) {
	defer engine.Recover(&err)
	t := l.Topology()
	for s := range l.algorithm.Successions(ctx, t) {
		owners := l
		if s.Owners != nil {
			owners = newLookup(l.algorithm, t, s.Owners, l.roster)
		}
		if err := use(Succession{s.Lost, owners, newLookup(l.algorithm, t, s.Heirs, l.roster)}); err != nil {
			return err
		}
	}
	return nil
}
