package admission_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"example.com/berth/service/internal/admission"
)

const mib = 1 << 20

// take returns a lease of n bytes.
func take(t *testing.T, budget *admission.Budget, n int64) *admission.Lease {
	t.Helper()
	lease := budget.Lease(t.Context())
	if err := lease.Take(n); err != nil {
		t.Fatalf("taking %d bytes: %v", n, err)
	}
	return &lease
}

func TestARequestWaitsBrieflyForMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		budget := admission.NewBudget(4*mib, 100*mib)
		first := take(t, budget, 100*mib)
		second, start := budget.Lease(t.Context()), time.Now()
		if err := second.Take(10 * mib); !errors.Is(err, admission.ErrBusy) || time.Since(start) != 2*time.Second {
			t.Errorf("got %v after %v, want ErrBusy after 2s", err, time.Since(start))
		}
		time.AfterFunc(time.Second, first.Release)
		if err := second.Take(10 * mib); err != nil || budget.Used() != 10*mib {
			t.Errorf("got %v with %d bytes in use", err, budget.Used())
		}
	})
}

func TestWhatCannotFitIsRefusedAtOnce(t *testing.T) {
	lease := take(t, admission.NewBudget(4*mib, 100*mib), 60*mib)
	if err := lease.Take(41 * mib); !errors.Is(err, admission.ErrTooLarge) {
		t.Errorf("got %v, want ErrTooLarge", err)
	}
	// A request that waited for its own memory would be told to try again, for ever.
	err := lease.Borrow(30*mib, func() error { return lease.Borrow(11*mib, func() error { return nil }) })
	if !errors.Is(err, admission.ErrTooLarge) {
		t.Errorf("within a loan got %v, want ErrTooLarge", err)
	}
}

func TestLargeRequestsDoNotStarveSmallOnes(t *testing.T) {
	budget := admission.NewBudget(2*mib, 100*mib)
	take(t, budget, 100*mib)
	take(t, budget, 2*mib)
	take(t, budget, 32<<10)
	if got := budget.Used(); got != 102*mib {
		t.Errorf("%d bytes are in use", got)
	}
}

func TestRequestsThatGrowLargeLeaveTheSmallPool(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		budget := admission.NewBudget(2*mib, 100*mib)
		if err := take(t, budget, 2*mib).Take(98 * mib); err != nil {
			t.Fatal(err)
		}
		next, start := take(t, budget, 2*mib), time.Now()
		if err := next.Take(10 * mib); !errors.Is(err, admission.ErrBusy) || time.Since(start) > 0 {
			t.Errorf("holding the whole small pool, it got %v after %v, want ErrBusy at once", err, time.Since(start))
		}
	})
}

func TestNewcomersLeaveRoomForHoldersToFinish(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		budget := admission.NewBudget(4*mib, 100*mib)
		holder, newcomer := take(t, budget, 50*mib), budget.Lease(t.Context())
		if err := newcomer.Take(50 * mib); !errors.Is(err, admission.ErrBusy) {
			t.Errorf("the newcomer got %v, want ErrBusy", err)
		}
		if err := holder.Take(50 * mib); err != nil {
			t.Errorf("the holder got %v", err)
		}
	})
}

func TestWaitingEndsWhenTheCallerLeaves(t *testing.T) {
	budget := admission.NewBudget(4*mib, 100*mib)
	take(t, budget, 100*mib)
	ctx, leave := context.WithCancel(t.Context())
	leave()
	lease := budget.Lease(ctx)
	if err := lease.Take(10 * mib); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestEverythingIsGivenBack(t *testing.T) {
	budget := admission.NewBudget(4*mib, 100*mib)
	lease, cleaned := take(t, budget, mib), 0
	lease.OnRelease(func() { cleaned++ })
	var during int64
	err := errors.Join(lease.Take(10*mib), lease.Borrow(20*mib, func() error {
		during = budget.Used()
		return nil
	}))
	if err != nil || during != 31*mib || budget.Used() != 11*mib {
		t.Errorf("got %v, with %d bytes in use during a loan and %d after", err, during, budget.Used())
	}
	lease.Release()
	lease.Release()
	if budget.Used() != 0 || cleaned != 1 {
		t.Errorf("%d bytes are in use, and the cleanup ran %d times", budget.Used(), cleaned)
	}
}
