// Frugal trains, applies and measures website-fingerprinting defences. Run "frugal help" for its commands.
//
// Results go to standard output, as one JSON object with --json. Progress, logs and errors go to standard error.
// The exit status is 0 on success, 1 after an error and 130 after Ctrl-C or SIGTERM.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

func main() {
	os.Exit(run(interruptible(), os.Args[1:], os.Stdout, os.Stderr))
}

// interruptible returns a context that the first Ctrl-C or SIGTERM cancels. A second one kills the program.
func interruptible() context.Context {
	// timeout(1) signals the process and then its group. That is one request, and must not cut the clean-up short.
	const sameRequest = 200 * time.Millisecond
	ctx, restoreDefault := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() { time.AfterFunc(sameRequest, restoreDefault) })
	return ctx
}
