package storetest

import (
	"fmt"
	"testing"
	"time"

	"example.com/berth/registry"
	"example.com/berth/registry/kv"
)

// BenchmarkPut stores and activates versions of 100 nodes, by turns in a new set
// on one empty store and in a set that has 10,000 versions on another.
func BenchmarkPut(b *testing.B, young, old kv.Store) {
	names := make([]string, 100)
	for i := range names {
		names[i] = fmt.Sprintf("cache-%d.test:11211", i)
	}
	fresh, aged := open(b, young), open(b, old)
	count := 0
	next := func(r *registry.Registry) time.Duration {
		count++
		names[0] = fmt.Sprint(count)
		d, began := active(draft(names...)), time.Now()
		must(r.Put(b.Context(), "cache", d, none))(b)
		return time.Since(began)
	}
	for range 10_000 {
		next(aged)
	}
	var first, later time.Duration
	for b.Loop() {
		first += next(fresh)
		later += next(aged)
	}
	b.ReportMetric(first.Seconds()*1000/float64(b.N), "ms/first")
	b.ReportMetric(later.Seconds()*1000/float64(b.N), "ms/10000th")
	b.ReportMetric(float64(later)/float64(first), "ratio")
}
