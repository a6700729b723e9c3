package serve

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"example.com/berth/cmd/berth/internal/exit"
)

// UntilSignal returns a context that the first SIGINT or SIGTERM ends. The second ends the process.
func UntilSignal() context.Context {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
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
