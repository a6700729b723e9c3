package main

import (
	"io"
	"math"
	"regexp"
	"runtime"
	"time"
)

// A bench is one run.
type bench struct {
	only  *regexp.Regexp // nil means every row
	docs  bool           // only the rows of docs/performance.md, as it has them
	quick bool           // suites should then keep to small inputs
	// against is another build of berth, or "".
	against string

	out     io.Writer
	printed int
}

// A row says what one line of the table is about. -rows matches its name, a space and its detail.
type row struct {
	name   string // "hrw, equal weights"
	detail string // "100 nodes, batch 1,000"
	unit   string // what a contestant's run counts: "key", "request"
	doc    bool   // docs/performance.md has the row

	// A row has at most one of these targets.
	speedup float64 // at least this many times as fast as the peer
	atMost  float64 // at most this many times the peer's time; in a figure, at most this value
}

// A contestant does a little work each time it runs, and returns how many units that was.
type contestant struct {
	name string // only a peer's is shown
	run  func() int
}

// Contestants take short turns, and each keeps its best: other work on the machine can only add
// time, and it falls on both alike.
const (
	turnTime    = 2 * time.Millisecond
	rowTime     = time.Second
	fewestTurns = 3
	mostTurns   = 60
)

func (b *bench) wants(r row) bool {
	return (r.doc || !b.docs) && (b.only == nil || b.only.MatchString(r.name+" "+r.detail))
}

// race times Berth against a peer, or alone if the peer is the zero value.
// It calls setup only if the row was chosen.
func (b *bench) race(r row, setup func() (berth, peer contestant)) {
	if !b.wants(r) {
		return
	}
	berth, peer := setup()
	runtime.GC()
	ours, theirs := timer{run: berth.run}, timer{run: peer.run}
	start := time.Now()
	for turn := 0; turn < fewestTurns || turn < mostTurns && time.Since(start) < rowTime; turn++ {
		ours.turn()
		if peer.run != nil {
			theirs.turn()
		}
		if b.quick || peer.run == nil && time.Since(start) > rowTime {
			break
		}
	}
	b.printRace(r, ours.best, peer.name, theirs.best)
}

// figure reports something other than time, such as memory, in the row's unit.
// It calls measure only if the row was chosen.
func (b *bench) figure(r row, measure func() float64) {
	if b.wants(r) {
		b.printFigure(r, measure())
	}
}

// A timer finds a contestant's least time for one unit.
type timer struct {
	run  func() int
	runs int     // that fill a turn, so that the clock is read only twice
	best float64 // nanoseconds
}

func (t *timer) turn() {
	if t.runs == 0 {
		t.runs, t.best = 1, math.Inf(1)
	}
	units, start := 0, time.Now()
	for range t.runs {
		units += t.run()
	}
	elapsed := max(1, time.Since(start))
	t.best = min(t.best, float64(elapsed)/float64(units))
	t.runs = max(t.runs, int(time.Duration(t.runs)*turnTime/elapsed))
}

// oneCore keeps this process to one core until the returned function is called.
func oneCore() (restore func()) {
	before := runtime.GOMAXPROCS(1)
	return func() { runtime.GOMAXPROCS(before) }
}
