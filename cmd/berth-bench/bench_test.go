package main

import (
	"regexp"
	"strings"
	"testing"
)

func TestEveryRowRuns(t *testing.T) {
	var out strings.Builder
	if err := (&bench{quick: true}).run(&out); err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(strings.TrimSpace(out.String()), "\n")[3:] // after the machine and the heading
	measured := regexp.MustCompile(` [0-9][0-9.,]* (\S*s/\w+|MiB|bodies|B/point|a batch)`)
	for _, line := range lines {
		if !measured.MatchString(line) || strings.Contains(line, "Inf") || strings.Contains(line, "NaN") {
			t.Errorf("not a measured row: %s", line)
		}
	}
}

func TestRowsCanBeChosen(t *testing.T) {
	var out strings.Builder
	b := bench{quick: true, only: regexp.MustCompile("^hrw, equal.* batch 100$")}
	if err := b.run(&out); err != nil || b.printed != 1 {
		t.Errorf("got %v and\n%swant one row", err, out.String())
	}
	if err := (&bench{only: regexp.MustCompile("no such row")}).run(&out); err == nil {
		t.Error("choosing no row was not an error")
	}
}

func TestRatiosAndVerdicts(t *testing.T) {
	for _, c := range []struct {
		row          row
		ours, theirs float64
		want         string
	}{
		{row{speedup: 12}, 10, 12_345, "10 ns/key peer 12.3 µs 1,230x 12x: met"},
		{row{speedup: 12}, 999.7, 3100, "1 µs/key peer 3.1 µs 3.1x 12x: MISSED"},
		{row{atMost: 4}, 3e6, 2e6, "3 ms/key peer 2 ms 1.5x the time at most 4x: met"},
		{row{atMost: 4}, 5e9, 1e9, "5 s/key peer 1 s 5x the time at most 4x: MISSED"},
	} {
		var out strings.Builder
		c.row.unit = "key"
		(&bench{out: &out}).printRace(c.row, c.ours, "peer", c.theirs)
		if !strings.HasSuffix(strings.Join(strings.Fields(out.String()), " "), c.want) {
			t.Errorf("got\n%swant it to end in\n%s", out.String(), c.want)
		}
	}
}
