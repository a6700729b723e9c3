package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/berth/cmd/berth/internal/berthtest"
	"example.com/berth/registry/storetest"
)

// BenchmarkStorage times the commands on a registry of 10,000 versions of 100
// nodes, all activated, kept in one set or spread over many.
func BenchmarkStorage(b *testing.B) {
	for _, sets := range []int{1, 1000} {
		b.Run(fmt.Sprint(sets, " sets"), func(b *testing.B) {
			backup := filepath.Join(b.TempDir(), "backup")
			source := berthtest.Start(b)
			for i := range 10_000 {
				source.Apply(fmt.Sprint("set", i%sets), strings.Replace(numberedNodes(100), `"n0"`, fmt.Sprintf(`"v%d"`, i), 1))
			}
			wantOutcome(b, []string{"backup", backup, "--server", source.URL}, 0)
			source.Stop()

			b.Run("file", func(b *testing.B) {
				for b.Loop() {
					dir := b.TempDir()
					timeCommands(b, backup, "--data", dir)
					b.ReportMetric(fileMiB(b, filepath.Join(dir, "berth.db")), "MiB/store")
				}
				b.ReportMetric(fileMiB(b, backup), "MiB/backup")
			})
			b.Run("etcd", func(b *testing.B) {
				for b.Loop() {
					cluster := storetest.StartCluster(b, 3)
					timeCommands(b, backup, etcdFlags(cluster)...)
					status, err := cluster.Client().Status(b.Context(), cluster.URLs[0])
					mustDo(b, err)
					b.ReportMetric(float64(status.DbSize)/(1<<20), "MiB/store")
				}
			})
		})
	}
}

func timeCommands(b *testing.B, backup string, store ...string) {
	began := time.Now()
	lap := func(name string) {
		b.ReportMetric(time.Since(began).Seconds(), "s/"+name)
		began = time.Now()
	}
	wantOutcome(b, append([]string{"restore", backup}, store...), 0)
	lap("restore")
	wantOutcome(b, append([]string{"check"}, store...), 0)
	lap("check")
	s := berthtest.Start(b, store...)
	lap("start")
	resident, _ := s.Resident()
	b.ReportMetric(float64(resident)/(1<<20), "MiB/server")
	wantOutcome(b, []string{"backup", filepath.Join(b.TempDir(), "again"), "--server", s.URL}, 0)
	lap("backup")
	s.Stop()
}

func fileMiB(b *testing.B, path string) float64 {
	info, err := os.Stat(path)
	mustDo(b, err)
	return float64(info.Size()) / (1 << 20)
}
