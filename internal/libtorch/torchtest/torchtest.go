// Package torchtest sets libtorch up for the tests that need it, so that plain `go test ./...` works on a new machine.
package torchtest

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"testing"

	"github.com/frugal-wf/frugal/internal/libtorch/setup"
)

// Main sets libtorch up if it is missing, runs the tests and exits. Call it from TestMain.
func Main(m *testing.M) {
	log := slog.New(slog.NewTextHandler(os.Stderr, nil))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	_, err := setup.Run(ctx, setup.Options{Log: log})
	stop()
	if err != nil {
		// Not through the logger, which would fold a compiler's message into one quoted line.
		_, _ = os.Stderr.WriteString("setting up libtorch for the tests: " + err.Error() + "\n")
		os.Exit(1)
	}
	os.Exit(m.Run())
}
