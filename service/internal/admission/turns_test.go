package admission_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"example.com/berth/service/internal/admission"
	"example.com/berth/service/internal/cpu"
)

// compute has a request of some size work for so many milliseconds of a test's
// fake clock, on every core if it is large. It returns how long that took.
func compute(t *testing.T, budget *admission.Budget, size int64, steps int64) time.Duration {
	lease, start := take(t, budget, size), time.Now()
	defer lease.Release()
	var done atomic.Int64
	work := func(ctx context.Context) (err error) {
		for err == nil && done.Add(1) <= steps {
			time.Sleep(time.Millisecond)
			err = cpu.Yield(ctx)
		}
		return err
	}
	err := cpu.Run(lease.Context(), func(ctx context.Context) error {
		if size <= admission.Small {
			return work(ctx)
		}
		return cpu.Parallel(ctx, work)
	})
	if err != nil {
		t.Error(err)
	}
	return time.Since(start)
}

func TestProcessorsAreSharedByCost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		budget, cores := admission.NewBudget(1<<30), int64(cpu.Cores)
		times := make([]time.Duration, 40)
		var heavy sync.WaitGroup
		for i := range times {
			// Half are small, and turn out to be long.
			heavy.Go(func() { times[i] = compute(t, budget, int64(i%2)*5*mib, 250*cores) })
		}
		time.Sleep(2 * time.Second)
		if got := compute(t, budget, mib, 2); got > 2*time.Millisecond {
			t.Errorf("2 ms of brief work took %v", got)
		}
		if got := compute(t, budget, 5*mib, 10*cores); got > 60*time.Millisecond {
			t.Errorf("10 ms of a large request's work took %v", got)
		}
		heavy.Wait()
		// They would take 10 seconds one after another, or each of them that long side by side.
		if first, last := slices.Min(times), slices.Max(times); first > 4*time.Second || last < 9*time.Second || last > 11*time.Second {
			t.Errorf("the heavy requests took from %v to %v", first, last)
		}
	})
}

func TestACallerThatLeavesGivesUpItsPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		budget := newBudget()
		var busy sync.WaitGroup
		for range cpu.Cores {
			lease := take(t, budget, 0)
			busy.Go(func() {
				_ = cpu.Run(lease.Context(), func(context.Context) error { time.Sleep(time.Hour); return nil })
			})
		}
		synctest.Wait()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		lease := budget.Lease(ctx)
		if err := cpu.Run(lease.Context(), func(context.Context) error { return nil }); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		busy.Wait()
		if got := compute(t, budget, 0, 1); got != time.Millisecond {
			t.Errorf("afterwards, a step took %v", got)
		}
	})
}

func TestAMutexHeldAcrossTurnsStopsNobody(t *testing.T) {
	budget := newBudget()
	var mu sync.Mutex
	var requests sync.WaitGroup
	for range 3 {
		lease := take(t, budget, 5*mib)
		requests.Go(func() {
			err := cpu.Parallel(lease.Context(), func(ctx context.Context) error {
				cpu.Lock(ctx, &mu)
				defer mu.Unlock()
				time.Sleep(3 * time.Millisecond) // which uses up the turn
				return cpu.Yield(ctx)
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	requests.Wait()
}
