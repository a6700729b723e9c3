package preview

import (
	"slices"
	"strings"

	"example.com/berth/registry/topology"
	"example.com/berth/service/placement"
)

// matchMasters makes a Redis master the machine that had its id, or whose replica
// it was if that has lost its slots. Either way it has the data already.
func (p *pair) matchMasters() {
	before, after := p.before.Topology(), p.after.Topology()
	serving := map[string]bool{}
	for _, node := range after.Nodes {
		serving[node.Labels[topology.RedisIDLabel]] = len(after.Table[node.Name]) > 0
	}
	machines := map[string]int32{} // by id
	for owner, node := range before.Nodes {
		ids := []string{node.Labels[topology.RedisIDLabel]}
		if !serving[ids[0]] {
			ids = append(ids, strings.Fields(node.Labels[topology.RedisReplicasLabel])...)
		}
		if i := slices.IndexFunc(ids, func(id string) bool { return id != "" && serving[id] }); i >= 0 {
			machines[ids[i]] = p.before.member(int32(owner)).machine
		}
	}
	taken := map[int32]bool{}
	for _, machine := range machines {
		taken[machine] = true
	}
	for owner, node := range after.Nodes {
		m := &p.after.members[owner+1]
		if machine, known := machines[node.Labels[topology.RedisIDLabel]]; known {
			m.machine = machine
		} else if taken[m.machine] {
			p.renew(m)
		}
	}
}

// Locate is that of the side's Lookup, except that the keys of a down Redis
// master stay with it: nobody serves them, but they do not move.
func (s *side) Locate(owners []int32, keys []string) {
	s.Lookup.Locate(owners, keys)
	if s.table == nil || !s.table.Fixed {
		return
	}
	for i, key := range keys {
		if owners[i] == placement.NoOwner {
			owners[i] = s.table.Holders.Owners[s.Partition(key)]
		}
	}
}
