package foreign_test

import (
	"fmt"
	"strings"
	"testing"

	"example.com/berth/registry/topology"
	"example.com/berth/service/nodefile"
	"example.com/berth/service/placement"
	"example.com/berth/service/preview"
)

// From every state of four servers to every other, marks must give what
// "disabled" in the file gives, and be refused just when they would not.
func TestMarksThatSwitchBackupsAreRefused(t *testing.T) {
	const states = 15 // by a bit for each server that is down, short of all
	for _, settings := range []string{"", "option allbackups", "hash-type consistent", "hash-type consistent\noption allbackups"} {
		var files [states]topology.Topology
		var sums [states]string
		for state := range files {
			lines := []string{"backend b", "balance uri", settings}
			for i, server := range []string{"a a", "b b", "c c backup weight 2", "d d backup weight 5"} {
				lines = append(lines, "server "+server+strings.Repeat(" disabled", state>>i&1))
			}
			var err error
			if files[state], err = read(nodefile.Source{Name: "conf"}, strings.Join(lines, "\n")); err != nil {
				t.Fatal(err)
			}
			sums[state] = owners(t, files[state])
		}
		for pair := range states * states {
			from, to := pair/states, pair%states
			marks := files[to].DownMarks()
			marked := files[from].WithDown(func(n topology.Node) bool { return marks[n.Name] })
			_, err := placement.Compile(marked)
			for i := range marked.Nodes {
				marked.Nodes[i].Labels = nil
			}
			if right := owners(t, marked) == sums[to]; right != (err == nil) || !right && !strings.Contains(err.Error(), "backup server") {
				t.Errorf("%q, from %04b to %04b: right is %t, and the error %v", settings, from, to, right, err)
			}
		}
	}
}

// owners returns those of some keys, or "" if no node is live.
func owners(t *testing.T, of topology.Topology) string {
	t.Helper()
	lookup, err := placement.Compile(of)
	if err != nil {
		return ""
	}
	var names []string
	for key := range 200 {
		names = append(names, lookup.Nodes(fmt.Sprint("/", key))...)
	}
	return strings.Join(names, "")
}

func TestLossesThatSwitchBackupsAreRefused(t *testing.T) {
	for lines, refused := range map[string]bool{"server c c backup": true, "server b b\nserver c c backup": false} {
		file, err := read(nodefile.Source{Name: "conf"}, backend(lines))
		if err != nil {
			t.Fatal(err)
		}
		lookup, err := placement.Compile(file)
		if err != nil {
			t.Fatal(err)
		}
		_, excluding := lookup.With(0, []string{"a"})
		_, trying := preview.TryOutages(t.Context(), lookup, preview.ByNode)
		for _, err := range []error{excluding, trying} {
			if (err != nil) != refused || refused && !strings.Contains(err.Error(), `backup server "c" would take over`) {
				t.Errorf("%s: got %v, want a refusal: %t", lines, err, refused)
			}
		}
	}
}
