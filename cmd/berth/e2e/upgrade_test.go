package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"example.com/berth/api"
	"example.com/berth/cmd/berth/internal/berthtest"
	"example.com/berth/migrations"
	"example.com/berth/service/servicetest"
)

// TestUpgradeFromEveryFormat opens what earlier releases wrote. Each directory
// has a data file, a backup of it, and the replies that its server gave to GET
// requests: history, topologies, and owners under every algorithm.
//
// These files never change. If this test fails, the code is wrong.
func TestUpgradeFromEveryFormat(t *testing.T) {
	t.Parallel()
	for format := 1; format <= migrations.Latest; format++ {
		fixture := fmt.Sprint("testdata/format-", format)
		var answers map[string]any
		mustDo(t, json.Unmarshal([]byte(readPage(t, fixture+"/answers.json")), &answers))

		t.Run(fmt.Sprint("data file ", format), func(t *testing.T) {
			file, err := os.ReadFile(fixture + "/berth.db")
			mustDo(t, err)
			proveUpgrade(t, dataDirWith(t, file), answers, func(string) bool { return true })
		})
		t.Run(fmt.Sprint("backup ", format), func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), "data")
			wantOutcome(t, []string{"restore", fixture + "/berth.backup", "--data", dir}, 0)
			noRevisions := func(path string) bool { return path != "/sets" && !strings.HasSuffix(path, "/activations") }
			proveUpgrade(t, dir, answers, noRevisions)
		})
	}
}

func proveUpgrade(t *testing.T, dir string, answers map[string]any, applies func(path string) bool) {
	s := berthtest.Start(t, "--data", dir)
	for path, want := range answers {
		if got := servicetest.Decode[any](s.Get(path)); applies(path) && !showsPartOf(want, got) {
			t.Errorf("%s:\n got %v\nwant %v", path, got, want)
		}
	}

	// Writing goes on from where the old release stopped.
	before := servicetest.Decode[api.Set](s.Get("/sets/cache"))
	latest, err := json.Marshal(servicetest.Decode[api.Version](s.Get(fmt.Sprint("/sets/cache/versions/", before.Latest))).Topology)
	mustDo(t, err)
	if again := s.Store("cache", string(latest)); again.Version != before.Latest {
		t.Errorf("the latest topology was stored again, as version %d", again.Version)
	}
	if after := servicetest.Decode[api.Set](s.Do(http.MethodPut, "/sets/cache/active", `{"rollback": true}`)); after.Active != before.Previous {
		t.Errorf("%+v rolled back to %+v", before, after)
	}
	// The set "gone" was deleted with the same latest number.
	if deleted := before.Latest; s.Store("gone", numberedNodes(1)).Version <= deleted {
		t.Errorf("the deleted set's version number %d was used again", deleted)
	}
	s.Stop()
	wantOutcome(t, []string{"check", "--data", dir}, 0, "is sound")
}
