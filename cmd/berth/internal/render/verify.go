package render

import (
	"strconv"
	"strings"

	"example.com/berth/cmd/berth/internal/verify"
	"example.com/berth/service/preview"
)

// Verification lays out how well a model agrees with what was observed.
func Verification(label string, r verify.Report) *Page {
	page := new(Page)
	checked := r.Right + r.Wrong
	lines := []line{{
		name(bold, label), say(normal, " gets "),
		say(bold, "%s of %s right", whole(r.Right), count(checked, "pair")), say(normal, " (%s)", preview.Percent(float64(r.Right)/float64(max(checked, 1)))),
	}}
	for _, aside := range []struct {
		count int64
		what  string
	}{
		{r.UnknownNode, "Wrong because the node is not in the model"},
		{r.NoFixedOwner, "Left out because the key has no fixed owner"},
		{r.NotObserved, "Left out because no node was observed"},
	} {
		if aside.count > 0 {
			lines = append(lines, line{say(normal, "%s: %s", aside.what, whole(aside.count))})
		}
	}
	page.paragraph(lines...)
	page.hashing(r.Hashing)
	if len(r.Examples) == 0 {
		return page
	}
	b := block{title: "Wrong", table: &table{columns: []column{{"line", true}, {"observed", false}, {"predicted", false}, {"key", false}}}}
	for _, e := range r.Examples {
		predicted := line{name(green, e.Predicted[0])}
		for _, node := range e.Predicted[1:] {
			predicted = append(predicted, say(normal, ", "), name(green, node))
		}
		if e.Key == "" || e.Key != strings.TrimSpace(e.Key) {
			e.Key = strconv.Quote(e.Key) // The spaces may be why it is wrong.
		}
		b.table.rows = append(b.table.rows, []line{cell(strconv.Itoa(e.Line)), {name(red, e.Observed)}, predicted, {name(normal, e.Key)}})
	}
	if more := r.Wrong - int64(len(r.Examples)); more > 0 {
		b.note = "… and " + count(more, "more pair")
	}
	page.blocks = append(page.blocks, b)
	for _, fit := range r.Fits {
		page.paragraph(line{say(green, "Fits: "), name(normal, fit.Change), say(dim, " (right on all %s tried)", count(fit.Pairs, "pair"))})
	}
	return page
}
