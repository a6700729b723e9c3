package render

import (
	"cmp"
	"fmt"
	"math"

	"example.com/berth/registry/topology"
	"example.com/berth/service/preview"
)

// Balance lays out how evenly a topology spreads keys. Of many nodes it shows
// those furthest from their weight's share, unless all are asked for.
func Balance(label string, t topology.Topology, b preview.Balance, all bool) *Page {
	page := new(Page)
	page.paragraph(line{say(bold, "Balance: "), name(bold, label)}, algorithm(t, nil), method(b.Method, b.Margin))
	page.balanceTable("Nodes", "node", b.Nodes, t.Replicas > 1, all)
	if len(b.Zones) > 0 {
		page.balanceTable("Zones", "zone", b.Zones, t.Replicas > 1, all)
	}
	page.warnings(b.Warnings)
	return page
}

func (p *Page) balanceTable(title, noun string, shares []preview.Share, replicated, all bool) {
	shown, rest := shares, []preview.Share(nil)
	if !all && len(shares) > shortShares {
		rest = sorted(shares, func(a, b preview.Share) int { return cmp.Compare(coarse(math.Abs(skew(b))), coarse(math.Abs(skew(a)))) })
		shown = sorted(rest[:shortShares-1], func(a, b preview.Share) int { return cmp.Compare(coarse(skew(b)), coarse(skew(a))) })
		rest = rest[len(shown):]
	}
	t := &table{columns: []column{{noun, false}, {"weight", true}, {"keys", true}}}
	if replicated {
		t.columns = append(t.columns, column{"copies", true})
	}
	t.columns = append(t.columns, column{}, column{"off by", true})
	largest := 0.0
	for _, s := range shown {
		largest = max(largest, s.Copies)
	}
	for _, s := range shown {
		row := []line{{name(normal, s.Name)}, cell(preview.Percent(s.Weight)), cell(preview.Percent(s.Keys))}
		if replicated {
			row = append(row, cell(preview.Percent(s.Copies)))
		}
		t.rows = append(t.rows, append(row, line{say(cyan, "%s", bar(s.Copies, largest, 2*barWidth))}, cell(signed(skew(s)))))
	}
	b := block{title: title + ": " + whole(len(shares)), table: t}
	if len(rest) > 0 {
		b.note = fmt.Sprintf("… and %s, none off by over %.1f%%", count(len(rest), "more "+noun), 100*math.Abs(skew(rest[0])))
	}
	p.blocks = append(p.blocks, b)
}

// skew is how far a share of copies is from the share of weight, as a part of that.
func skew(s preview.Share) float64 {
	if s.Weight == 0 {
		return 0
	}
	return s.Copies/s.Weight - 1
}

func signed(ratio float64) string {
	if math.Abs(ratio) < 0.0005 {
		return "0%"
	}
	return fmt.Sprintf("%+.1f%%", 100*ratio)
}
