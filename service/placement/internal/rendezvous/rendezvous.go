// Package rendezvous is the engine of hrw: every live node draws a cost for a
// key, and the cheapest nodes own it.
package rendezvous

import (
	"cmp"
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"

	"example.com/berth/registry/topology"
	"example.com/berth/service/placement/internal/engine"
	"example.com/berth/service/placement/internal/keyhash"
	"example.com/berth/service/placement/internal/spread"
)

type table struct {
	hasher keyhash.Hasher
	plan   *spread.Plan
	nodes  []racer // the live ones, by name
}

type racer struct {
	index        int32
	a, b         uint32
	weight, cost float64
}

// New returns the hrw engine for a checked topology.
func New(t topology.Topology) engine.Engine {
	e := &table{hasher: keyhash.XXH64.WithTag(t.Options.Text(engine.HashTag.Name)), plan: spread.NewPlan(t)}
	for _, i := range engine.ByName(t, engine.Live(t)) {
		hash := xxhash.Sum64String(t.Nodes[i].Name)
		e.nodes = append(e.nodes, racer{index: i, a: uint32(hash), b: uint32(hash>>32) | 1, weight: t.Nodes[i].EffectiveWeight()})
	}
	return e
}

func (e *table) Locate(owners []int32, keys []string) {
	picker := e.plan.NewPicker()
	ranking := make([]racer, len(e.nodes))
	for i, key := range keys {
		k := uint32(e.hasher.Sum(key) >> 32)
		for j, node := range e.nodes {
			s := (k ^ node.a) * node.b
			node.cost = draw((s^s>>16)*0x9E3779B1) / node.weight
			ranking[j] = node
		}
		slices.SortStableFunc(ranking, func(a, b racer) int { return cmp.Compare(a.cost, b.cost) })
		picker.Start(owners[i*e.plan.Width:][:e.plan.Width])
		for j := 0; !picker.Offer(ranking[j].index); {
			j++
		}
	}
}

func (e *table) Owner(key string) int32 {
	owners := make([]int32, e.plan.Width)
	e.Locate(owners, []string{key})
	return owners[0]
}

func (e *table) Size() int64 { return int64(len(e.nodes)) * 64 }

// draw returns -ln((score + 0.5) / 2^32), the same bits on every CPU.
func draw(score uint32) float64 {
	f, e := math.Frexp((float64(score) + 0.5) / (1 << 32))
	if f < 0.7071067811865476 {
		f, e = 2*f, e-1
	}
	z := (f - 1) / (f + 1)
	q := float64(z * z)
	p := 1.0 / 11
	for _, term := range [...]float64{1.0 / 9, 1.0 / 7, 1.0 / 5, 1.0 / 3, 1} {
		p = float64(p*q) + term
	}
	return -(float64(float64(2*z)*p) + float64(float64(e)*0.6931471805599453))
}
