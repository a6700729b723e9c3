package profiles_test

import (
	"cmp"
	"crypto/md5"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"net"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/twmb/murmur3"

	"example.com/berth/registry/topology"
	"example.com/berth/service/placement"
)

// A twin does at every lookup what the program does, with nothing worked out in advance.
type twin struct {
	owner func(key string) int

	// For rings only:
	ring  ring
	bits  int                   // of a hash
	claim func(hash uint64) int // the owner of a hash
}

type point struct {
	value uint64
	node  int
}

type ring []point

func (r ring) sorted() ring {
	slices.SortStableFunc(r, func(a, b point) int { return cmp.Compare(a.value, b.value) })
	return r
}

func (r ring) successor(hash uint64) int {
	return sort.Search(len(r), func(i int) bool { return r[i].value >= hash }) % len(r)
}

// firstUp looks at tries points, from number i on.
func (r ring) firstUp(t topology.Topology, i, tries int) int {
	for try := range tries {
		if node := r[(i+try)%len(r)].node; !t.Nodes[node].Down {
			return node
		}
	}
	return placement.NoOwner
}

func (r ring) twin(bits int, hash func(key string) uint64, claim func(hash uint64) int) twin {
	if claim == nil {
		claim = func(hash uint64) int { return r[r.successor(hash)].node }
	}
	return twin{func(key string) int { return claim(hash(key)) }, r, bits, claim}
}

func (w twin) without(ownerless func(key string) bool) twin {
	owner := w.owner
	w.owner = func(key string) int {
		if ownerless(key) {
			return placement.NoOwner
		}
		return owner(key)
	}
	return w
}

func (w twin) withoutEmptyKey() twin { return w.without(func(key string) bool { return key == "" }) }

func (w twin) onlyAddresses() twin {
	return w.without(func(key string) bool { return addressBytes(key) == nil })
}

func addressBytes(key string) []byte {
	if strings.Contains(key, ":") {
		return net.ParseIP(key)
	}
	return net.ParseIP(key).To4()
}

func crc(text string) uint64 { return uint64(crc32.ChecksumIEEE([]byte(text))) }

func md5Word(text string, k int) uint64 {
	digest := md5.Sum([]byte(text))
	return uint64(binary.LittleEndian.Uint32(digest[4*k:]))
}

func tagged(key, tag string) string {
	if tag != "" {
		_, rest, opened := strings.Cut(key, tag[:1])
		if inside, _, closed := strings.Cut(rest, tag[1:]); opened && closed && inside != "" {
			return inside
		}
	}
	return key
}

var hostAndPort = regexp.MustCompile(`^(.*):([0-9]*)$`)

func nginxConsistentTwin(t topology.Topology) twin {
	var r ring
	taken := map[uint64]bool{}
	for i, node := range t.Nodes {
		host, port := node.Name, ""
		if strings.HasPrefix(strings.ToLower(host), "unix:") {
			host = host[5:]
		} else if parts := hostAndPort.FindStringSubmatch(host); parts != nil {
			host, port = parts[1], parts[2]
		}
		var value uint64
		for range 160 * int(*node.Weight) {
			value = crc(host + "\x00" + port + string(binary.LittleEndian.AppendUint32(nil, uint32(value))))
			if !taken[value] {
				r, taken[value] = append(r, point{value, i}), true
			}
		}
	}
	return r.sorted().twin(32, crc, func(hash uint64) int { return r.firstUp(t, r.successor(hash), 21) }).withoutEmptyKey()
}

func nginxHashTwin(t topology.Topology) twin {
	return twin{owner: func(key string) int {
		var sum uint64
		for try := range 21 {
			text := key
			if try > 0 {
				text = strconv.Itoa(try) + key
			}
			sum += crc(text) >> 16 & 0x7fff
			if i := weighted(t.Nodes, sum); !t.Nodes[i].Down {
				return i
			}
		}
		return placement.NoOwner
	}}.withoutEmptyKey()
}

