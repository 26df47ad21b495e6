package main

import (
	"context"
	"fmt"
	"net"
	"sync"

	"github.com/frugal-wf/frugal/internal/ptspec"
	"github.com/frugal-wf/frugal/transport"
)

type client struct {
	env       ptspec.Env
	log       logger
	listener  net.Listener
	announces net.Listener // nil if it could not be opened
	announcer announcer
}

func newClient(env ptspec.Env, log logger) (*client, error) {
	listener, err := listenTCP("127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	announces, err := listenPrivately(announceSocket)
	if err != nil {
		log.printf(ptspec.Warning, "page loads cannot be announced, and will all be found in the traffic: %v", err)
	}
	return &client{env: env, log: log, listener: listener, announces: announces}, nil
}

func (c *client) contact() (net.Addr, ptspec.Args) { return c.listener.Addr(), nil }

func (c *client) serve(ctx context.Context) {
	var servers sync.WaitGroup
	defer servers.Wait()
	if c.announces != nil {
		servers.Go(func() { acceptAll(ctx, c.announces, c.log, c.announcer.handle) })
	}
	acceptAll(ctx, c.listener, c.log, c.handle)
}

func (c *client) handle(ctx context.Context, tor net.Conn) {
	request, err := ptspec.ReadRequest(ctx, tor)
	if err != nil {
		c.log.printf(ptspec.Notice, "a SOCKS request failed: %v", err)
		return
	}
	conn, err := c.connect(ctx, request)
	_ = ptspec.Reply(tor, err) // if tor has gone, the relay ends at once
	if err != nil {
		c.log.printf(ptspec.Warning, "cannot connect to a bridge: %v", err)
		return
	}
	defer c.announcer.add(conn)()
	if err := relay(ctx, tor, conn); err != nil {
		c.log.printf(ptspec.Notice, "a connection to a bridge ended: %v", err)
	}
}

func (c *client) connect(ctx context.Context, request ptspec.Request) (*transport.Conn, error) {
	cfg, err := c.configure(request.Args)
	if err != nil {
		return nil, fmt.Errorf("its Bridge line: %w", err)
	}
	link, err := c.env.Dialer.Dial(ctx, request.Bridge)
	if err != nil {
		return nil, err
	}
	return transport.Client(ctx, link, cfg)
}

func (c *client) configure(args ptspec.Args) (cfg transport.ClientConfig, err error) {
	if err := args.Only(keyArg, defenseArg); err != nil {
		return cfg, err
	}
	if cfg.Bridge, err = transport.ParsePublicKey(args[keyArg]); err != nil {
		return cfg, fmt.Errorf("%s=: %w", keyArg, err)
	}
	cfg.Defense, _, err = openDefense(args, c.log)
	return cfg, err
}
