package render

import (
	"slices"
	"strconv"
	"time"

	"example.com/berth/api"
)

// checksumDigits is as much of a checksum as tells two apart at a glance.
const checksumDigits = 12

// Sets lays out a list of sets.
func Sets(sets []api.Set) *Page {
	t := &table{columns: []column{{"set", false}, {"active", true}, {"latest", true}, {"revision", true}, {"updated", false}, {"rollout", false}, {}}}
	for _, s := range sets {
		row := []line{{name(normal, s.Set)}, serial(s.Active), serial(s.Latest), serial(s.Revision), instant(s.Updated), rolloutCell(s.Rollout), nil}
		if s.Protected {
			row[len(row)-1] = cell("protected")
		}
		t.rows = append(t.rows, row)
	}
	return &Page{blocks: []block{{table: t}}}
}

// History lays out a set's versions and activations, newest first.
func History(set *api.Set, versions api.VersionPage, activations api.ActivationPage) *Page {
	page := new(Page)
	heading := line{name(bold, set.Set), say(normal, ": version %d is active, at revision %d", set.Active, set.Revision)}
	if set.Protected {
		heading = append(heading, say(normal, ", and protected"))
	}
	if set.Rollout != nil {
		heading = slices.Concat(heading, line{say(normal, "; rollout ")}, rolloutCell(set.Rollout))
	} else if set.Previous != 0 {
		heading = append(heading, say(normal, "; a rollback would activate version %d", set.Previous))
	}
	page.paragraph(heading)
	page.blocks = append(page.blocks,
		block{title: "Versions", table: versionTable(versions.Versions, set.Active), note: older(versions.Next)},
		block{title: "Activations", table: activationTable(activations.Activations), note: older(activations.Next)})
	return page
}

func versionTable(versions []api.VersionSummary, active int64) *table {
	t := &table{columns: []column{
		{"version", true}, {"created", false}, {"algorithm", false}, {"nodes", true}, {"checksum", false}, {"comment", false},
	}}
	for _, v := range versions {
		version := serial(v.Version)
		if v.Version == active {
			version = line{say(green, "* %d", v.Version)}
		}
		t.rows = append(t.rows, []line{
			version, instant(v.Created), cell(v.Algorithm), cell(whole(v.Nodes)),
			{say(dim, "%.*s", checksumDigits, v.Checksum)}, cell(v.Comment),
		})
	}
	return t
}

func activationTable(activations []api.Activation) *table {
	t := &table{columns: []column{{"revision", true}, {"time", false}, {"kind", false}, {"version", false}, {"rollout", false}, {"comment", false}}}
	for _, a := range activations {
		version := serial(a.Version)
		if a.From != 0 && a.From != a.Version {
			version = line{say(normal, "%d → %d", a.From, a.Version)}
		}
		t.rows = append(t.rows, []line{serial(a.Revision), instant(a.Time), cell(string(a.Kind)), version, rolloutCell(a.Rollout), cell(a.Comment)})
	}
	return t
}

func older(next int64) string {
	if next == 0 {
		return ""
	}
	return "… and older ones, which --limit 0 shows"
}

// serial writes a version or a revision as it would be typed.
func serial(n int64) line { return cell(strconv.FormatInt(n, 10)) }

func instant(t time.Time) line { return cell(t.UTC().Format(time.RFC3339)) }

// Deletion lays out what deleting a set would take away.
func Deletion(active *api.Version) *Page {
	page := new(Page)
	page.paragraph(
		line{say(bold, "Plan: "), say(red, "delete "), name(bold, active.Set), say(normal, ", with all its versions and history")},
		line{say(normal, "Version %d is active, with %s. Lookups on the set will fail.", active.Version, count(len(active.Topology.Nodes), "node"))})
	return page
}
