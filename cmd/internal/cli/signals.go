package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// watchSignals returns a context that ends when the process is told to. A
// second signal then ends the process at once.
func (a *app) watchSignals() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	go func() {
		defer cancel()
		defer signal.Stop(signals)
		for <-signals == os.Interrupt {
			stop := a.onInterrupt.Swap(nil)
			if stop == nil {
				return
			}
			(*stop)()
		}
	}()
	return ctx
}

// interruptible runs do so that the first Ctrl+C ends only that, and reports
// whether it did.
func (a *app) interruptible(ctx context.Context, do func(context.Context)) (interrupted bool) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	a.onInterrupt.Store(&cancel)
	do(ctx)
	return a.onInterrupt.Swap(nil) == nil
}
