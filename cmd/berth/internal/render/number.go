package render

import (
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// noise is a share too small to be anything but rounding in a sum.
const noise = 1e-12

// Percent writes a share to three figures. Only none is "0%" and only all is
// "100%".
func Percent(share float64) string {
	percent := 100 * share
	switch {
	case share < noise:
		return "0%"
	case share > 1-noise:
		return "100%"
	case percent > 99.9:
		return ">99.9%"
	case percent < 0.0001:
		return "<0.0001%"
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(percent, 'e', 2, 64), 64)
	decimals := min(4, 2-int(math.Floor(math.Log10(rounded))))
	return strconv.FormatFloat(percent, 'f', decimals, 64) + "%"
}

// count writes a number with its noun, as in "1 node" and "1,000 nodes".
func count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return whole(n) + " " + noun
}

func whole[N int | int64](n N) string { return humanize.Comma(int64(n)) }

func size(bytes int64) string { return humanize.IBytes(uint64(bytes)) }

func number(f float64) string { return strconv.FormatFloat(f, 'f', -1, 64) }

// bar draws part of a whole in up to width cells, to an eighth of a cell. Any
// part above nothing shows.
func bar(part, total float64, width int) string {
	if part < noise {
		return ""
	}
	eighths := max(1, int(math.Round(min(1, part/total)*float64(8*width))))
	return strings.Repeat("█", eighths/8) + []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
}
