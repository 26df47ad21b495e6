package main

import (
	"context"
	"net"
	"sync"
	"time"
)

const acceptPause = 250 * time.Millisecond

// listenTCP leaves keep-alives to tor, so that an idle connection sends nothing.
func listenTCP(address string) (net.Listener, error) {
	return (&net.ListenConfig{KeepAlive: -1}).Listen(context.Background(), "tcp", address)
}

// acceptAll handles each connection in a goroutine of its own. When ctx ends it closes them all, and waits for that.
func acceptAll(ctx context.Context, listener net.Listener, handle func(context.Context, net.Conn)) {
	var handlers sync.WaitGroup
	defer handlers.Wait()
	context.AfterFunc(ctx, func() { listener.Close() })
	for failing := false; ctx.Err() == nil; {
		conn, err := listener.Accept()
		if err == nil {
			handlers.Go(func() {
				defer conn.Close()
				defer context.AfterFunc(ctx, func() { conn.Close() })()
				handle(ctx, conn)
			})
		} else if ctx.Err() == nil {
			// Most likely the file descriptors have run out, and some will come free.
			if !failing {
				logWarning("cannot accept connections for now: %v", err)
			}
			time.Sleep(acceptPause)
		}
		failing = err != nil
	}
}
