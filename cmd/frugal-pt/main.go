// Command frugal-pt is a Tor pluggable transport that runs a live defence against website fingerprinting.
// Tor launches it, at the client and at the bridge. docs/transport.md gives the torrc lines.
package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/frugal-wf/frugal/internal/ptspec"
)

const transportName = "frugal"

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
	if len(os.Args) > 1 || os.Getenv(ptspec.VersionVariable) == "" {
		fmt.Fprint(os.Stderr, usage)
		os.Exit(2)
	}
	// The heap is mostly buffers, which are quick to collect, so it need not double between collections.
	debug.SetGCPercent(33)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, ptspec.NewTor(os.Stdout))
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "frugal-pt:", scrub(err.Error()))
		os.Exit(1)
	}
}

// role is the client or the bridge, once it listens.
type role interface {
	// serve returns when ctx has ended and every connection is closed.
	serve(ctx context.Context)
	// contact returns where it listens, and the arguments that a bridge's clients need.
	contact() (net.Addr, ptspec.Args)
}

func run(ctx context.Context, tor *ptspec.Tor) error {
	env, err := tor.Setup(transportName, os.Getenv)
	if err != nil {
		return err
	}
	if !env.Wanted {
		tor.Done(env)
		return fmt.Errorf("tor did not ask for the one transport of this program, which is called %s", transportName)
	}
	r, err := start(env, logger{tor})
	if err != nil {
		tor.Failed(env, transportName, err)
		tor.Done(env)
		return err
	}
	address, args := r.contact()
	tor.Listening(env, transportName, address, args)
	tor.Done(env)

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if env.ExitOnStdinClose {
		go func() {
			_, _ = io.Copy(io.Discard, os.Stdin)
			cancel()
		}()
	}
	r.serve(ctx)
	return nil
}

func start(env ptspec.Env, log logger) (role, error) {
	if err := os.MkdirAll(env.StateDir, 0o700); err != nil {
		return nil, err
	}
	// A model then has the same name at both ends, and a socket's path stays within its limit of about 100 bytes.
	if err := os.Chdir(env.StateDir); err != nil {
		return nil, err
	}
	if env.IsClient {
		return newClient(env, log)
	}
	return newBridge(env, log)
}
