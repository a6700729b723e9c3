package render

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/berth/registry/topology"
	"example.com/berth/service/placement"
	"example.com/berth/service/preview"
	"example.com/berth/service/scenario"
)

var verdicts = map[preview.Verdict]span{
	preview.Even:    say(green, "Even."),
	preview.Uneven:  say(red, "Uneven."),
	preview.Unclear: say(yellow, "Too few keys to tell."),
}

// Balance lays out how evenly a topology spreads keys, the most loaded first.
// The fit may be nil.
func Balance(label string, t topology.Topology, b preview.Balance, fit *scenario.Fit, all bool) *Page {
	page := new(Page)
	verdict := line{verdicts[b.Verdict], say(normal, " Every node holds just its share.")}
	if b.Fullest.Load > 1.0005 {
		verdict = append(line{verdicts[b.Verdict], say(normal, " The most loaded node is ")}, fullest(b.Fullest, b.Fullest.Load, "share")...)
	}
	page.paragraph(line{say(bold, "Balance: "), name(bold, label)}, verdict)
	page.fit(fit, all)
	page.balanceTable("Nodes", "node", b.Nodes, t.Replicas > 1, all)
	if len(b.Zones) > 0 {
		page.balanceTable("Zones", "zone", b.Zones, t.Replicas > 1, all)
	}
	page.paragraph(algorithm(t, nil), counted(b.Method, b.Margin, b.Keys))
	page.hashing(placement.HashingOf(t))
	page.warnings(b.Warnings)
	return page
}

func fullest(f preview.Fullest, times float64, share string) line {
	text := fmt.Sprintf(", with %s times its %s", load(times), share)
	if f.Bytes > 0 {
		text += " (" + size(f.Bytes) + ")"
	}
	return line{name(bold, f.Name), say(normal, "%s.", text)}
}

func load(load float64) string { return fmt.Sprintf("%.2f", load) }

// counted says how figures were found, with keys or without.
func counted(m preview.Method, margin float64, keys *preview.KeyCount) line {
	switch {
	case keys == nil:
		return method(m, margin)
	case keys.BytesTotal > 0:
		return line{say(dim, "Method: counted over %s; one copy of each is %s", count(keys.Total, "key"), size(keys.BytesTotal))}
	}
	return line{say(dim, "Method: counted over %s", count(keys.Total, "key"))}
}

// balanceTable shows of many shares the most and the least loaded, unless all are asked for.
func (p *Page) balanceTable(title, noun string, shares []preview.Share, replicated, all bool) {
	const leastLoaded = 4
	b := block{title: title + ": " + whole(len(shares))}
	shares = sorted(shares, func(a, b preview.Share) int { return cmp.Compare(coarse(b.Load), coarse(a.Load)) })
	if !all && len(shares) > shortShares {
		rest := shares[shortShares-1-leastLoaded : len(shares)-leastLoaded]
		b.note = fmt.Sprintf("… and %s before the last %d, with loads from %s to %s",
			count(len(rest), "more "+noun), leastLoaded, load(rest[0].Load), load(rest[len(rest)-1].Load))
		shares = slices.Delete(shares, shortShares-1-leastLoaded, len(shares)-leastLoaded)
	}
	b.table = &table{columns: []column{{noun, false}, {"load", true}, {}, {"weight", true}, {"keys", true}, {"copies", true}, {"bytes", true}}}
	sized := slices.ContainsFunc(shares, func(s preview.Share) bool { return s.Bytes > 0 })
	for _, s := range shares {
		row := []line{
			{name(normal, s.Name)}, cell(load(s.Load)), {say(cyan, "%s", bar(s.Load, shares[0].Load, 2*barWidth))},
			cell(preview.Percent(s.Weight)), cell(preview.Percent(s.Keys)), nil, nil,
		}
		if replicated {
			row[5] = cell(preview.Percent(s.Copies))
		}
		if sized {
			row[6] = cell(size(s.Bytes))
		}
		b.table.rows = append(b.table.rows, row)
	}
	p.blocks = append(p.blocks, b)
}

// Outages lays out what each loss would do, the worst first. The fit may be nil.
func Outages(label string, t topology.Topology, r preview.OutageReport, fit *scenario.Fit, all bool) *Page {
	page, worst := new(Page), r.Outages[0]
	verdict := line{say(normal, "The worst is the loss of "), name(bold, worst.Lost), say(red, ", which leaves no node.")}
	if worst.Fullest != nil {
		verdict = slices.Concat(verdict[:2], line{say(normal, ". The fullest node is then ")}, fullest(*worst.Fullest, worst.Growth, "usual share"))
	}
	page.paragraph(line{say(bold, "Outages: "), name(bold, label)}, verdict)
	page.fit(fit, all)

	shown, note := firstFew(r.Outages, all, "more outage")
	b := block{title: fmt.Sprintf("Losing one %s", r.By), note: note, table: &table{columns: []column{
		{"lost", false}, {"keys moved", true}, {"no owner kept", true}, {"fullest", false}, {"growth", true}, {"load", true}, {"bytes", true},
	}}}
	for _, o := range shown {
		row := []line{{name(normal, o.Lost)}, cell(preview.Percent(o.Moved)), cell(preview.Percent(o.NoOwnerKept)), nil, nil, nil, nil}
		if o.Fullest != nil {
			row[3], row[4], row[5] = line{name(normal, o.Fullest.Name)}, cell(load(o.Growth)), cell(load(o.Fullest.Load))
			if o.Fullest.Bytes > 0 {
				row[6] = cell(size(o.Fullest.Bytes))
			}
		}
		b.table.rows = append(b.table.rows, row)
	}
	page.blocks = append(page.blocks, b)
	page.paragraph(algorithm(t, nil), counted(r.Method, 0, r.Keys))
	page.hashing(placement.HashingOf(t))
	page.warnings(r.Warnings)
	return page
}

// firstFew cuts a list that has the worst first, unless all are asked for.
func firstFew[T any](items []T, all bool, noun string) (shown []T, note string) {
	if all || len(items) <= shortNodes {
		return items, ""
	}
	return items[:shortNodes-1], "… and " + count(len(items)-shortNodes+1, noun) + ", none worse"
}

// fit shows how full the nodes get, if they are held to a capacity.
func (p *Page) fit(fit *scenario.Fit, all bool) {
	if fit == nil {
		return
	}
	title := fmt.Sprintf("Fits in %s for each unit of weight", size(int64(fit.PerWeight)))
	if !fit.Fits {
		title = "Does not fit" + title[len("Fits"):]
	}
	if fit.Peak {
		title += ", with the copies of both sides"
	}
	shown, note := firstFew(fit.Nodes, all, "more node")
	b := block{title: title, note: note, table: &table{columns: []column{{"without", false}, {"node", false}, {"holds", true}, {"full", true}, {}}}}
	for _, f := range shown {
		colour := cyan
		if f.Full > 1 {
			colour = red
		}
		b.table.rows = append(b.table.rows, []line{
			{name(normal, f.Lost)}, {name(normal, f.Name)}, cell(size(f.Bytes)), cell(preview.Percent(f.Full)), {say(colour, "%s", bar(f.Full, 1, 2*barWidth))},
		})
	}
	p.blocks = append(p.blocks, b)
}
