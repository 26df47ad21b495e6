package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"sync"
	"syscall"

	pt "gitlab.torproject.org/tpo/anti-censorship/pluggable-transports/goptlib"

	"github.com/frugal-wf/frugal/transport"
)

type client struct {
	dialer    dialer
	listener  net.Listener
	announcer announcer
}

func runClient(ctx context.Context) error {
	tor, proxy, err := setUpClient()
	if err != nil {
		return err
	}
	c, err := new(client), errNotAskedFor
	if slices.Contains(tor.MethodNames, transportName) {
		if err = c.listen(proxy); err != nil {
			_ = pt.CmethodError(transportName, asLine(err)) // returns what it said
		}
	}
	if err != nil {
		pt.CmethodsDone()
		return err
	}
	var announcing sync.WaitGroup
	defer announcing.Wait()
	if announces, err := listenPrivately(announceSocket); err != nil {
		logWarning("page loads cannot be announced, and will all be found in the traffic: %v", err)
	} else {
		announcing.Go(func() { acceptAll(ctx, announces, c.announcer.handle) })
	}
	pt.Cmethod(transportName, "socks5", c.listener.Addr())
	pt.CmethodsDone()
	acceptAll(ctx, c.listener, c.handle)
	return nil
}

// setUpClient agrees with tor on the version, and on its proxy if it has one.
func setUpClient() (pt.ClientInfo, *upstream, error) {
	tor, err := pt.ClientSetup(nil)
	if err != nil && tor.MethodNames != nil {
		// goptlib has not told tor of this, and its error may quote a password.
		err = pt.ProxyError("the proxy's URI is malformed")
	}
	if err != nil || tor.ProxyURL == nil {
		return tor, nil, err
	}
	proxy, err := newUpstream(tor.ProxyURL)
	if err != nil {
		return tor, nil, pt.ProxyError(asLine(err))
	}
	pt.ProxyDone()
	return tor, proxy, nil
}

func (c *client) listen(proxy *upstream) (err error) {
	if c.dialer, err = newDialer(); err != nil {
		return err
	}
	c.dialer.proxy = proxy
	if _, err := enterStateDir(); err != nil {
		return err
	}
	c.listener, err = listenTCP("127.0.0.1:0")
	return err
}

// acceptOnce is a listener with one connection. goptlib holds the SOCKS dialogue within Accept, where a silent program
// would keep tor waiting if they shared a listener.
type acceptOnce struct {
	net.Listener
	conn net.Conn
}

func (l *acceptOnce) Accept() (conn net.Conn, err error) {
	if conn, l.conn = l.conn, nil; conn == nil {
		return nil, net.ErrClosed
	}
	return conn, nil
}

func (c *client) handle(ctx context.Context, tor net.Conn) {
	socks, err := pt.NewSocksListener(&acceptOnce{c.listener, tor}).AcceptSocks()
	if err != nil {
		logNotice("a SOCKS request was malformed, or had an argument that is not key=value")
		return
	}
	conn, err := c.connect(ctx, socks.Req)
	if err != nil {
		logWarning("cannot connect to a bridge: %v", err)
		reason := byte(pt.SocksRepGeneralFailure)
		if errors.Is(err, syscall.ECONNREFUSED) {
			reason = pt.SocksRepConnectionRefused
		}
		_ = socks.RejectReason(reason) // fails only if tor has gone
		return
	}
	_ = socks.Grant(nil) // if tor has gone, the relay ends at once
	defer c.announcer.add(conn)()
	if err := relay(ctx, tor, conn); err != nil {
		logNotice("a connection to a bridge ended: %v", err)
	}
}

func (c *client) connect(ctx context.Context, request pt.SocksRequest) (*transport.Conn, error) {
	// Looking a name up would go around any proxy, and tell the resolver of the bridge.
	address, err := netip.ParseAddrPort(request.Target)
	if err != nil {
		return nil, errors.New("its address must be an IP address")
	}
	cfg, err := configure(request.Args)
	if err != nil {
		return nil, fmt.Errorf("its Bridge line: %w", err)
	}
	link, err := c.dialer.dial(ctx, address)
	if err != nil {
		return nil, err
	}
	return transport.Client(ctx, link, cfg)
}

func configure(args pt.Args) (cfg transport.ClientConfig, err error) {
	if err := checkArgs(args, keyArg, defenseArg); err != nil {
		return cfg, err
	}
	key, _ := args.Get(keyArg)
	if cfg.Bridge, err = transport.ParsePublicKey(key); err != nil {
		return cfg, fmt.Errorf("%s=: %w", keyArg, err)
	}
	cfg.Defense, _, err = openDefense(args)
	return cfg, err
}
