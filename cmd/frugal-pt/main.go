// Command frugal-pt is a Tor pluggable transport that runs a live defence against website fingerprinting.
// Tor launches it, at the client and at the bridge. docs/transport.md gives the torrc lines.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	pt "gitlab.torproject.org/tpo/anti-censorship/pluggable-transports/goptlib"
)

const transportName = "frugal"

// versionVariable is set for every transport that tor launches.
const versionVariable = "TOR_PT_MANAGED_TRANSPORT_VER"

var errNotAskedFor = fmt.Errorf("tor did not ask for the one transport of this program, which is called %s", transportName)

const usage = `frugal-pt is a pluggable transport. Tor launches it, and it takes no arguments.

In a bridge's torrc:
  ServerTransportPlugin frugal exec /path/to/frugal-pt
  ServerTransportListenAddr frugal 0.0.0.0:7000
  ServerTransportOptions frugal defense=` + defaultDefense + `   # optional
  ExtORPort auto

In a client's torrc, with the line from the bridge's pt_state/` + bridgeLineFile + `:
  UseBridges 1
  ClientTransportPlugin frugal exec /path/to/frugal-pt
  Bridge frugal ADDRESS:7000 defense=... key=...
`

func main() {
	// An argument that looks like a setting must not be ignored.
	if len(os.Args) > 1 || os.Getenv(versionVariable) == "" {
		fmt.Fprint(os.Stderr, usage)
		os.Exit(2)
	}
	// The heap is mostly buffers, which are quick to collect, so it need not double between collections.
	debug.SetGCPercent(33)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, scrubf("frugal-pt: %v", err))
		os.Exit(1)
	}
}

// run returns when tor has ended the transport, and every connection is closed.
func run(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if os.Getenv("TOR_PT_EXIT_ON_STDIN_CLOSE") == "1" {
		go func() {
			_, _ = io.Copy(io.Discard, os.Stdin)
			cancel()
		}()
	}
	if os.Getenv("TOR_PT_CLIENT_TRANSPORTS") != "" {
		return runClient(ctx)
	}
	return runBridge(ctx)
}

// enterStateDir makes the state directory the current one. A model then has the same name at both ends, and a socket's
// path stays within its limit of about 100 bytes.
func enterStateDir() (dir string, err error) {
	if dir, err = pt.MakeStateDir(); err != nil {
		return "", err
	}
	return dir, os.Chdir(dir)
}
