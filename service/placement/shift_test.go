package placement_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cespare/xxhash/v2"

	"example.com/berth/registry/topology"
	"example.com/berth/service/placement"
)

func shiftSide(t *testing.T, top topology.Topology, first, count int) *placement.Lookup {
	for i := range count {
		top.Nodes = append(top.Nodes, topology.Node{Name: fmt.Sprint("n", first+i)})
	}
	lookup, err := placement.Compile(top)
	if err != nil {
		t.Fatal(err)
	}
	return lookup
}

func TestPositionsAreFrozen(t *testing.T) {
	plain := shiftSide(t, topology.Topology{}, 0, 2)
	tagged := shiftSide(t, topology.Topology{Options: topology.Options{"hash_tag": "{}"}}, 0, 2)
	for _, sides := range [][2]*placement.Lookup{{plain, tagged}, {tagged, plain}} {
		shift, err := placement.NewShift(sides[0], sides[1], 0)
		if got := shift.Position("{user:42}:cart"); err != nil || got != float64(0xdc1fea7d)/(1<<32) {
			t.Errorf("got %v, %v", got, err)
		}
	}
	if _, err := placement.NewShift(tagged, shiftSide(t, topology.Topology{Options: topology.Options{"hash_tag": "[]"}}, 0, 2), 0); err == nil {
		t.Error("two hash tags were taken")
	}
}

func TestAShiftAgreesWithAskingEachSide(t *testing.T) {
	keys := make([]string, 700)
	for i := range keys {
		keys[i] = fmt.Sprint("key:", i)
	}
	for seed := range uint64(12) {
		r := rand.New(rand.NewPCG(seed, 1))
		size := []int{5, 5, 90}[seed%3]
		from := shiftSide(t, topology.Topology{Replicas: size - 1 - r.IntN(4)}, 0, size)
		to := shiftSide(t, topology.Topology{Algorithm: "ring", Replicas: size - 1 - r.IntN(4)}, 2, size+1)
		shift, err := placement.NewShift(from, to, []float64{0, 1, r.Float64(), r.Float64()}[seed%4])
		if err != nil {
			t.Fatal(err)
		}
		reads := shift.Reads()
		if seed%2 == 1 {
			only := []string{"n0", fmt.Sprint("n", size+2)}
			if reads, err = reads.With(0, only); err != nil {
				t.Fatal(err)
			}
			from, _ = from.With(0, only[:1])
			to, _ = to.With(0, only[1:])
			shift, _ = shift.With(0, only)
		}
		owners, shifted := make([]int32, len(keys)*reads.Width()), make([]bool, len(keys))
		reads.Locate(owners, keys)
		shift.Shifted(shifted, keys)
		for i, key := range keys {
			own, other := from, to
			if float64(xxhash.Sum64String(key)>>32)/(1<<32) < shift.Progress {
				own, other = to, from
			}
			want := own.Nodes(key)
			wantAlso := slices.DeleteFunc(other.Nodes(key), func(name string) bool { return slices.Contains(want, name) })
			first, second := make([]int32, own.Width()), make([]int32, other.Width())
			own.Locate(first, keys[i:i+1])
			other.Locate(second, keys[i:i+1])
			got, also := reads.Names(owners[i*reads.Width():][:reads.Width()]), other.Names(shift.Also(nil, first, second, shifted[i]))
			if !slices.Equal(got, want) || reads.Topology().Nodes[reads.Owner(key)].Name != want[0] || !slices.Equal(also, wantAlso) {
				t.Fatalf("seed %d, %s: %v and also %v; want %v and %v", seed, key, got, also, want, wantAlso)
			}
		}
	}
}
