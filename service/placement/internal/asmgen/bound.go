package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/reg"
)

// bounds writes the loops that berth-bench holds the kernels against. Each takes so
// many vectors, a multiple of 12, through some of the steps of a score, and does nothing else.
func (w width) bounds() {
	w.bound("multiplies", func(v, k VecVirtual) {
		VPMULLD(k, v, v)
		VPMULLD(k, v, v)
	})
	w.bound("scores", func(v, k VecVirtual) { VPMAXUD(w.score(v, k, k, k), k, v) })
}

func (w width) bound(name string, step func(v, k VecVirtual)) {
	TEXT(name+w.name, NOSPLIT, "func(vectors int)")
	k := w.load(every(golden))
	var chains [12]VecVirtual // enough to hide each one's latency
	for i := range chains {
		chains[i] = w.load(k)
	}
	repeat(zero(), len(chains), param("vectors"), func() {
		for _, v := range chains {
			step(v, k)
		}
	})
	leave()
}
