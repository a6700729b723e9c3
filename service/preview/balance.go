package preview

import (
	"context"
	"maps"
	"math"
	"slices"

	"example.com/berth/service/placement"
)

// A Balance says how evenly one topology spreads keys.
type Balance struct {
	Verdict Verdict `json:"verdict"`
	// Fullest is the most loaded node.
	Fullest Fullest `json:"fullest"`
	Method  Method  `json:"method"`
	// Margin is the 95% bound on the error of the least certain node's Keys.
	Margin float64 `json:"margin"`
	// Nodes and Zones are sorted by name. Zones is empty without zones.
	Nodes []Share `json:"nodes"`
	Zones []Share `json:"zones"`
	// Keys is set when keys were counted.
	Keys     *KeyCount `json:"keys,omitzero"`
	Warnings []Warning `json:"warnings"`
}

// A Verdict sums a Balance up.
type Verdict string

// The verdicts.
const (
	Even    Verdict = "even"    // no node is far from its share
	Uneven  Verdict = "uneven"  // some node is, by more than chance explains
	Unclear Verdict = "unclear" // some node is, but too few keys were supplied to rule out chance
)

// A Share is what one node or zone holds.
type Share struct {
	Name string `json:"name"`
	// Zone is set for a node that has one.
	Zone string `json:"zone,omitzero"`
	// Weight is its share of the live weight.
	Weight float64 `json:"weight"`
	// Keys is the share of keys that it is the first owner of.
	Keys float64 `json:"keys"`
	// Copies is its share of all copies.
	Copies float64 `json:"copies"`
	// Bytes is what its copies add up to, when keys came with sizes.
	Bytes int64 `json:"bytes,omitzero"`
	// Load is its share of the copies, or with sizes of the bytes, over Weight.
	Load float64 `json:"load"`
}

// Fullest names the node that holds most for its weight.
type Fullest struct {
	Name  string  `json:"name"`
	Load  float64 `json:"load"`
	Bytes int64   `json:"bytes,omitzero"`
}

// KeyCount adds up supplied keys, each repeat counting, and each size once.
type KeyCount struct {
	Total      int64 `json:"total"`
	BytesTotal int64 `json:"bytes_total"`
}

// Measure says what share of all possible keys each node and zone holds. It
// fails only when ctx ends.
func Measure(ctx context.Context, lookup *placement.Lookup) (Balance, error) {
	return Sizes(nil).Measure(ctx, lookup)
}

// Measure is the function [Measure] with loads that go by bytes.
func (s Sizes) Measure(ctx context.Context, lookup *placement.Lookup) (Balance, error) {
	p := newPair(lookup, lookup)
	p.sizes = s
	t, err := surveyOne(ctx, p)
	if err != nil {
		return Balance{}, err
	}
	return t.balance(), nil
}

// surveyOne is survey for a pair whose sides are the same.
func surveyOne(ctx context.Context, p *pair) (*tally, error) {
	if !p.after.shape.Rendezvous || p.width() == 1 {
		return survey(ctx, p)
	}
	t := analyse(p)
	if known, err := t.calculateHoldings(ctx); known || err != nil {
		return t, err
	}
	return survey(ctx, p)
}

// Balance reports on what the second lookup holds of the keys so far.
func (c *Counter) Balance() Balance {
	c.mu.Lock()
	defer c.mu.Unlock()
	b := c.tally.balance()
	b.Keys = &KeyCount{c.totals.Total, c.totals.BytesTotal}
	return b
}

