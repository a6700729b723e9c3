// Package plain is the native placement rules, written as docs/placement.md
// states them, with no thought for speed. Tests hold the engines against it, so
// it shares no code with them.
package plain

import (
	"cmp"
	"crypto/md5"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"example.com/berth/registry/topology"
)

// Locator returns a function that gives a key's owners in a normalized topology.
func Locator(t topology.Topology) func(key string) []int32 {
	var live []int32
	for i, node := range t.Nodes {
		if node.Live() {
			live = append(live, int32(i))
		}
	}
	rank := map[string]func(topology.Topology, []int32) func(string) []int32{"hrw": hrw, "ring": ring, "modulo": modulo}[t.Algorithm](t, live)
	return func(key string) []int32 {
		return replicas(t, rank(tagged(key, t.Options.Text("hash_tag"))))
	}
}

func tagged(key, tag string) string {
	if tag == "" {
		return key
	}
	_, rest, opened := strings.Cut(key, tag[:1])
	inside, _, closed := strings.Cut(rest, tag[1:])
	if opened && closed && inside != "" {
		return inside
	}
	return key
}

func replicas(t topology.Topology, ranking []int32) []int32 {
	round, above := map[int32]int{}, map[string]int{}
	for _, i := range ranking {
		round[i] = above[t.Nodes[i].Zone]
		above[t.Nodes[i].Zone]++
	}
	slices.SortStableFunc(ranking, func(a, b int32) int { return round[a] - round[b] })
	return ranking[:min(t.Replicas, len(ranking))]
}

// Score returns a node's hrw score for a key.
func Score(key, name string) uint32 {
	k := uint32(xxhash.Sum64String(key) >> 32)
	a, b := uint32(xxhash.Sum64String(name)), uint32(xxhash.Sum64String(name)>>32)|1
	s := (k ^ a) * b
	return (s ^ s>>16) * 0x9E3779B1
}

// Draw returns what a score costs at weight 1.
func Draw(score uint32) float64 {
	u := (float64(score) + 0.5) / (1 << 32)
	f, e := math.Frexp(u)
	if f < 0.7071067811865476 {
		f, e = 2*f, e-1
	}
	z := (f - 1) / (f + 1)
	q := float64(z * z)
	p := 1.0 / 11
	for _, d := range []float64{9, 7, 5, 3, 1} {
		p = float64(p*q) + 1/d
	}
	return -(float64(float64(2*z)*p) + float64(float64(e)*0.6931471805599453))
}

func hrw(t topology.Topology, live []int32) func(string) []int32 {
	return func(key string) []int32 {
		costs := make([]float64, len(t.Nodes))
		for _, i := range live {
			costs[i] = Draw(Score(key, t.Nodes[i].Name)) / t.Nodes[i].EffectiveWeight()
		}
		return slices.SortedFunc(slices.Values(live), func(a, b int32) int {
			return cmp.Or(cmp.Compare(costs[a], costs[b]), cmp.Compare(t.Nodes[a].Name, t.Nodes[b].Name))
		})
	}
}

func hash(t topology.Topology, text string) *big.Int {
	digest := md5.Sum([]byte(text))
	switch t.Options.Text("hash") {
	case "md5-int64":
		return big.NewInt(int64(binary.BigEndian.Uint64(digest[8:])))
	case "md5-uint128":
		return new(big.Int).SetBytes(digest[:])
	case "crc32":
		return big.NewInt(int64(crc32.ChecksumIEEE([]byte(text))))
	}
	return new(big.Int).SetUint64(xxhash.Sum64String(text))
}

func ring(t topology.Topology, live []int32) func(string) []int32 {
	type point struct {
		value *big.Int
		node  int32
	}
	var points []point
	for _, i := range live {
		node := t.Nodes[i]
		for j := range int(math.Floor(float64(node.EffectiveWeight()*t.Options.Number("points")) + 0.5)) {
			label := node.Name
			if j > 0 {
				label = fmt.Sprintf("%s\x00%d", node.Name, j)
			}
			points = append(points, point{hash(t, label), i})
		}
	}
	slices.SortFunc(points, func(a, b point) int {
		return cmp.Or(a.value.Cmp(b.value), cmp.Compare(t.Nodes[a.node].Name, t.Nodes[b.node].Name))
	})
	return func(key string) (ranking []int32) {
		start, _ := slices.BinarySearchFunc(points, hash(t, key), func(p point, h *big.Int) int { return p.value.Cmp(h) })
		met := make([]bool, len(t.Nodes))
		for step := range points {
			if node := points[(start+step)%len(points)].node; !met[node] {
				met[node] = true
				ranking = append(ranking, node)
			}
		}
		return ranking
	}
}

func modulo(t topology.Topology, live []int32) func(string) []int32 {
	return func(key string) []int32 {
		return []int32{live[new(big.Int).Mod(hash(t, key), big.NewInt(int64(len(live)))).Int64()]}
	}
}
