package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"

	pt "gitlab.torproject.org/tpo/anti-censorship/pluggable-transports/goptlib"

	"github.com/frugal-wf/frugal/internal/atomicfile"
	"github.com/frugal-wf/frugal/transport"
)

// The bridge's files, in the state directory.
const (
	keyFile        = "frugal_key.json"
	bridgeLineFile = "frugal_bridgeline.txt"
)

type bridge struct {
	transport.Bridge
	tor      pt.ServerInfo
	dialer   dialer
	listener net.Listener
	spec     string
}

func runBridge(ctx context.Context) error {
	// The specification makes the address optional, and goptlib does not.
	const bindVariable = "TOR_PT_SERVER_BINDADDR"
	if err := os.Setenv(bindVariable, cmp.Or(os.Getenv(bindVariable), transportName+"-0.0.0.0:0")); err != nil {
		return err
	}
	tor, err := pt.ServerSetup(nil)
	if err != nil {
		return err
	}
	b, err := &bridge{tor: tor}, errNotAskedFor
	for _, bind := range tor.Bindaddrs {
		if bind.MethodName != transportName {
			continue
		}
		if err = b.listen(bind); err != nil {
			_ = pt.SmethodError(transportName, asLine(err)) // returns what it said
		} else {
			pt.SmethodArgs(transportName, b.listener.Addr(), pt.Args{keyArg: {b.Key.Public().String()}, defenseArg: {b.spec}})
		}
	}
	if pt.SmethodsDone(); err == nil {
		acceptAll(ctx, b.listener, b.handle)
	}
	return err
}

func (b *bridge) listen(bind pt.Bindaddr) (err error) {
	if b.dialer, err = newDialer(); err != nil {
		return err
	}
	if b.tor.AuthCookiePath != "" {
		if b.tor.AuthCookiePath, err = filepath.Abs(b.tor.AuthCookiePath); err != nil {
			return err
		}
	}
	dir, err := enterStateDir()
	if err != nil {
		return err
	}
	if err = checkArgs(bind.Options, defenseArg); err == nil {
		b.Defense, b.spec, err = openDefense(bind.Options)
	}
	if err != nil {
		return fmt.Errorf("ServerTransportOptions: %w", err)
	}
	if b.Key, err = transport.LoadOrCreateKey(keyFile); err != nil {
		return err
	}
	if b.listener, err = listenTCP(bind.Addr.String()); err != nil {
		return err
	}
	if err := atomicfile.Write(bridgeLineFile, true, b.writeLine); err != nil {
		b.listener.Close()
		return err
	}
	logNotice("running %s; the line for clients is in %s", b.spec, filepath.Join(dir, bridgeLineFile))
	return nil
}

// writeLine names even the default defence, which a later version may change.
func (b *bridge) writeLine(w io.Writer) error {
	bound := b.listener.Addr().(*net.TCPAddr)
	address, advice := bound.String(), ""
	if bound.IP.IsUnspecified() {
		address, advice = fmt.Sprintf("ADDRESS:%d", bound.Port), "# Put this bridge's public IP address in place of ADDRESS.\n"
	}
	_, err := fmt.Fprintf(w, "# For a client's torrc. This file is written again at each start.\n%sBridge %s %s %s=%s %s=%s\n",
		advice, transportName, address, defenseArg, b.spec, keyArg, b.Key.Public())
	return err
}

// handle logs what a client causes below tor's usual level, so that no client can fill the log.
func (b *bridge) handle(ctx context.Context, link net.Conn) {
	conn, err := b.Accept(ctx, link)
	if err != nil {
		logInfo("a client was turned away: %v", err)
		return
	}
	// The extended ORPort is told the client's address, which tor counts by country.
	port := cmp.Or(b.tor.ExtendedOrAddr, b.tor.OrAddr).AddrPort()
	tor, err := pt.DialOrWithDialer(b.dialer.towards(port.Addr()), &b.tor, link.RemoteAddr().String(), transportName)
	if err != nil {
		conn.Abort()
		logWarning("cannot reach tor: %v", err)
		return
	}
	if err := relay(ctx, tor, conn); err != nil {
		logInfo("a client's connection ended: %v", err)
	}
}