func (t *tally) balance() Balance {
	loads := t.loads()
	b := Balance{Verdict: loads.verdict(), Fullest: loads.fullest(), Method: t.method, Zones: []Share{}, Warnings: t.stateWarnings()}
	type holding struct {
		nodeTally
		weight float64
	}
	share := func(name string, h holding) Share {
		due := h.weight / t.after.weight
		return Share{
			Name: name, Weight: tidy(due), Keys: t.keys(h.first), Copies: t.copies(&t.after, h.after),
			Bytes: h.bytesAfter, Load: loads.of(h.nodeTally, due),
		}
	}
	zones := map[string]holding{}
	for number, name := range t.names {
		node := t.nodes[number]
		s := share(name, holding{node, t.after.weights[number]})
		s.Zone = t.after.node(number).Zone
		b.Nodes, b.Margin = append(b.Nodes, s), max(b.Margin, t.margin(node.first))
		if zone := zones[s.Zone]; s.Zone != "" {
			zone.weight, zone.first, zone.after = zone.weight+t.after.weights[number], zone.first+node.first, zone.after+node.after
			zone.bytesAfter = addBytes(zone.bytesAfter, node.bytesAfter)
			zones[s.Zone] = zone
		}
	}
	for _, name := range slices.Sorted(maps.Keys(zones)) {
		b.Zones = append(b.Zones, share(name, zones[name]))
	}
	return b
}

// loads holds what the nodes have afterwards against their weights.
type loads struct {
	*tally
	bytes  bool    // whether they go by bytes, or by copies
	all    float64 // what the nodes hold together
	sample bool    // whether the copies are those of a sample
}

func (t *tally) loads() loads {
	l := loads{tally: t, sample: t.method == Sampled && !t.exactHoldings}
	l.bytes = slices.ContainsFunc(t.nodes[:t.nobody()], func(node nodeTally) bool { return node.bytesAfter > 0 })
	for number, node := range t.nodes[:t.nobody()] {
		if t.after.table == nil || t.after.weights[number] > 0 { // A down Redis master keeps its slots.
			l.all += l.held(node)
		}
	}
	return l
}

func (l loads) held(node nodeTally) float64 {
	if l.bytes {
		return float64(node.bytesAfter)
	}
	return node.after
}

// of returns the load of a node or zone with a share of the weight. What a
// sample's chance explains is no load.
func (l loads) of(node nodeTally, due float64) float64 {
	switch {
	case due == 0 || l.all == 0:
		return 0
	case l.sample && byChance(node.after, l.all, due):
		return 1
	}
	return roundTo(l.held(node)/l.all/due, 9)
}

func (l loads) node(number int) float64 { return l.of(l.nodes[number], l.after.due(number)) }

// byChance reports whether so many hits in so many tries are within five standard
// deviations of their probability, by a bound that holds for few tries too.
func byChance(hits, tries, probability float64) bool {
	surprise := func(count, expected float64) float64 {
		if count <= 0 {
			return 0
		}
		return count * math.Log(count/expected)
	}
	return surprise(hits, tries*probability)+surprise(tries-hits, tries*(1-probability)) < 5*5/2.0
}

// farOff is the factor by which a node's load may differ from 1, either way. A
// ring's default points stay within it at 10,000 nodes.
const farOff = 1.25

// extremes are the most and the least loaded live nodes, and how many are far off.
type extremes struct {
	most, least, over, under int
	doubtful                 bool // others are far off, but may be so by chance
}

func (l loads) extremes() (e extremes) {
	highest, lowest := -1.0, math.Inf(1)
	for _, m := range l.after.live() {
		number := int(m.number)
		load := l.node(number)
		if load > highest {
			e.most, highest = number, load
		}
		if load < lowest {
			e.least, lowest = number, load
		}
		switch {
		case load <= farOff && load >= 1/farOff:
		case l.all == 0 || l.method == Counted && !l.bytes && byChance(l.nodes[number].after, l.all, l.after.due(number)):
			e.doubtful = true
		case load > 1:
			e.over++
		default:
			e.under++
		}
	}
	return e
}

func (l loads) verdict() Verdict {
	switch e := l.extremes(); {
	case e.over+e.under > 0:
		return Uneven
	case e.doubtful:
		return Unclear
	}
	return Even
}

func (l loads) fullest() Fullest {
	most := l.extremes().most
	return Fullest{l.names[most], l.node(most), l.nodes[most].bytesAfter}
}
