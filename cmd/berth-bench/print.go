package main

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/klauspost/cpuid/v2"

	"example.com/berth/service/placement"
)

// A line is the cells of one row. Lines appear as they are measured, so columns have fixed widths.
type line struct{ name, detail, berth, peer, peerTime, ratio, target string }

func (b *bench) printRace(r row, ours float64, peer string, theirs float64) {
	l := line{name: r.name, detail: r.detail, berth: duration(ours) + "/" + r.unit}
	if peer != "" {
		l.peer, l.peerTime, l.ratio = peer, duration(theirs), figure(theirs/ours)+"x"
	}
	if peer != "" && (r.atMost > 0 || ours > theirs) {
		l.ratio = figure(ours/theirs) + "x the time"
	}
	switch {
	case r.speedup > 0:
		l.target = verdict(figure(r.speedup)+"x", theirs/ours >= r.speedup)
	case r.atMost > 0:
		l.target = verdict("at most "+figure(r.atMost)+"x", ours/theirs <= r.atMost)
	}
	b.print(l)
}

func (b *bench) printFigure(r row, value float64) {
	l := line{name: r.name, detail: r.detail, berth: figure(value) + " " + r.unit}
	if r.atMost > 0 {
		l.target = verdict("at most "+figure(r.atMost), value <= r.atMost)
	}
	b.print(l)
}

func (b *bench) print(l line) {
	b.printed++
	if b.printed == 1 {
		fmt.Fprintf(b.out, "%s, %d cores, %s, %s/%s, %s kernels.\n\n", strings.TrimSpace(cpuid.CPU.BrandName),
			runtime.NumCPU(), runtime.Version(), runtime.GOOS, runtime.GOARCH, placement.Kernels())
		b.printLine(line{"Row", "Case", "Berth", "Against", "Its time", "Ratio", "Target"})
		if b.docs {
			fmt.Fprintln(b.out, "|---|---|--:|---|--:|--:|")
		}
	}
	b.printLine(l)
}

func (b *bench) printLine(l line) {
	if b.docs {
		fmt.Fprintf(b.out, "| %s | %s | %s | %s | %s | %s |\n", l.name, l.detail, l.berth, l.peer, l.peerTime, l.ratio)
		return
	}
	const format = "%-30s %-42s %16s  %-24s %9s %15s  %s"
	fmt.Fprintln(b.out, strings.TrimSpace(fmt.Sprintf(format, l.name, l.detail, l.berth, l.peer, l.peerTime, l.ratio, l.target)))
}

func verdict(target string, met bool) string {
	if met {
		return target + ": met"
	}
	return target + ": MISSED"
}

// figure keeps three significant digits.
func figure(x float64) string {
	return humanize.Commaf(must(strconv.ParseFloat(fmt.Sprintf("%.3g", x), 64)))
}

func duration(nanoseconds float64) string {
	for _, unit := range []string{"ns", "µs", "ms"} {
		if nanoseconds < 999.5 {
			return figure(nanoseconds) + " " + unit
		}
		nanoseconds /= 1000
	}
	return figure(nanoseconds) + " s"
}

// count writes a number with commas.
func count(n int) string { return humanize.Comma(int64(n)) }
