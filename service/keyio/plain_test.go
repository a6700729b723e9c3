package keyio

import (
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/berth/service/internal/spell"
)

func TestMarksInPlainGo(t *testing.T) { checkMarks(t, findMarksGo) }

func TestMarksWithAVX2(t *testing.T) {
	if !hasAVX2 {
		t.Skip("this CPU or build has no AVX2")
	}
	checkMarks(t, findMarks)
}

func checkMarks(t *testing.T, find func([]uint32, []byte, int) int) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		text, density := make([]byte, random.IntN(300)), random.Float64()
		for i := range text {
			if text[i] = byte(random.IntN(256)); random.Float64() < density*density {
				text[i] = "\x00\x1f\"\\\x7f\xc2 !#]~\x80\xc3"[random.IntN(13)]
			}
		}
		start := random.IntN(len(text) + 1)
		var want []uint32
		for i := start; i < len(text); i++ {
			if !spell.IsPlain(text[i]) {
				want = append(want, uint32(i))
			}
		}
		marks := make([]uint32, len(text)-start+markSlack)
		if got := marks[:find(marks, text, start)]; !slices.Equal(got, want) {
			t.Fatalf("%q from %d: got %v, want %v", text, start, got, want)
		}
	}
}
