package serve

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"example.com/berth/cmd/berth/internal/exit"
)

// UntilSignal returns a context that the first SIGINT, SIGTERM or SIGHUP ends.
// The second ends the process.
func UntilSignal() context.Context {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, stop)
	return ctx
}

// ExitAfterGrace gives an interrupted command a moment to clean up and say so,
// and then ends one that cannot notice the signal, as when it writes to a pipe
// that no one reads. It prints nothing, since that too could block.
func ExitAfterGrace() {
	time.Sleep(3 * time.Second)
	os.Exit(exit.Failed)
}