func ketama(t topology.Topology, labels []string) (r ring) {
	var n, total float64
	for _, node := range t.Nodes {
		if !node.Down {
			n, total = n+1, total+max(*node.Weight, 1)
		}
	}
	round := func(x float64) float64 { return float64(float32(x)) }
	for i, node := range t.Nodes {
		share := round(round(max(*node.Weight, 1)) / round(total))
		digests := math.Floor(round(round(round(share*160)/4)*n) + 1e-10)
		for j := 0; j < 4*int(digests) && !node.Down; j++ {
			r = append(r, point{md5Word(fmt.Sprint(labels[i], "-", j/4), j%4), i})
		}
	}
	return r.sorted()
}

func memcachedLabels(t topology.Topology, socketSuffix string) (labels []string) {
	for _, node := range t.Nodes {
		switch {
		case t.Options["named"] == true:
			labels = append(labels, node.Name)
		case node.Name[0] == '/':
			labels = append(labels, node.Name+socketSuffix)
		default:
			labels = append(labels, strings.TrimSuffix(node.Name, ":11211"))
		}
	}
	return labels
}

func twemproxyTwin(t topology.Topology) twin {
	labels := memcachedLabels(t, ":")
	r := ketama(t, labels)
	slices.SortFunc(r, func(a, b point) int {
		x, y := labels[a.node], labels[b.node]
		return cmp.Or(cmp.Compare(a.value, b.value), len(x)-len(y), strings.Compare(x, y))
	})
	return r.twin(32, func(key string) uint64 { return twemproxyHash(t.Options, key) }, nil)
}

func twemproxyHash(options topology.Options, key string) uint64 {
	switch key = tagged(key, options.Text("hash_tag")); {
	case key == "":
		return 0
	case options["hash"] == "md5":
		return md5Word(key, 0)
	case options["hash"] == "crc32":
		return crc(key) >> 16 & 0x7fff
	}
	hash := uint64(0xcbf29ce484222325)
	for _, b := range []byte(key) {
		hash = (hash ^ uint64(int8(b))) * 0x100000001b3
	}
	return hash % (1 << 32)
}

func libmemcachedTwin(t topology.Topology) twin {
	return ketama(t, memcachedLabels(t, ":0")).twin(32, func(key string) uint64 { return md5Word(key, 0) }, nil)
}

func goRedisTwin(t topology.Topology) twin {
	return twin{owner: func(key string) int {
		best, highest := placement.NoOwner, uint64(0)
		for i, node := range t.Nodes {
			x := xxhash.Sum64String(tagged(key, "{}")) ^ xxhash.Sum64String(node.Name)
			x ^= x >> 12
			x ^= x << 25
			x ^= x >> 27
			if x *= 2685821657736338717; !node.Down && (best < 0 || x > highest) {
				best, highest = i, x
			}
		}
		return best
	}}
}

func groupcacheTwin(t topology.Topology) twin {
	peers := map[uint64]int{}
	for i, node := range t.Nodes {
		for j := range int(t.Options.Number("points")) {
			peers[crc(strconv.Itoa(j)+node.Name)] = i
		}
	}
	var r ring
	for value, i := range peers {
		r = append(r, point{value, i})
	}
	return r.sorted().twin(32, crc, nil)
}

func mix(a uint32) uint32 {
	a = (a + 0x7ed55d16) + (a << 12)
	a = (a ^ 0xc761c23c) ^ (a >> 19)
	a = (a + 0x165667b1) + (a << 5)
	a = (a + 0xd3a2646c) ^ (a << 9)
	a = (a + 0xfd7046c5) + (a << 3)
	a = (a ^ 0xb55a4f09) ^ (a >> 16)
	return a * 3221225473
}

func haproxyHash(options topology.Options, key string) uint64 {
	if options["balance"] == "uri" {
		key = strings.Split(key, "?")[0]
	}
	var sdbm, djb2 uint32 = 0, 5381
	for _, b := range []byte(key) {
		sdbm, djb2 = sdbm*65599+uint32(b), djb2*33+uint32(b)
	}
	hash := map[any]uint32{"sdbm": sdbm, "djb2": djb2, "crc32": uint32(crc(key))}[options["hash"]]
	if options["balance"] == "source" {
		hash = 0
		for i, b := range addressBytes(key) {
			hash ^= uint32(b) << (24 - i%4*8)
		}
	}
	if options["avalanche"] == true {
		hash = mix(hash)
	}
	return uint64(hash)
}

