package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"path/filepath"

	"github.com/frugal-wf/frugal/internal/atomicfile"
	"github.com/frugal-wf/frugal/internal/ptspec"
	"github.com/frugal-wf/frugal/transport"
)

// The bridge's files, in the state directory.
const (
	keyFile        = "frugal_key.json"
	bridgeLineFile = "frugal_bridgeline.txt"
)

type bridge struct {
	transport.Bridge
	env      ptspec.Env
	log      logger
	listener net.Listener
	args     ptspec.Args
}

func newBridge(env ptspec.Env, log logger) (*bridge, error) {
	if err := env.Options.Only(defenseArg); err != nil {
		return nil, fmt.Errorf("ServerTransportOptions: %w", err)
	}
	defense, spec, err := openDefense(env.Options, log)
	if err != nil {
		return nil, fmt.Errorf("ServerTransportOptions: %w", err)
	}
	key, err := transport.LoadOrCreateKey(keyFile)
	if err != nil {
		return nil, err
	}
	address := ":0"
	if env.Bind.IsValid() {
		address = env.Bind.String()
	}
	listener, err := listenTCP(address)
	if err != nil {
		return nil, err
	}
	// The line names even the default, which a later version may change.
	b := &bridge{transport.Bridge{Key: key, Defense: defense}, env, log, listener, ptspec.Args{keyArg: key.Public().String(), defenseArg: spec}}
	if err := atomicfile.Write(bridgeLineFile, true, b.writeLine); err != nil {
		listener.Close()
		return nil, err
	}
	log.printf(ptspec.Notice, "running %s; the line for clients is in %s", spec, filepath.Join(env.StateDir, bridgeLineFile))
	return b, nil
}

func (b *bridge) writeLine(w io.Writer) error {
	bound := b.listener.Addr().(*net.TCPAddr)
	address, advice := bound.String(), ""
	if bound.IP.IsUnspecified() {
		address, advice = fmt.Sprintf("ADDRESS:%d", bound.Port), "# Put this bridge's public IP address in place of ADDRESS.\n"
	}
	_, err := fmt.Fprintf(w, "# For a client's torrc. This file is written again at each start.\n%sBridge %s %s %s\n", advice, transportName, address, b.args)
	return err
}

func (b *bridge) contact() (net.Addr, ptspec.Args) { return b.listener.Addr(), b.args }

func (b *bridge) serve(ctx context.Context) { acceptAll(ctx, b.listener, b.log, b.handle) }

// handle logs what a client causes below tor's usual level, so that no client can fill the log.
func (b *bridge) handle(ctx context.Context, link net.Conn) {
	conn, err := b.Accept(ctx, link)
	if err != nil {
		b.log.printf(ptspec.Info, "a client was turned away: %v", err)
		return
	}
	tor, err := b.env.DialOR(ctx, transportName, link.RemoteAddr())
	if err != nil {
		conn.Abort()
		b.log.printf(ptspec.Warning, "cannot reach tor: %v", err)
		return
	}
	if err := relay(ctx, tor, conn); err != nil {
		b.log.printf(ptspec.Info, "a client's connection ended: %v", err)
	}
}
