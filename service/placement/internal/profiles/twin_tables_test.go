package profiles_test

import (
	"cmp"
	"crypto/md5"
	"crypto/sha1"
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"example.com/berth/registry/topology"
	"example.com/berth/service/placement"
)

// weighted walks along the weights to the node of a hash's remainder.
func weighted(nodes []topology.Node, hash uint64) (i int) {
	var total uint64
	for _, node := range nodes {
		total += uint64(*node.Weight)
	}
	for slot := hash % total; slot >= uint64(*nodes[i].Weight); i++ {
		slot -= uint64(*nodes[i].Weight)
	}
	return i
}

func nginxIPHashTwin(t topology.Topology) twin {
	return twin{owner: func(key string) int {
		input, hash := addressBytes(key), uint64(89)
		if len(input) == 4 {
			input = input[:3]
		}
		for range 21 {
			for _, b := range input {
				hash = (hash*113 + uint64(b)) % 6271
			}
			if i := weighted(t.Nodes, hash); !t.Nodes[i].Down {
				return i
			}
		}
		return placement.NoOwner
	}}.onlyAddresses()
}

func haproxyMapTwin(t topology.Topology) twin {
	total := 0
	for _, node := range t.Nodes {
		if node.Live() {
			total += int(*node.Weight)
		}
	}
	table, scores := make([]int, total), make([]int, len(t.Nodes))
	for slot := range table {
		highest := -1
		for i, node := range t.Nodes {
			if !node.Live() {
				continue
			}
			scores[i] += int(*node.Weight)
			if rank := (scores[i] + total) / total; rank > highest {
				table[slot], highest = i, rank
			}
		}
		scores[table[slot]] -= total
	}
	return twin{owner: func(key string) int { return table[haproxyHash(t.Options, key)%uint64(total)] }}.balancing(t.Options)
}

func twemproxyModulaTwin(t topology.Topology) twin {
	labels := memcachedLabels(t, ":")
	var table []int
	for i, node := range t.Nodes {
		if !node.Down {
			table = append(table, slices.Repeat([]int{i}, int(*node.Weight))...)
		}
	}
	slices.SortFunc(table, func(a, b int) int {
		return cmp.Or(len(labels[a])-len(labels[b]), strings.Compare(labels[a], labels[b]))
	})
	return twin{owner: func(key string) int { return table[twemproxyHash(t.Options, key)%uint64(len(table))] }}
}

func gomemcacheTwin(t topology.Topology) twin {
	return twin{owner: func(key string) int { return weighted(t.Nodes, crc(key)) }}
}

func fnv1a(text string) uint32 {
	hash := fnv.New32a()
	hash.Write([]byte(text))
	return hash.Sum32()
}

// kafkaTwin leaves murmur2 to the vectors.
func kafkaTwin(t topology.Topology) twin {
	if t.Options["hash"] == "crc32" {
		return gomemcacheTwin(t).withoutEmptyKey()
	}
	return twin{owner: func(key string) int {
		hash := int32(fnv1a(key))
		if t.Options["hash"] == "fnv1a-masked" {
			hash &= 0x7fffffff
		}
		partition := int(hash) % len(t.Nodes)
		return max(partition, -partition)
	}}
}

func caddyTwin(t topology.Topology) twin {
	return twin{owner: func(key string) int {
		best, highest := placement.NoOwner, uint64(0)
		for i, node := range t.Nodes {
			score := xxhash.Sum64String(node.Name + key)
			if t.Options["hash"] == "fnv1a_32" {
				score = uint64(fnv1a(key + node.Name))
			}
			if !node.Down && score > highest {
				best, highest = i, score
			}
		}
		return best
	}}.withoutEmptyKey()
}

func dalliTwin(t topology.Topology) twin {
	var r ring
	total := 0
	for _, node := range t.Nodes {
		total += int(*node.Weight)
	}
	for i, node := range t.Nodes {
		if !strings.ContainsAny(node.Name, ":/") {
			node.Name += ":11211"
		}
		for j := range len(t.Nodes) * 160 * int(*node.Weight) / total {
			digest := sha1.Sum(fmt.Append(nil, node.Name, ":", j))
			r = append(r, point{uint64(binary.BigEndian.Uint32(digest[:])), i})
		}
	}
	r.sorted()
	return twin{owner: func(key string) int {
		key = dalliKey(t.Options.Text("namespace"), key)
		hash := crc(key)
		for try := 0; try < 20 && (try == 0 || t.Options["failover"] == true); try++ {
			if node := r[(r.successor(hash+1)+len(r)-1)%len(r)].node; !t.Nodes[node].Down {
				return node
			}
			hash = crc(strconv.Itoa(try) + key)
		}
		return placement.NoOwner
	}}.withoutEmptyKey()
}

func dalliKey(namespace, key string) string {
	kept := 212
	if namespace != "" {
		key, kept = namespace+":"+key, 213
	}
	if characters := strings.Split(key, ""); len(characters) > 250 {
		return fmt.Sprintf("%s:md5:%x", strings.Join(characters[:kept], ""), md5.Sum([]byte(key)))
	}
	return key
}
