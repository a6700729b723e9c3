package preview

import (
	"context"
	"slices"
)

// race calculates the outages of a rendezvous hash, unless that would cost more
// than to sample them.
func (t *trial) race(ctx context.Context) (_ OutageReport, known bool, _ error) {
	classes, width := t.after.classes(), t.width()
	kinds := len(t.losses)
	if t.by == ByNode {
		kinds = len(classes)
	}
	if width > 1 && float64(kinds)*inclusionCost(len(classes), width) > maxInclusionCost/16 {
		return OutageReport{}, false, nil
	}
	classOf := make([]int, len(t.names))
	for i, c := range classes {
		for _, number := range c.numbers {
			classOf[number] = i
		}
	}
	peaks := map[int]peak{} // by class, as its nodes all have the same outage
	outages, err := t.each(func(l loss) (o Outage, err error) {
		lost, left := t.weightOf(l)
		o.Moved = tidy(lost / t.after.weight)
		if width == 1 { // The rest share the keys by their weights.
			o.NoOwnerKept, o.Fullest, o.Growth = o.Moved, &Fullest{Name: t.names[l.spared(t.alive)], Load: 1}, t.after.weight/left
			return o, nil
		}
		width := min(width, len(t.alive)-len(l.numbers))
		p, found := peaks[classOf[l.numbers[0]]]
		if !found {
			if p, err = peakWithout(ctx, classes, l, width); err != nil {
				return o, err
			}
			peaks[classOf[l.numbers[0]]] = p
		}
		name := t.names[l.spared(classes[p.class].numbers)]
		o.Fullest = &Fullest{Name: name, Load: roundTo(p.density*left/float64(width), 9)}
		o.Growth = p.density * t.after.weight / float64(t.width())
		return o, nil
	})
	return t.report(Analytic, outages), true, err
}

// A peak is the class whose nodes hold the most keys for each unit of weight.
type peak struct {
	class   int
	density float64
}

func peakWithout(ctx context.Context, classes []class, l loss, width int) (p peak, err error) {
	var left []class
	var places []int
	for i, c := range classes {
		if slices.ContainsFunc(l.numbers, func(number int) bool { return loss{numbers: c.numbers}.takes(number) }) {
			c.numbers = slices.DeleteFunc(slices.Clone(c.numbers), l.takes)
		}
		if len(c.numbers) > 0 {
			left, places = append(left, c), append(places, i)
		}
	}
	shares, err := inclusion(ctx, left, width)
	for i, share := range shares {
		if density := roundTo(share/left[i].weight, 11); density > p.density {
			p = peak{places[i], density}
		}
	}
	return p, err
}

// calculateHoldings replaces what each node holds on both sides of a race with
// the calculated figure, if that is affordable.
func (t *tally) calculateHoldings(ctx context.Context) (known bool, err error) {
	before, known, err := t.before.holdings(ctx)
	after := before
	if known && t.after.Lookup != t.before.Lookup {
		after, known, err = t.after.holdings(ctx)
	}
	if !known {
		return false, err
	}
	for number := range t.names {
		t.nodes[number].before, t.nodes[number].after = before[number]*t.total, after[number]*t.total
	}
	t.exactHoldings = true
	return true, nil
}

// holdings returns by number the share of keys that have a copy on each node of a race.
func (s *side) holdings(ctx context.Context) (_ []float64, known bool, _ error) {
	classes := s.classes()
	if inclusionCost(len(classes), s.Width()) > maxInclusionCost {
		return nil, false, nil
	}
	shares, err := inclusion(ctx, classes, s.Width())
	holdings := make([]float64, len(s.weights))
	for i, c := range classes {
		for _, number := range c.numbers {
			holdings[number] = roundTo(shares[i], 11)
		}
	}
	return holdings, err == nil, err
}
