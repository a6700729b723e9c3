package preview

import (
	"slices"
	"strings"

	"example.com/berth/registry/topology"
	"example.com/berth/service/placement"
)

// Machines numbers the nodes of two lookups, in list order, so that two have the
// same number just when a key that passes from one to the other stays put.
//
// Usually that is when they have the same name. But a node that takes over
// another's address is a new machine; where names are mere labels, as in HAProxy,
// addresses decide; and when the sides hash different things, nothing stays put.
func Machines(before, after *placement.Lookup) (was, is []int32) {
	p := newPair(before, after)
	for _, m := range p.before.members[1:] {
		was = append(was, m.machine)
	}
	for _, m := range p.after.members[1:] {
		is = append(is, m.machine)
	}
	return was, is
}

// A handover is an address that passes from one node to another.
type handover struct{ address, from, to string }

// machines returns a bound on their numbers. A node's own is its number, and
// those above nobody's are for machines that are new to their name.
func (p *pair) machines() int { return 2 * (len(p.names) + 1) }

func (p *pair) renew(m *member) { m.machine = p.nobody() + 1 + m.number }

func (p *pair) findMachines() {
	before, after := p.before.Topology(), p.after.Topology()
	p.findHandovers()
	if p.after.table != nil && p.after.table.Fixed {
		p.matchMasters()
	}
	fromProxies := before.HashKey() != "" && after.HashKey() != "" // whose files may list one server under two names
	if (fromProxies || p.before.shape.ByAddress || p.after.shape.ByAddress) && hasAddresses(before) && hasAddresses(after) {
		p.matchAddresses()
	}
	if change := topology.KeyChange(before, after); change != "" {
		p.giveUp(change)
	}
	p.findStable()
}

// findHandovers looks among the nodes that both sides have. An address that is
// fresh, or was a removed node's, is taken to be the same machine's.
func (p *pair) findHandovers() {
	var holders map[string]string
	for number, name := range p.names {
		was, is := p.before.node(number), p.after.node(number)
		if was == nil || is == nil || was.Address == is.Address || is.Address == "" {
			continue
		}
		if holders == nil {
			holders = p.addressHolders()
		}
		if holder, held := holders[is.Address]; held {
			p.handedOver = append(p.handedOver, handover{is.Address, holder, name})
			p.renew(&p.after.members[p.after.owners[number]+1])
		}
	}
}

func (p *pair) addressHolders() map[string]string {
	holders := map[string]string{}
	for number, name := range p.names {
		if was := p.before.node(number); was != nil && p.after.node(number) != nil {
			holders[was.Address] = name
		}
	}
	return holders
}

func hasAddresses(t topology.Topology) bool {
	return !slices.ContainsFunc(t.Nodes, func(n topology.Node) bool { return n.Address == "" })
}

func (p *pair) matchAddresses() {
	machines := map[string]int32{}
	for _, s := range []*side{&p.before, &p.after} {
		for owner, node := range s.Topology().Nodes {
			m := &s.members[owner+1]
			address := node.Address
			if strings.HasPrefix(s.Topology().Algorithm, "nginx-") {
				address = strings.TrimSuffix(address, ":80") // which nginx adds to one without a port
			}
			if known, ok := machines[address]; ok {
				m.machine = known
			} else if s == &p.after {
				p.renew(m)
			}
			machines[address] = m.machine
		}
	}
}

// giveUp counts every key as moved, as Berth cannot tell which do.
func (p *pair) giveUp(cause string) {
	p.unknown = cause
	for i := range p.after.members {
		p.renew(&p.after.members[i])
	}
	p.stable = make([]bool, len(p.names)+1)
}

func (p *pair) findStable() {
	p.stable = make([]bool, len(p.names)+1)
	for number := range p.names {
		was, is := p.before.node(number), p.after.node(number)
		p.stable[number] = was != nil && is != nil && !p.renewed(number) &&
			was.Down == is.Down && was.EffectiveWeight() == is.EffectiveWeight() && was.Zone == is.Zone && was.ID == is.ID
	}
}

// renewed reports whether a name stands for another machine afterwards.
func (p *pair) renewed(number int) bool {
	i, j := p.before.owners[number], p.after.owners[number]
	return i >= 0 && j >= 0 && p.before.member(int32(i)).machine != p.after.member(int32(j)).machine
}

func (p *pair) anyRenewed() bool {
	return slices.ContainsFunc(p.after.members, func(m member) bool { return m.machine != m.number })
}
