package serve

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// limitMemory has the garbage collector keep the process within a size, which
// the service's budget does for what is live. Calling stop ends its goroutine.
func limitMemory(size int64) (stop func()) {
	const outsideHeap = 24 << 20 // the program's code, and the pages of its store
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), size-size/10-outsideHeap))
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(200) // The heap is small, so it is collected often; the limit still holds.
	}
	ctx, stop := context.WithCancel(context.Background())
	go releaseWhenQuiet(ctx)
	return stop
}

// releaseWhenQuiet gives memory back after a burst. Left alone, a process that
// has stopped allocating collects its garbage only every two minutes.
func releaseWhenQuiet(ctx context.Context) {
	const (
		worthwhile         = 48 << 20
		minPause, maxPause = 2 * time.Second, 15 * time.Second
	)
	samples := []metrics.Sample{
		{Name: "/gc/cycles/automatic:gc-cycles"},
		{Name: "/memory/classes/total:bytes"},
		{Name: "/memory/classes/heap/released:bytes"},
	}
	for seen, pause := uint64(0), minPause; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		start := time.Now()
		metrics.Read(samples)
		cycles, held := samples[0].Value.Uint64(), samples[1].Value.Uint64()-samples[2].Value.Uint64()
		if cycles == seen && held > worthwhile {
			debug.FreeOSMemory()
		}
		// Where the memory is all in use, this should cost a hundredth of the time.
		seen, pause = cycles, min(max(100*time.Since(start), minPause), maxPause)
	}
}
