package main

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strings"
	"time"
)

// dialTimeout bounds a connection's set-up, that of a proxy included.
const dialTimeout = 30 * time.Second

// dialer makes outgoing connections as tor asks: from its source addresses, and through its proxy or not at all.
type dialer struct {
	source4, source6 netip.Addr
	proxy            *upstream
}

// newDialer reads the source addresses, which goptlib leaves to the program.
func newDialer() (d dialer, err error) {
	for name, source := range map[string]*netip.Addr{
		"TOR_PT_OUTBOUND_BIND_ADDRESS_V4": &d.source4, "TOR_PT_OUTBOUND_BIND_ADDRESS_V6": &d.source6,
	} {
		if text := strings.Trim(os.Getenv(name), "[]"); text != "" {
			if *source, err = netip.ParseAddr(text); err != nil {
				return d, fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	return d, nil
}

// towards returns the settings for a direct connection to target.
func (d dialer) towards(target netip.Addr) *net.Dialer {
	// Tor has keep-alives of its own, and an idle connection should send nothing else.
	direct := &net.Dialer{Timeout: dialTimeout, KeepAlive: -1}
	source := d.source6
	if target.Unmap().Is4() {
		source = d.source4
	}
	if source.IsValid() && !target.IsLoopback() {
		direct.LocalAddr = net.TCPAddrFromAddrPort(netip.AddrPortFrom(source, 0))
	}
	return direct
}

func (d dialer) dial(ctx context.Context, target netip.AddrPort) (net.Conn, error) {
	if d.proxy == nil {
		return d.towards(target.Addr()).DialContext(ctx, "tcp", target.String())
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	conn, err := d.towards(d.proxy.address.Addr()).DialContext(ctx, "tcp", d.proxy.address.String())
	if err == nil {
		err = d.proxy.tunnel(ctx, conn, target)
	}
	if err != nil {
		return nil, fmt.Errorf("through the proxy: %w", err)
	}
	return conn, nil
}