func haproxyTwin(t topology.Topology) twin {
	var r ring
	nodes, counter := slices.Clone(t.Nodes), 1
	for i, node := range nodes {
		for node.ID == 0 && slices.ContainsFunc(nodes, func(n topology.Node) bool { return n.ID == counter }) {
			counter++
		}
		nodes[i].ID = cmp.Or(node.ID, counter)
		counter++
		for j := 0; j < 16*int(*node.Weight) && !node.Down; j++ {
			base := uint32(nodes[i].ID) * 4096
			if t.Options["server_key"] == "id-mixed" {
				base = mix(uint32(nodes[i].ID))
			}
			r = append(r, point{uint64(mix(base + uint32(j))), i})
		}
	}
	w := r.sorted().twin(32, func(key string) uint64 { return haproxyHash(t.Options, key) }, func(hash uint64) int {
		i := r.successor(hash)
		before, after := r[(i+len(r)-1)%len(r)], r[i]
		if uint32(hash-before.value) <= uint32(after.value-hash) {
			return before.node
		}
		return after.node
	})
	return w.balancing(t.Options)
}

func (w twin) balancing(options topology.Options) twin {
	switch options["balance"] {
	case "hdr":
		return w.withoutEmptyKey()
	case "source":
		return w.onlyAddresses()
	}
	return w
}

func (r ring) bisect(hash uint64) int {
	for low, high := 0, len(r); ; {
		switch m := (low + high) / 2; {
		case r[m].value == hash, m == len(r)-1, m == 0 && r[m].value > hash:
			return m
		case r[m].value > hash:
			high = m
		case hash <= r[m+1].value:
			return m + 1
		default:
			low = m
		}
	}
}

func varnishTwin(t topology.Topology) twin {
	g := func(text string) uint64 {
		digest := sha256.Sum256([]byte(text))
		return uint64(binary.LittleEndian.Uint32(digest[28:]))
	}
	var r ring
	for i, node := range t.Nodes {
		for j := range int(t.Options.Number("points") * max(*node.Weight, 1)) {
			r = append(r, point{g(node.Name + strconv.Itoa(j)), i})
		}
	}
	return r.sorted().twin(32, func(key string) uint64 {
		if t.Options["by"] != "hash" {
			return g(key)
		}
		digest := sha256.Sum256([]byte(key + "\x00" + t.Options.Text("host") + "\x00"))
		return uint64(binary.BigEndian.Uint32(digest[:4]))
	}, func(hash uint64) int { return r.firstUp(t, r.bisect(hash), len(r)) })
}

func grpcTwin(t topology.Topology) twin {
	var names []string
	total, lightest := 0.0, math.Inf(1)
	for _, node := range t.Nodes {
		names, total, lightest = append(names, node.Name), total+*node.Weight, min(lightest, *node.Weight)
	}
	m := lightest / total
	scale := min(math.Ceil(m*min(t.Options.Number("min_ring_size"), 4096))/m, min(t.Options.Number("max_ring_size"), 4096))
	var r ring
	target := 0.0
	for _, name := range slices.Sorted(slices.Values(names)) {
		i := slices.Index(names, name)
		target += float64(scale * (*t.Nodes[i].Weight / total))
		for j := 0; float64(len(r)) < target; j++ {
			r = append(r, point{xxhash.Sum64String(fmt.Sprint(name, "_", j)), i})
		}
	}
	return r.sorted().twin(64, xxhash.Sum64String, func(hash uint64) int { return r.firstUp(t, r.successor(hash), len(r)) })
}

func guavaTwin(t topology.Topology) twin {
	return twin{owner: func(key string) int {
		s, err := strconv.ParseUint(key, 10, 64)
		if t.Options["key"] == "murmur3_128" {
			s, _ = murmur3.Sum128([]byte(key))
		} else if err != nil {
			return placement.NoOwner
		}
		for b := 0; ; {
			s = s*2862933555777941757 + 1
			r := s>>33 + 1
			candidate := math.Floor(float64(b+1) / (float64(r) / (1 << 31)))
			if r == 1<<31 || candidate >= float64(len(t.Nodes)) {
				return b
			}
			b = int(candidate)
		}
	}}
}
